#include "source/kafka/hindsight/survey.h"

#include "base/shared.h"

#include <math.h>

/* Three periods of the groups that commit every ten seconds, or more often. */
#define TAIL_MS (35 * SECOND_MS)
#define USUAL_PERIOD_MS (10 * SECOND_MS)
#define LONGEST_WINDOW_MS MINUTE_MS
/* How far back the commit that stands is looked for, whatever the depth: it proves the standstill. */
#define SEARCH_REACH_MS DAY_MS
/* How far before a commit the earlier ones are looked for. */
#define RHYTHM_REACH_MS (45 * MINUTE_MS)
/* A member that dies is written off after its session timeout, 45 s by default. */
#define FAREWELL_MS MINUTE_MS
#define OWNER_REACH_MS (7 * DAY_MS)

enum {
    RECORD_BYTES = 90,
    /* Up to here, reading all costs no more than looking in at every rung. */
    SMALL_BYTES = 3 << 20,
    /* What one sweep for a single record may read. */
    SWEEP_BYTES = 8 << 20,
    HUNTS_PER_GROUP = 4,
    BEND_WINDOWS = 4,
};

struct surveyor {
    struct survey *survey;
    struct scan scan;
    struct cost ceiling; /* of the scan's cost, in the present step */
    int64_t window_ms;   /* long enough to hold a commit of each group that commits often */
};

static bool look_in(struct surveyor *self, int64_t time_ms)
{
    return scan_cover(&self->scan, time_ms, min64(time_ms + self->window_ms, self->survey->now_ms));
}

/* Lets the next reads spend only a part of what is left. */
static void ration(struct surveyor *self, int64_t most_bytes, int parts)
{
    const struct cost spent = self->scan.tap.cost, all = self->ceiling;
    self->scan.limit = (struct cost){spent.bytes + min64((all.bytes - spent.bytes) / parts, most_bytes),
                                     spent.requests + (all.requests - spent.requests) / parts};
}

static void lift_ration(struct surveyor *self)
{
    self->scan.limit = self->ceiling;
}

/* Doubles the stretch before a moment. Returns false once that is at `oldest_ms`, or cannot be done. */
static bool reach_back(struct surveyor *self, int64_t time_ms, int64_t oldest_ms)
{
    const struct stretch *stretch = coverage_at(&self->scan.coverage, time_ms);
    if (!stretch || stretch->from_ms <= oldest_ms || stretch->from == 0)
        return false;
    const int64_t from_ms = stretch->from_ms;
    return scan_cover(&self->scan, max64(from_ms - max64(time_ms - from_ms, self->window_ms), oldest_ms),
                      from_ms + 1) &&
           coverage_at(&self->scan.coverage, time_ms)->from_ms < from_ms;
}

static struct arrival arrival_of(struct surveyor *self, struct dossier *dossier,
                                 const struct partition_view *row)
{
    struct arrival arrival = dossier_arrival(dossier, row, &self->scan.coverage);
    const int64_t from_ms = self->survey->ladder.from_ms;
    if (arrival.time_ms > from_ms && coverage_holds(&self->scan.coverage, from_ms, arrival.time_ms))
        arrival.certain = true;
    return arrival;
}

/* A group's window is its own period; the survey's is the longest of those. */
static void learn_window(struct surveyor *self)
{
    int64_t longest_ms = 0;
    vec_each(dossier, &self->survey->dossiers) {
        int64_t shortest_ms = 0;
        for (size_t i = 0; dossier->trails && i < dossier->group->partition_count; i++) {
            const struct arrival arrival = arrival_of(self, dossier, &dossier->group->partitions[i]);
            if (arrival.period_ms && (!shortest_ms || arrival.period_ms < shortest_ms))
                shortest_ms = arrival.period_ms;
        }
        if (dossier->detailed || shortest_ms < TAIL_MS / 2)
            longest_ms = max64(longest_ms, shortest_ms);
    }
    if (longest_ms)
        self->window_ms = min64(longest_ms + longest_ms / 8, LONGEST_WINDOW_MS);
}

/* Some clients repeat a commit that stands and others do not, but none writes an earlier offset after it. */
static void bisect(struct surveyor *self, struct dossier *dossier, const struct partition_view *row,
                   int64_t low_ms)
{
    int64_t high_ms = dossier->read_ms;
    for (;;) {
        const struct arrival arrival = arrival_of(self, dossier, row);
        low_ms = max64(low_ms, arrival.earlier_ms);
        high_ms = arrival.time_ms ? min64(high_ms, arrival.time_ms) : high_ms;
        if (arrival.certain || high_ms < low_ms)
            return;
        if (high_ms - low_ms <= 3 * self->window_ms) {
            scan_cover(&self->scan, low_ms, high_ms + self->window_ms);
            return;
        }
        const int64_t middle_ms = low_ms + (high_ms - low_ms) / 2;
        if (!look_in(self, middle_ms))
            return;
        if (arrival_of(self, dossier, row).earlier_ms < middle_ms)
            high_ms = middle_ms;
    }
}

/* A commit with none before it may only repeat one that was made much earlier, around `low_ms`. */
static bool is_unexplained(const struct surveyor *self, struct arrival arrival, int64_t low_ms)
{
    const int64_t expected_ms = max64(low_ms, self->survey->ladder.from_ms);
    return !arrival.time_ms || (!arrival.earlier_ms && arrival.time_ms > expected_ms + SKEW_MS);
}

/* For commits too rare to show in a window: reads on from where the search began, and then back. */
static void sweep(struct surveyor *self, struct dossier *dossier, const struct partition_view *row,
                  int64_t low_ms)
{
    ration(self, SWEEP_BYTES, 2);
    struct arrival arrival = arrival_of(self, dossier, row);
    low_ms = max64(low_ms, arrival.earlier_ms);
    for (int64_t to_ms = low_ms, step_ms = self->window_ms;
         is_unexplained(self, arrival, low_ms) && to_ms < dossier->read_ms; step_ms *= 2) {
        to_ms = min64(to_ms + step_ms, dossier->read_ms);
        if (!scan_cover(&self->scan, low_ms, to_ms))
            break;
        arrival = arrival_of(self, dossier, row);
    }
    while (is_unexplained(self, arrival, low_ms) && !arrival.earlier_ms &&
           reach_back(self, low_ms, dossier->read_ms - SEARCH_REACH_MS))
        arrival = arrival_of(self, dossier, row);
    lift_ration(self);
}

/* Each step of a slow rhythm is dear to read, so one fewer will do. */
static bool lacks_rhythm(struct arrival arrival)
{
    return arrival.time_ms && arrival.steps + (arrival.period_ms > LONGEST_WINDOW_MS) < RHYTHM_STEPS;
}

static void find_rhythm(struct surveyor *self, struct dossier *dossier, const struct partition_view *row)
{
    ration(self, 2 * (int64_t)SWEEP_BYTES, 2);
    for (struct arrival arrival; lacks_rhythm(arrival = arrival_of(self, dossier, row));) {
        const int64_t oldest_ms = max64(arrival.time_ms - RHYTHM_REACH_MS, self->survey->standing_ms);
        if (!reach_back(self, arrival.time_ms, oldest_ms))
            break;
    }
    lift_ration(self);
}

/* A consumer that kept up until it stopped made its last commit as the oldest unread record was written. */
static void hunt(struct surveyor *self, struct dossier *dossier, const struct partition_view *row)
{
    int64_t low_ms = self->survey->ladder.from_ms;
    if (row->precision == PRECISION_MEASURED) {
        low_ms = max64(dossier->read_ms - llroundf(row->lag_seconds) * SECOND_MS,
                       dossier->read_ms - SEARCH_REACH_MS);
        if (arrival_of(self, dossier, row).steps == 0)
            scan_cover(&self->scan, low_ms - self->window_ms,
                       min64(low_ms + 2 * self->window_ms, dossier->read_ms));
    }
    bisect(self, dossier, row, low_ms);
    sweep(self, dossier, row, low_ms);
    find_rhythm(self, dossier, row);
}

static bool has_backlog(const struct partition_view *row)
{
    return row && row->lag > 0 && row->reason != REASON_MARKER && row->status != STATUS_INACTIVE;
}

static void hunt_group(struct surveyor *self, struct dossier *dossier)
{
    const struct group_view *group = dossier->group;
    int hunts = 0;
    if (has_backlog(group->worst)) {
        hunt(self, dossier, group->worst);
        hunts++;
    }
    for (size_t i = 0; i < group->partition_count && hunts < HUNTS_PER_GROUP; i++) {
        const struct partition_view *row = &group->partitions[i];
        if (row != group->worst && has_backlog(row) && arrival_of(self, dossier, row).steps == 0) {
            hunt(self, dossier, row);
            hunts++;
        }
    }
}

/* The owners were last written at a rebalance, which may be long before they left. */
static void find_last_owners(struct surveyor *self, struct dossier *dossier)
{
    const struct group_view *group = dossier->group;
    if (group->member_count > 0 || !has_backlog(group->worst) || dossier->crew.named)
        return;
    const int64_t stop_ms = arrival_of(self, dossier, group->worst).time_ms;
    if (!stop_ms || !scan_cover(&self->scan, stop_ms, min64(stop_ms + FAREWELL_MS, self->survey->now_ms)))
        return;
    ration(self, SWEEP_BYTES, 1);
    while (dossier->crew.left && !dossier->crew.named && reach_back(self, stop_ms, stop_ms - OWNER_REACH_MS))
        continue;
    lift_ration(self);
}

static void sharpen_bends(struct surveyor *self, struct dossier *dossier)
{
    if (!dossier->detailed || !dossier->group->worst)
        return;
    const struct trail *trail = dossier_trail(dossier, dossier->group->worst);
    for (int i = 0; i < BEND_WINDOWS; i++) {
        const int64_t bend_ms = marks_find_bend(&trail->marks);
        if (!bend_ms || !look_in(self, bend_ms))
            return;
    }
}

/* They leave half of what is left to the rungs. */
static void hunt_others(struct surveyor *self)
{
    ration(self, INT64_MAX, 2);
    self->ceiling = self->scan.limit;
    vec_each(dossier, &self->survey->dossiers)
        if (!dossier->detailed && dossier->group->lag_seconds > units_seconds(TAIL_MS))
            hunt_group(self, dossier);
    self->ceiling = self->survey->allowance;
    lift_ration(self);
}

static void read_all(struct surveyor *self)
{
    scan_cover(&self->scan, self->survey->ladder.from_ms, INT64_MAX);
}

static void read_past(struct surveyor *self, const struct times *rungs)
{
    struct survey *survey = self->survey;
    const int64_t bytes = scan_begin(&self->scan, survey->ladder.from_ms) * RECORD_BYTES;
    if (bytes <= SMALL_BYTES && scan_affords(&self->scan, bytes))
        read_all(self);
    scan_cover(&self->scan, survey->now_ms - TAIL_MS, INT64_MAX);
    learn_window(self);
    vec_each(dossier, &survey->dossiers)
        if (dossier->detailed)
            hunt_group(self, dossier);
    if (self->scan.disordered && scan_affords(&self->scan, bytes))
        read_all(self);
    hunt_others(self);
    vec_each(time_ms, rungs)
        look_in(self, *time_ms);
    vec_each(dossier, &survey->dossiers)
        sharpen_bends(self, dossier);
    vec_each(dossier, &survey->dossiers)
        find_last_owners(self, dossier);
}

void survey_run(struct survey *survey)
{
    struct surveyor self = {
        .survey = survey,
        .scan = {.tap = tap_open(survey->fetcher, OFFSETS_TOPIC, survey->partition, survey->timeout_ms),
                 .limit = survey->allowance,
                 .now_ms = survey->now_ms},
        .ceiling = survey->allowance,
        .window_ms = USUAL_PERIOD_MS,
    };
    vec_each(dossier, &survey->dossiers)
        map_put(&self.scan.dossiers, dossier->group->name, dossier);
    struct times rungs = {0};
    ladder_rungs(survey->ladder, &rungs);
    struct times coarse = rungs;
    coarse.count = rungs.count < survey->plain_rungs ? rungs.count : survey->plain_rungs;
    bool detailed = false;
    vec_each(dossier, &survey->dossiers)
        detailed |= dossier->detailed;
    read_past(&self, detailed ? &rungs : &coarse);

    vec_each(dossier, &survey->dossiers)
        dossier_digest(dossier, (struct digest_rules){.coverage = &self.scan.coverage,
                                                      .rungs = dossier->detailed ? &rungs : &coarse,
                                                      .from_ms = survey->ladder.from_ms,
                                                      .standing_ms = survey->standing_ms});
    survey->error = self.scan.tap.error;
    vec_free(&rungs);
    scan_finish(&self.scan);
}

void survey_finish(struct survey *survey)
{
    vec_each(dossier, &survey->dossiers)
        dossier_free(dossier);
    vec_free(&survey->dossiers);
    shared_release(survey->fetcher);
}
