#include "core/verdict/evaluation.h"

#include <math.h>

/* How long unread records waited for the commit at `next`, the run before it having begun at `first`. */
static int64_t wait_before(const struct group_partition *gp, struct point first, struct point last,
                           struct point next)
{
    int64_t until_ms = last.past ? next.time_ms : min64(next.time_ms, last.time_ms + 2 * COMMIT_JITTER_MS);
    struct record_time unread = partition_record_time(group_partition_log(gp), first.offset);
    int64_t from_ms =
        unread.precision == PRECISION_AT_LEAST ? first.time_ms : max64(first.time_ms, unread.time_ms);
    return max64(until_ms - from_ms, 0);
}

/* The second longest of the last few waits, so that a single stall does not raise it. */
int64_t measure_commit_interval_ms(const struct evaluation *eval, const struct group_partition *gp)
{
    const struct series *readings = &gp->readings;
    int64_t longest = UNKNOWN, second = UNKNOWN;
    size_t next = readings->count ? series_run_start(readings, readings->count - 1) : 0;
    for (int waits = 0, past = 0; next && waits < WAITS_USED && past < PAST_WAITS_USED; waits++) {
        size_t run = series_run_start(readings, next - 1);
        struct point first = series_point(readings, run), moved = series_point(readings, next);
        bool seen_whole = (run || first.past) && !moved.after_gap && moved.offset > first.offset;
        if (seen_whole) {
            int64_t wait_ms = wait_before(gp, first, series_point(readings, next - 1), moved);
            /* Between two past commits with no standstill, others may have been left out. */
            if (first.past && run == next - 1 && eval->group->later_interval_ms)
                wait_ms = min64(wait_ms, eval->group->later_interval_ms);
            second = max64(second, min64(longest, wait_ms));
            longest = max64(longest, wait_ms);
        }
        past += first.past;
        next = run;
    }
    return second != UNKNOWN ? second : longest;
}

static int compare_durations(const void *left, const void *right)
{
    const int64_t *a = left, *b = right;
    return (*a > *b) - (*a < *b);
}

/* The median over a few partitions spread across these. */
static int64_t median_commit_interval_ms(const struct evaluation *eval, struct partition_eval *const *parts,
                                         size_t part_count)
{
    int64_t sorted[INTERVALS_SAMPLED];
    size_t count = 0, stride = part_count / INTERVALS_SAMPLED + 1;
    for (size_t i = 0; i < part_count && count < INTERVALS_SAMPLED;) {
        int64_t commit_interval_ms = measure_commit_interval_ms(eval, parts[i]->gp);
        i += commit_interval_ms == UNKNOWN ? 1 : stride;
        if (commit_interval_ms != UNKNOWN)
            sorted[count++] = commit_interval_ms;
    }
    qsort(sorted, count, sizeof *sorted, compare_durations);
    return count ? sorted[(count - 1) / 2] : UNKNOWN;
}

/* Commits move in steps, so the rate is measured from one commit to another where possible. */
static double out_rate(const struct evaluation *eval, const struct partition_eval *part)
{
    const struct series *readings = &part->gp->readings;
    int64_t step_ms = max64(eval->commit_interval_ms, 0) * 3 / 2 + eval->poll_interval_ms;
    bool between_commits = part->seen_moving && part->at_ms - part->moved_ms <= step_ms;
    int64_t to_ms = between_commits ? part->moved_ms : part->at_ms;
    int64_t from_ms = to_ms - eval->window_ms;
    if (!between_commits && part->seen_moving &&
        part->still_ms >= stall_timeout_ms(eval, part->member->commit_interval_ms))
        return 0;
    size_t before = series_count_until(readings, from_ms);
    if (before) {
        int64_t commit_ms = series_point(readings, series_run_start(readings, before - 1)).time_ms;
        from_ms = from_ms - commit_ms <= step_ms ? commit_ms : from_ms;
    }
    return series_rate(readings, from_ms, to_ms);
}

/* The offsets after the commit that may be markers: the few that were there when it moved, or the few after
 * which nothing was written for a while. */
static int64_t possible_markers(const struct partition_eval *part)
{
    const struct partition *partition = part->partition;
    double lag_then = series_offset_at(&partition->ends, part->moved_ms) - (double)part->commit;
    if (lag_then > MAX_MARKER_LAG)
        return 0;
    int64_t markers = lag_then >= 1 ? min64((int64_t)lag_then, part->lag) : 0;
    for (int64_t count = markers + 1; count < min64(part->lag, MAX_MARKER_LAG + 1); count++)
        if (partition_record_time(partition, part->commit + count).time_ms -
                partition_record_time(partition, part->commit + count - 1).latest_ms >=
            SHORTEST_STALL_MS)
            return count;
    return markers;
}

/* From offsets alone. One more offset is a record, since a transaction takes at least two; so is input that
 * goes on. A single offset that the commit left behind is what a committed transaction leaves. */
static enum unread guess_unread(const struct partition_eval *part, int64_t markers, struct record_time first)
{
    if (part->lag > MAX_MARKER_LAG || (markers && part->lag == markers + 1))
        return UNREAD_RECORDS;
    int64_t last_ms = partition_record_time(part->partition, part->commit + part->lag - 1).latest_ms;
    if (part->lag > markers && last_ms - first.latest_ms >= SHORTEST_STALL_MS)
        return UNREAD_RECORDS;
    return part->lag == 1 && last_ms < part->moved_ms + SHORTEST_STALL_MS ? UNREAD_MARKERS : UNREAD_UNCERTAIN;
}

/* The clock of a stall starts when the commit stopped or the first record came, whichever is later. */
static void measure_standstill(struct partition_eval *part)
{
    const struct group_partition *gp = part->gp;
    const struct unread_check *check = partition_unread_check(part->partition, part->commit);
    bool is_found = check && check->has_record && check->next - part->commit < part->lag;
    part->markers = check ? min64(check->next - part->commit, part->lag) : 0;
    int64_t skipped = check ? part->markers : possible_markers(part);
    struct record_time first = {0};
    if (part->lag > skipped)
        first = partition_record_time(part->partition, part->commit + skipped);
    part->unread = is_found                     ? UNREAD_RECORDS
                   : part->markers == part->lag ? UNREAD_MARKERS
                                                : guess_unread(part, skipped, first);
    part->stood_ms = max64(part->moved_ms, first.time_ms);
    part->stood_all_along = !part->seen_moving && part->stood_ms == part->moved_ms;
    int64_t surely_ms = max64(part->moved_ms, first.latest_ms);
    part->uncertain_ms =
        surely_ms - (first.precision == PRECISION_AT_LEAST ? part->moved_ms : part->stood_ms);
    int64_t unwatched_ms = surely_ms < gp->unwatched_until_ms ? gp->unwatched_ms : 0;
    part->still_ms = max64(part->at_ms - surely_ms - unwatched_ms, 0);
}

/* Guesses the age from the input rate. The rules use it, but it is never shown. */
static double guess_age(const struct partition_eval *part, double bound_seconds)
{
    const struct series *ends = &part->partition->ends;
    struct point first = series_point(ends, 0);
    int64_t produced = ends->anchor_offset - first.offset, span_ms = ends->anchor_ms - first.time_ms;
    if (produced <= 0 || part->commit >= first.offset)
        return bound_seconds;
    double before_watch =
        (double)(first.offset - part->commit) * units_seconds(span_ms) / ((double)produced + 1);
    return fmax(bound_seconds, units_seconds(part->at_ms - first.time_ms) + before_watch);
}

static void measure_age(struct partition_eval *part)
{
    struct partition_view *view = part->view;
    struct record_time written = partition_record_time(part->partition, part->commit + part->markers);
    if (!written.precision)
        return;
    double seconds = units_seconds(max64(part->at_ms - written.time_ms, 0));
    bool can_guess = written.precision == PRECISION_AT_LEAST && !part->view->compacted;
    part->age_seconds = can_guess ? guess_age(part, seconds) : seconds;
    if (seconds > 0 || written.precision != PRECISION_AT_LEAST) {
        view->lag_seconds = (float)seconds;
        view->precision = written.precision;
    }
}

static void measure_commit(struct partition_eval *part)
{
    const struct group_partition *gp = part->gp;
    const struct series *readings = &gp->readings;
    struct point last = series_last(readings);
    size_t moved = series_run_start(readings, readings->count - 1);
    part->at_ms = last.time_ms;
    part->commit = last.offset;
    part->lag = max64(gp->rewind_pending ? last.lag : gp->end - gp->committed, 0);
    part->seen_moving = moved > 0;
    part->moved_ms = part->stood_ms = series_point(readings, moved).time_ms;
    part->view->moved_ms = part->seen_moving ? part->moved_ms : 0;
    if (part->lag) {
        part->unread = part->lag > MAX_MARKER_LAG ? UNREAD_RECORDS : UNREAD_UNCERTAIN;
        if (!part->seen_moving || part->at_ms - part->moved_ms > COMMIT_JITTER_MS)
            measure_standstill(part);
        measure_age(part);
    } else {
        part->view->lag_seconds = 0;
        part->view->precision = PRECISION_MEASURED;
    }
}

/* Measured over the same span as the output where possible, so that the two can be compared. */
static double in_rate(const struct evaluation *eval, const struct partition_eval *part)
{
    const struct group_partition *gp = part->gp;
    int64_t from_ms = gp->read_ms - eval->window_ms;
    if (gp->readings.count > 1)
        from_ms = max64(from_ms, series_point(&gp->readings, 0).time_ms);
    return series_rate(&part->partition->ends, from_ms, gp->read_ms);
}

bool measure_left_backlog(const struct evaluation *eval, const struct partition_eval *part, int64_t time_ms)
{
    double least_seconds = fmin(BACKLOG_SECONDS, units_seconds(eval->policy->delay_floor_ms));
    double rate = part->out_rate > 0 ? fmin(part->in_rate, part->out_rate) : part->in_rate;
    double least = fmax(least_seconds * rate, MAX_MARKER_LAG);
    if (time_ms == part->moved_ms && (double)part->lag <= least)
        return false;
    return group_partition_lag_at(part->gp, time_ms) > least;
}

unsigned measure_steps_moved(const struct partition_eval *part, int64_t span_ms, int steps)
{
    unsigned moved = 0;
    for (int64_t step = 0, to_ms = part->at_ms; step < steps; step++, to_ms -= span_ms / steps)
        moved = moved << 1 | (series_next_move_ms(&part->gp->readings, to_ms - span_ms / steps + 1) <= to_ms);
    return moved;
}

void measure_all(struct evaluation *eval)
{
    eval->poll_interval_ms = group_poll_interval_ms(eval->group);
    eval->commit_interval_ms = median_commit_interval_ms(eval, eval->members[0].parts, eval->count);
    eval->window_ms = max64(RATE_WINDOW_MS, 3 * max64(eval->commit_interval_ms, eval->poll_interval_ms));
    /* With no members, each topic may have its own consumer. */
    bool is_mixed = !eval->view->member_count && eval->member_count > 1;
    members_each(member, eval)
        member->commit_interval_ms = is_mixed ? median_commit_interval_ms(eval, member->parts, member->count)
                                              : eval->commit_interval_ms;
    parts_each(part, eval) {
        const struct group_partition *gp = part->gp;
        part->in_rate = in_rate(eval, part);
        part->out_rate = NAN;
        part->measured =
            gp->committed != UNKNOWN && gp->readings.count && gp->generation == part->partition->generation;
        if (part->measured) {
            measure_commit(part);
            part->out_rate = out_rate(eval, part);
            part->has_backlog =
                part->unread == UNREAD_RECORDS && measure_left_backlog(eval, part, part->moved_ms);
        }
        part->view->in_rate = (float)part->in_rate;
        part->view->out_rate = (float)part->out_rate;
    }
}
