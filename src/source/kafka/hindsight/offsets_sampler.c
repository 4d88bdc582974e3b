#include "source/kafka/hindsight/offsets_sampler.h"

#include <math.h>

/* Three periods of the groups that commit every ten seconds, or more often. */
#define TAIL_MS (35 * SECOND_MS)
#define USUAL_PERIOD_MS (10 * SECOND_MS)
#define LONGEST_WINDOW_MS MINUTE_MS
/* How far back the commit that stands is looked for, whatever the depth: it proves the standstill. */
#define COMMIT_SEARCH_MS DAY_MS
/* How far before a commit the earlier ones are looked for. */
#define INTERVAL_SEARCH_MS (45 * MINUTE_MS)
/* A member that dies is removed after its session timeout, 45 s by default. */
#define SESSION_TIMEOUT_MS MINUTE_MS
/* Over a slow link, only what a verdict needs is read after this long. */
#define CHART_TIME_MS (20 * SECOND_MS)
#define OWNER_SEARCH_MS (7 * DAY_MS)

enum {
    RECORD_BYTES = 90,
    /* Up to here, reading all costs no more than reading a window at every sample time. */
    SMALL_BYTES = 3 << 20,
    /* What the search for a single record may read. */
    SEARCH_BYTES = 8 << 20,
    SEARCHES_PER_GROUP = 4,
    RATE_CHANGE_WINDOWS = 4,
};

struct sampler_run {
    struct offsets_sampler *sampler;
    struct scan scan;
    struct cost step_limit; /* of the scan's cost, in the present step */
    int64_t window_ms;      /* long enough to hold a commit of each group that commits often */
};

static bool read_window(struct sampler_run *self, int64_t time_ms)
{
    return scan_cover(&self->scan, time_ms, min64(time_ms + self->window_ms, self->sampler->now_ms));
}

/* Lets the next reads spend only a part of what is left. */
static void limit_reads(struct sampler_run *self, int64_t most_bytes, int parts)
{
    const struct cost spent = self->scan.reader->cost, all = self->step_limit;
    self->scan.limit = (struct cost){spent.bytes + min64((all.bytes - spent.bytes) / parts, most_bytes),
                                     spent.requests + (all.requests - spent.requests) / parts};
}

static void lift_limit(struct sampler_run *self)
{
    self->scan.limit = self->step_limit;
}

/* Doubles the range before a moment. Returns false once that is at `oldest_ms`, or cannot be done. */
static bool extend_backwards(struct sampler_run *self, int64_t time_ms, int64_t oldest_ms)
{
    const struct covered_range *range = coverage_at(&self->scan.coverage, time_ms);
    if (!range || range->from_ms <= oldest_ms || range->from == 0)
        return false;
    const int64_t from_ms = range->from_ms;
    return scan_cover(&self->scan, max64(from_ms - max64(time_ms - from_ms, self->window_ms), oldest_ms),
                      from_ms + 1) &&
           coverage_at(&self->scan.coverage, time_ms)->from_ms < from_ms;
}

static struct last_advance last_advance_of(struct sampler_run *self, struct group_history *history,
                                           const struct partition_view *row)
{
    struct last_advance advance = group_history_last_advance(history, row, &self->scan.coverage);
    const int64_t from_ms = self->sampler->span.from_ms;
    if (advance.time_ms > from_ms && coverage_holds(&self->scan.coverage, from_ms, advance.time_ms))
        advance.certain = true;
    return advance;
}

/* The window must hold a commit of each group, so it is the longest of their commit intervals. */
static void learn_window(struct sampler_run *self)
{
    int64_t longest_ms = 0;
    vec_each(history, &self->sampler->histories) {
        int64_t shortest_ms = 0;
        for (size_t i = 0; history->commits && i < history->group->partition_count; i++) {
            const struct last_advance advance =
                last_advance_of(self, history, &history->group->partitions[i]);
            if (advance.period_ms && (!shortest_ms || advance.period_ms < shortest_ms))
                shortest_ms = advance.period_ms;
        }
        if (history->detailed || shortest_ms < TAIL_MS / 2)
            longest_ms = max64(longest_ms, shortest_ms);
    }
    if (longest_ms)
        self->window_ms = min64(longest_ms + longest_ms / 8, LONGEST_WINDOW_MS);
}

/* Some clients repeat a commit that stands and others do not, but none writes an earlier offset after it. */
static void bisect(struct sampler_run *self, struct group_history *history, const struct partition_view *row,
                   int64_t low_ms)
{
    int64_t high_ms = history->read_ms;
    for (;;) {
        const struct last_advance advance = last_advance_of(self, history, row);
        low_ms = max64(low_ms, advance.earlier_ms);
        high_ms = advance.time_ms ? min64(high_ms, advance.time_ms) : high_ms;
        if (advance.certain || high_ms < low_ms)
            return;
        if (high_ms - low_ms <= 3 * self->window_ms) {
            scan_cover(&self->scan, low_ms, high_ms + self->window_ms);
            return;
        }
        const int64_t middle_ms = low_ms + (high_ms - low_ms) / 2;
        if (!read_window(self, middle_ms))
            return;
        if (last_advance_of(self, history, row).earlier_ms < middle_ms)
            high_ms = middle_ms;
    }
}

/* A commit with none before it may only repeat one that was made much earlier, around `low_ms`. */
static bool is_unexplained(const struct sampler_run *self, struct last_advance advance, int64_t low_ms)
{
    const int64_t expected_ms = max64(low_ms, self->sampler->span.from_ms);
    return !advance.time_ms || (!advance.earlier_ms && advance.time_ms > expected_ms + SKEW_MS);
}

/* For commits too rare to show in a window: reads on from where the search began, and then back. */
static void read_through(struct sampler_run *self, struct group_history *history,
                         const struct partition_view *row, int64_t low_ms)
{
    limit_reads(self, SEARCH_BYTES, 2);
    struct last_advance advance = last_advance_of(self, history, row);
    low_ms = max64(low_ms, advance.earlier_ms);
    for (int64_t to_ms = low_ms, step_ms = self->window_ms;
         is_unexplained(self, advance, low_ms) && to_ms < history->read_ms; step_ms *= 2) {
        to_ms = min64(to_ms + step_ms, history->read_ms);
        if (!scan_cover(&self->scan, low_ms, to_ms))
            break;
        advance = last_advance_of(self, history, row);
    }
    while (is_unexplained(self, advance, low_ms) && !advance.earlier_ms &&
           extend_backwards(self, low_ms, history->read_ms - COMMIT_SEARCH_MS))
        advance = last_advance_of(self, history, row);
    lift_limit(self);
}

/* A long commit interval costs much to read, so one commit fewer will do. */
static bool lacks_interval(struct last_advance advance)
{
    return advance.time_ms && advance.steps + (advance.period_ms > LONGEST_WINDOW_MS) < INTERVAL_STEPS;
}

static void find_interval(struct sampler_run *self, struct group_history *history,
                          const struct partition_view *row)
{
    limit_reads(self, 2 * (int64_t)SEARCH_BYTES, 2);
    for (struct last_advance advance; lacks_interval(advance = last_advance_of(self, history, row));) {
        const int64_t oldest_ms = max64(advance.time_ms - INTERVAL_SEARCH_MS, self->sampler->standing_ms);
        if (!extend_backwards(self, advance.time_ms, oldest_ms))
            break;
    }
    lift_limit(self);
}

/* A consumer that kept up until it stopped made its last commit as the oldest unread record was written. */
static void find_commit(struct sampler_run *self, struct group_history *history,
                        const struct partition_view *row)
{
    int64_t low_ms = self->sampler->span.from_ms;
    if (row->precision == PRECISION_MEASURED) {
        low_ms = max64(history->read_ms - llroundf(row->lag_seconds) * SECOND_MS,
                       history->read_ms - COMMIT_SEARCH_MS);
        if (last_advance_of(self, history, row).steps == 0)
            scan_cover(&self->scan, low_ms - (INTERVAL_STEPS + 1) * self->window_ms,
                       min64(low_ms + 2 * self->window_ms, history->read_ms));
    }
    bisect(self, history, row, low_ms);
    read_through(self, history, row, low_ms);
    find_interval(self, history, row);
}

static bool has_backlog(const struct partition_view *row)
{
    return row && row->lag > 0 && row->reason != REASON_MARKER && row->status != STATUS_INACTIVE;
}

static void find_commits(struct sampler_run *self, struct group_history *history)
{
    const struct group_view *group = history->group;
    int searches = 0;
    if (has_backlog(group->worst)) {
        find_commit(self, history, group->worst);
        searches++;
    }
    for (size_t i = 0; i < group->partition_count && searches < SEARCHES_PER_GROUP; i++) {
        const struct partition_view *row = &group->partitions[i];
        if (row != group->worst && has_backlog(row) && last_advance_of(self, history, row).steps == 0) {
            find_commit(self, history, row);
            searches++;
        }
    }
}

/* The owners were last written at a rebalance, which may be long before they left. */
static void find_last_owners(struct sampler_run *self, struct group_history *history)
{
    const struct group_view *group = history->group;
    if (group->member_count > 0 || !has_backlog(group->worst) || history->members.named)
        return;
    const int64_t stop_ms = last_advance_of(self, history, group->worst).time_ms;
    if (!stop_ms ||
        !scan_cover(&self->scan, stop_ms, min64(stop_ms + SESSION_TIMEOUT_MS, self->sampler->now_ms)))
        return;
    limit_reads(self, SEARCH_BYTES, 1);
    while (history->members.left && !history->members.named &&
           extend_backwards(self, stop_ms, stop_ms - OWNER_SEARCH_MS))
        continue;
    lift_limit(self);
}

static void find_rate_changes(struct sampler_run *self, struct group_history *history)
{
    if (!history->detailed || !history->group->worst)
        return;
    const struct commit_history *commits = group_history_commits(history, history->group->worst);
    for (int i = 0; i < RATE_CHANGE_WINDOWS; i++) {
        const int64_t change_ms = points_find_rate_change(&commits->points);
        if (!change_ms || !read_window(self, change_ms))
            return;
    }
}

/* For the groups that are not detailed. This may use half of what is left; the rest is for the sample times.
 */
static void find_other_commits(struct sampler_run *self)
{
    limit_reads(self, INT64_MAX, 2);
    self->step_limit = self->scan.limit;
    vec_each(history, &self->sampler->histories)
        if (!history->detailed && history->group->lag_seconds > units_seconds(TAIL_MS))
            find_commits(self, history);
    self->step_limit = self->sampler->allowance;
    lift_limit(self);
}

static void find_detailed_commits(struct sampler_run *self)
{
    learn_window(self);
    vec_each(history, &self->sampler->histories)
        if (history->detailed)
            find_commits(self, history);
}

static void read_past(struct sampler_run *self, const struct times *sample_times)
{
    struct offsets_sampler *sampler = self->sampler;
    const int64_t deadline_ms = clock_monotonic_ms() + CHART_TIME_MS;
    const int64_t bytes = scan_begin(&self->scan, sampler->span.from_ms) * RECORD_BYTES;
    scan_cover(&self->scan, sampler->now_ms - TAIL_MS, INT64_MAX);
    find_detailed_commits(self);

    self->scan.deadline_ms = deadline_ms;
    if ((bytes <= SMALL_BYTES || self->scan.disordered) &&
        scan_affords(&self->scan, bytes - self->scan.reader->cost.bytes)) {
        scan_cover(&self->scan, sampler->span.from_ms, INT64_MAX);
        find_detailed_commits(self);
    }
    find_other_commits(self);
    vec_each(time_ms, sample_times)
        read_window(self, *time_ms);
    vec_each(history, &sampler->histories)
        find_rate_changes(self, history);
    vec_each(history, &sampler->histories)
        find_last_owners(self, history);
}

void offsets_sampler_run(struct offsets_sampler *sampler, struct reader *reader)
{
    /* Nobody waits for one Fetch, and the job is cancelled if its broker falls silent. */
    reader->timeout_ms = max64(reader->timeout_ms, READER_LONGEST_FETCH_MS);
    struct sampler_run self = {
        .sampler = sampler,
        .scan = {.reader = reader, .limit = sampler->allowance, .now_ms = sampler->now_ms},
        .step_limit = sampler->allowance,
        .window_ms = USUAL_PERIOD_MS,
    };
    vec_each(history, &sampler->histories)
        map_put(&self.scan.histories, history->group->name, history);
    struct times sample_times = {0};
    past_span_times(sampler->span, &sample_times);
    struct times coarse = sample_times;
    coarse.count = sample_times.count < sampler->plain_times ? sample_times.count : sampler->plain_times;
    bool detailed = false;
    vec_each(history, &sampler->histories)
        detailed |= history->detailed;
    read_past(&self, detailed ? &sample_times : &coarse);

    vec_each(history, &sampler->histories)
        group_history_downsample(
            history, (struct downsampling){.coverage = &self.scan.coverage,
                                           .sample_times = history->detailed ? &sample_times : &coarse,
                                           .from_ms = sampler->span.from_ms,
                                           .standing_ms = sampler->standing_ms});
    vec_free(&sample_times);
    scan_finish(&self.scan);
}

void offsets_sampler_finish(struct offsets_sampler *sampler)
{
    vec_each(history, &sampler->histories)
        group_history_free(history);
    vec_free(&sampler->histories);
}
