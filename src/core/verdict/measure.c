#include "core/verdict/hearing.h"

#include <math.h>

/* A commit is seen up to a poll late, so a wait is longer than the standstill that shows. */
#define UNSEEN_WAIT_MS (10 * SECOND_MS)

enum {
    WAITS_RECALLED = 6,
    PAST_WAITS_RECALLED = 3,
    RHYTHMS_SAMPLED = 9
};

/* How long unread records waited for the commit at `next`, the run before it having begun at `first`. */
static int64_t wait_before(const struct cursor *cursor, struct point first, struct point last,
                           struct point next)
{
    int64_t until_ms = last.past ? next.time_ms : min64(next.time_ms, last.time_ms + UNSEEN_WAIT_MS);
    struct birth unread = partition_birth(cursor_partition(cursor), first.offset);
    int64_t from_ms =
        unread.precision == PRECISION_AT_LEAST ? first.time_ms : max64(first.time_ms, unread.time_ms);
    return max64(until_ms - from_ms, 0);
}

/* The second longest of the last few waits: one stall teaches nothing, but a habit does. */
int64_t measure_rhythm_ms(const struct cursor *cursor)
{
    const struct series *readings = &cursor->readings;
    int64_t longest = UNKNOWN, second = UNKNOWN;
    size_t next = readings->count ? series_run_start(readings, readings->count - 1) : 0;
    for (int waits = 0, past = 0; next && waits < WAITS_RECALLED && past < PAST_WAITS_RECALLED; waits++) {
        size_t run = series_run_start(readings, next - 1);
        struct point first = series_point(readings, run), moved = series_point(readings, next);
        bool seen_whole = (run || first.past) && !moved.after_gap && moved.offset > first.offset;
        if (seen_whole) {
            int64_t wait_ms = wait_before(cursor, first, series_point(readings, next - 1), moved);
            second = max64(second, min64(longest, wait_ms));
            longest = max64(longest, wait_ms);
        }
        past += first.past;
        next = run;
    }
    return second != UNKNOWN ? second : longest;
}

/* The median over a few partitions spread across the group. */
static int64_t group_rhythm_ms(const struct hearing *hearing)
{
    int64_t sorted[RHYTHMS_SAMPLED];
    size_t count = 0, stride = hearing->count / RHYTHMS_SAMPLED + 1;
    for (size_t i = 0; i < hearing->count && count < RHYTHMS_SAMPLED;) {
        int64_t rhythm_ms = measure_rhythm_ms(hearing->findings[i].cursor);
        i += rhythm_ms == UNKNOWN ? 1 : stride;
        if (rhythm_ms == UNKNOWN)
            continue;
        size_t at = count++;
        for (; at && sorted[at - 1] > rhythm_ms; at--)
            sorted[at] = sorted[at - 1];
        sorted[at] = rhythm_ms;
    }
    return count ? sorted[(count - 1) / 2] : UNKNOWN;
}

/* From one commit to another where it can be, since commits move in steps. */
static double out_rate(const struct hearing *hearing, const struct finding *finding)
{
    const struct series *readings = &finding->cursor->readings;
    int64_t step_ms = max64(hearing->rhythm_ms, 0) * 3 / 2 + hearing->cadence_ms;
    bool between_commits = finding->seen_moving && finding->at_ms - finding->moved_ms <= step_ms;
    int64_t to_ms = between_commits ? finding->moved_ms : finding->at_ms;
    int64_t from_ms = to_ms - hearing->window_ms;
    if (!between_commits && finding->seen_moving && finding->still_ms >= hearing_patience_ms(hearing))
        return 0;
    size_t before = series_count_until(readings, from_ms);
    if (before) {
        int64_t commit_ms = series_point(readings, series_run_start(readings, before - 1)).time_ms;
        from_ms = from_ms - commit_ms <= step_ms ? commit_ms : from_ms;
    }
    return series_rate(readings, from_ms, to_ms);
}

/* A small backlog that is not being added to. One transaction, ending after the last commit, may add to it
 * once; a single further offset is a record. */
static bool is_residue(const struct finding *finding, int64_t left_over, struct birth first_unread)
{
    const struct series *ends = &finding->partition->ends;
    if (finding->lag > LARGEST_RESIDUE || (left_over && finding->lag == left_over + 1))
        return false;
    int64_t last_input_ms = partition_birth(finding->partition, finding->commit + finding->lag - 1).latest_ms;
    return ends->count &&
           (finding->lag <= left_over || last_input_ms - first_unread.latest_ms < SHORTEST_STALL_MS);
}

/* The few offsets that the commit had been content to leave: those there when it moved, or those that then
 * lay a while with nothing after them. */
static int64_t left_over_of(const struct finding *finding)
{
    const struct partition *partition = finding->partition;
    double lag_then = series_offset_at(&partition->ends, finding->moved_ms) - (double)finding->commit;
    if (lag_then > LARGEST_RESIDUE)
        return 0;
    int64_t left_over = lag_then >= 1 ? min64((int64_t)lag_then, finding->lag) : 0;
    if (finding->at_ms - finding->moved_ms < SHORTEST_STALL_MS)
        return left_over;
    for (int64_t count = left_over + 1; count < min64(finding->lag, LARGEST_RESIDUE + 1); count++)
        if (partition_birth(partition, finding->commit + count).time_ms -
                partition_birth(partition, finding->commit + count - 1).latest_ms >=
            SHORTEST_STALL_MS)
            return count;
    return left_over;
}

/* The clock of a stall starts when the commit stopped or the backlog appeared, whichever is later. */
static void measure_standstill(struct finding *finding)
{
    const struct cursor *cursor = finding->cursor;
    int64_t left_over = left_over_of(finding);
    struct birth first_unread = {0};
    if (finding->lag > left_over)
        first_unread = partition_birth(finding->partition, finding->commit + left_over);

    finding->resting = is_residue(finding, left_over, first_unread);
    finding->stood_ms = max64(finding->moved_ms, first_unread.time_ms);
    finding->stood_all_along = !finding->seen_moving && finding->stood_ms == finding->moved_ms;
    int64_t surely_ms = max64(finding->moved_ms, first_unread.latest_ms);
    finding->doubt_ms = surely_ms - finding->stood_ms;
    int64_t blind_ms = surely_ms < cursor->blind_until_ms ? cursor->blind_ms : 0;
    finding->still_ms = max64(finding->at_ms - surely_ms - blind_ms, 0);
}

/* For decisions only: a guess is never shown. */
static double guess_age(const struct finding *finding, double bound_seconds)
{
    const struct series *ends = &finding->partition->ends;
    struct point first = series_point(ends, 0);
    int64_t produced = ends->anchor_offset - first.offset, span_ms = ends->anchor_ms - first.time_ms;
    if (produced <= 0 || finding->commit >= first.offset)
        return bound_seconds;
    double before_watch =
        (double)(first.offset - finding->commit) * units_seconds(span_ms) / ((double)produced + 1);
    return fmax(bound_seconds, units_seconds(finding->at_ms - first.time_ms) + before_watch);
}

static void measure_age(struct finding *finding)
{
    struct partition_view *view = finding->view;
    struct birth birth = partition_birth(finding->partition, finding->commit);
    if (!birth.precision)
        return;
    double seconds = units_seconds(max64(finding->at_ms - birth.time_ms, 0));
    finding->age_seconds = birth.precision == PRECISION_AT_LEAST ? guess_age(finding, seconds) : seconds;
    finding->delay_seconds = finding->age_seconds;
    if (finding->seen_moving)
        finding->delay_seconds =
            fmax(finding->age_seconds - units_seconds(finding->at_ms - finding->moved_ms), 0);
    if (seconds > 0 || birth.precision != PRECISION_AT_LEAST) {
        view->lag_seconds = (float)seconds;
        view->precision = birth.precision;
    }
}

static void measure_commit(struct finding *finding)
{
    const struct cursor *cursor = finding->cursor;
    const struct series *readings = &cursor->readings;
    struct point last = series_last(readings);
    size_t moved = series_run_start(readings, readings->count - 1);
    finding->at_ms = last.time_ms;
    finding->commit = last.offset;
    finding->lag = max64(cursor->doubted ? last.lag : cursor->end - cursor->committed, 0);
    finding->seen_moving = moved > 0;
    finding->moved_ms = finding->stood_ms = series_point(readings, moved).time_ms;
    finding->view->moved_ms = finding->seen_moving ? finding->moved_ms : 0;
    if (finding->lag) {
        measure_standstill(finding);
        measure_age(finding);
    } else {
        finding->view->lag_seconds = 0;
        finding->view->precision = PRECISION_MEASURED;
    }
}

/* Over the span that output is known for, where there is one, so that the two can be compared. */
static double in_rate(const struct hearing *hearing, const struct finding *finding)
{
    const struct cursor *cursor = finding->cursor;
    int64_t from_ms = cursor->read_ms - hearing->window_ms;
    if (cursor->readings.count > 1)
        from_ms = max64(from_ms, series_point(&cursor->readings, 0).time_ms);
    return series_rate(&finding->partition->ends, from_ms, cursor->read_ms);
}

void measure_all(struct hearing *hearing)
{
    hearing->cadence_ms = group_cadence_ms(hearing->group);
    hearing->rhythm_ms = group_rhythm_ms(hearing);
    hearing->window_ms = max64(RATE_WINDOW_MS, 3 * max64(hearing->rhythm_ms, hearing->cadence_ms));
    findings_each(finding, hearing) {
        const struct cursor *cursor = finding->cursor;
        finding->in_rate = in_rate(hearing, finding);
        finding->out_rate = NAN;
        finding->measured = cursor->committed != UNKNOWN && cursor->readings.count &&
                            cursor->incarnation == finding->partition->incarnation;
        if (finding->measured) {
            measure_commit(finding);
            finding->out_rate = out_rate(hearing, finding);
        }
        finding->view->in_rate = (float)finding->in_rate;
        finding->view->out_rate = (float)finding->out_rate;
    }
}

int64_t measure_rewind(struct finding *finding, int64_t *when_ms)
{
    const struct series *readings = &finding->cursor->readings;
    int64_t highest = finding->commit;
    for (size_t i = 1; finding->cursor->went_back && i < readings->count; i++) {
        struct point from = series_point(readings, i - 1), to = series_point(readings, i);
        if (to.offset >= from.offset)
            continue;
        /* Coming back from beyond the end is a cure. */
        double end = series_offset_at(&finding->partition->ends, to.time_ms);
        if (from.offset > highest && !((double)from.offset > end)) {
            highest = from.offset;
            finding->distance = from.offset - to.offset;
            *when_ms = to.time_ms;
        }
    }
    finding->cursor->went_back = highest > finding->commit;
    return finding->cursor->went_back ? highest : UNKNOWN;
}
