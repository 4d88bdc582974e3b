/* Whether a backlog is rising, level or draining. Changes are counted in seconds of input, so the same
 * rules hold at any volume. */
#include "core/verdict/hearing.h"

#include <math.h>

#define LEAST_RISE_SECONDS 10.0
#define LEAST_RISE_SHARE 0.02 /* of the input over the same span */
#define LEAST_THIRD_SHARE 0.1 /* of the rise, in each third of the span */
#define NOISE_DEVIATIONS 3.0  /* of a backlog whose records arrive at random */
#define QUICK_DRAIN_SHARE 0.15
#define SLOW_DRAIN_SECONDS 15.0

/* Spans in windows: a quick rise shows in the first, a creep in the last. */
static const int64_t spans[] = {1, 4, 16};

/* The line through the lags at which the commit moved: the troughs of the sawtooth, and not its teeth. */
static double trough_at(const struct hearing *hearing, const struct finding *finding, int64_t time_ms)
{
    const struct series *readings = &finding->cursor->readings;
    size_t next = series_count_until(readings, time_ms),
           run = next ? series_run_start(readings, next - 1) : 0;
    struct point from = series_point(readings, run), to = from;
    while (next < readings->count && to.offset == from.offset)
        to = series_point(readings, next++);
    bool has_moved = to.offset != from.offset;
    if (!run || (has_moved ? to.time_ms : time_ms) - from.time_ms >
                    hearing_patience_ms(hearing) / 2 + hearing->cadence_ms)
        return cursor_lag_at(finding->cursor, time_ms);
    double lag = cursor_lag_at(finding->cursor, from.time_ms);
    if (!has_moved)
        return lag;
    double share = (double)(time_ms - from.time_ms) / (double)(to.time_ms - from.time_ms);
    return lag + share * (cursor_lag_at(finding->cursor, to.time_ms) - lag);
}

static double lag_at(const struct hearing *hearing, struct lane lane, int64_t time_ms)
{
    double lag = 0;
    for (size_t i = 0; i < lane.count; i++)
        lag += trough_at(hearing, lane.findings[i], time_ms);
    return lag;
}

/* A stall that is over says nothing of how the consumer copes now. */
static int64_t resumed_ms(const struct hearing *hearing, const struct finding *finding, int64_t from_ms)
{
    const struct series *readings = &finding->cursor->readings;
    size_t next = series_run_start(readings, readings->count - 1);
    while (next && series_point(readings, next).time_ms > from_ms) {
        size_t run = series_run_start(readings, next - 1);
        struct point last = series_point(readings, next - 1);
        if (last.lag && last.time_ms - series_point(readings, run).time_ms >= hearing_patience_ms(hearing))
            return series_point(readings, next).time_ms;
        next = run;
    }
    return from_ms;
}

/* How far back the lane can be compared with itself. */
static int64_t comparable_since(const struct hearing *hearing, struct lane lane, int64_t from_ms)
{
    for (size_t i = 0; i < lane.count; i++) {
        const struct finding *finding = lane.findings[i];
        from_ms = max64(from_ms, min64(finding->cursor->blind_until_ms, finding->at_ms));
        from_ms = series_unbroken_since(&finding->cursor->readings, from_ms, finding->at_ms);
        from_ms = series_unbroken_since(&finding->partition->ends, from_ms, finding->at_ms);
    }
    /* Of partitions that take turns, each stands at times. It was a stall only if all did. */
    int64_t first_resumed_ms = INT64_MAX;
    for (size_t i = 0; i < lane.count; i++)
        if (!lane.findings[i]->in_turn)
            first_resumed_ms = min64(first_resumed_ms, resumed_ms(hearing, lane.findings[i], from_ms));
    return first_resumed_ms == INT64_MAX ? from_ms : first_resumed_ms;
}

struct stretch {
    int64_t from_ms, to_ms;
    double input; /* offsets a second */
    double rise;  /* offsets */
};

static struct stretch stretch_of(const struct hearing *hearing, struct lane lane, int64_t from_ms)
{
    struct stretch stretch = {.from_ms = from_ms, .to_ms = lane.findings[0]->at_ms};
    for (size_t i = 0; i < lane.count; i++)
        stretch.input += series_rate(&lane.findings[i]->partition->ends, from_ms, stretch.to_ms);
    stretch.rise = lag_at(hearing, lane, stretch.to_ms) - lag_at(hearing, lane, from_ms);
    return stretch;
}

static double seconds_of(struct stretch stretch)
{
    return units_seconds(stretch.to_ms - stretch.from_ms);
}

/* A step up, as after a burst, is no trend: each third of the stretch must add its part. */
static bool lag_keeps_rising(const struct hearing *hearing, struct lane lane, struct stretch stretch)
{
    double least = fmax(LEAST_RISE_SECONDS, LEAST_RISE_SHARE * seconds_of(stretch)) * stretch.input;
    double before = lag_at(hearing, lane, stretch.from_ms),
           chance = NOISE_DEVIATIONS * sqrt(2 * before + stretch.rise);
    if (!(stretch.rise > fmax(fmax(least, chance), LARGEST_RESIDUE)))
        return false;
    for (int64_t third = 1; third <= 3; third++) {
        double after = lag_at(hearing, lane, stretch.from_ms + (stretch.to_ms - stretch.from_ms) * third / 3);
        if (!(after - before >= LEAST_THIRD_SHARE * stretch.rise))
            return false;
        before = after;
    }
    return true;
}

/* NaN where it cannot be told. */
static double delay_change_seconds(struct lane lane, struct stretch stretch)
{
    enum precision then = PRECISION_NONE, now = PRECISION_NONE;
    const struct cursor *cursor = lane.findings[0]->cursor;
    double change =
        cursor_age_at(cursor, stretch.to_ms, &now) - cursor_age_at(cursor, stretch.from_ms, &then);
    return lane.count > 1 || then == PRECISION_AT_LEAST ? NAN : change;
}

/* A steady delay is a larger lag when input rises, and a smaller one when it falls. Neither is news. */
static bool delay_rises(struct lane lane, struct stretch stretch)
{
    return !(delay_change_seconds(lane, stretch) < LEAST_RISE_SECONDS / 2);
}

/* Where it cannot be told, the answer is `otherwise`. */
static bool delay_is_steady(const struct hearing *hearing, struct lane lane, struct stretch stretch,
                            bool otherwise)
{
    double noise_seconds = fmin(units_seconds(hearing->rhythm_ms), seconds_of(stretch) / 10);
    double change = delay_change_seconds(lane, stretch);
    if (stretch.to_ms - stretch.from_ms < hearing->window_ms || isnan(change))
        return otherwise;
    return fabs(change) < fmax(LEAST_RISE_SHARE * seconds_of(stretch), noise_seconds);
}

static double net_drain(struct lane lane, double *input)
{
    double output = 0;
    *input = 0;
    for (size_t i = 0; i < lane.count; i++) {
        *input += lane.findings[i]->in_rate;
        output += lane.findings[i]->out_rate;
    }
    return output - *input;
}

/* Once growing, it takes less to stay so. */
static bool still_rises(const struct hearing *hearing, struct lane lane, int64_t earliest_ms)
{
    if (!lane.findings[0]->cursor->growing_since_ms)
        return false;
    struct stretch stretch =
        stretch_of(hearing, lane, max64(earliest_ms, lane.findings[0]->at_ms - 2 * hearing->window_ms));
    return stretch.to_ms - stretch.from_ms < hearing->window_ms ||
           stretch.rise > LEAST_RISE_SHARE * seconds_of(stretch) * stretch.input;
}

enum course growth_course(const struct hearing *hearing, struct lane lane, double *drain)
{
    int64_t to_ms = lane.findings[0]->at_ms;
    int64_t earliest_ms =
        comparable_since(hearing, lane, to_ms - spans[COUNT_OF(spans) - 1] * hearing->window_ms);
    double input = 0;
    *drain = net_drain(lane, &input);
    struct stretch recent = {.from_ms = max64(earliest_ms, to_ms - hearing->window_ms), .to_ms = to_ms};
    bool steady = delay_is_steady(hearing, lane, recent, false);
    if (*drain > QUICK_DRAIN_SHARE * input && !steady)
        return COURSE_DRAINING;

    for (size_t i = 0; i < COUNT_OF(spans) && to_ms > earliest_ms; i++) {
        struct stretch stretch =
            stretch_of(hearing, lane, max64(earliest_ms, to_ms - spans[i] * hearing->window_ms));
        bool is_long_enough = to_ms - stretch.from_ms >= hearing->window_ms;
        if (is_long_enough && lag_keeps_rising(hearing, lane, stretch) && delay_rises(lane, stretch))
            return COURSE_RISING;
        double least = is_long_enough ? SLOW_DRAIN_SECONDS : QUICK_DRAIN_SHARE * seconds_of(stretch) + 2;
        steady = delay_is_steady(hearing, lane, stretch, steady);
        if (-stretch.rise > least * stretch.input && (*drain > 0 || !is_long_enough) && !steady) {
            *drain = -stretch.rise / seconds_of(stretch);
            return COURSE_DRAINING;
        }
        if (stretch.from_ms == earliest_ms)
            break;
    }
    return still_rises(hearing, lane, earliest_ms) ? COURSE_RISING : COURSE_LEVEL;
}

/* The knee of the curve: the moment from which lag has most outrun a line of a third its present slope. */
int64_t growth_began_ms(const struct hearing *hearing, struct lane lane)
{
    const struct finding *first = lane.findings[0];
    const struct series *moments = &first->cursor->readings;
    int64_t earliest_ms = comparable_since(hearing, lane, 0), knee_ms = earliest_ms,
            after_knee_ms = first->at_ms;
    struct stretch recent = stretch_of(hearing, lane, max64(earliest_ms, first->at_ms - hearing->window_ms));
    double slope = fmax(recent.rise / seconds_of(recent), LEAST_RISE_SHARE * recent.input), lowest = INFINITY;

    int64_t later_ms = first->at_ms;
    for (size_t i = moments->count; i-- && later_ms > earliest_ms;) {
        int64_t time_ms = max64(series_point(moments, i).time_ms, earliest_ms);
        double height = lag_at(hearing, lane, time_ms) + slope / 3 * units_seconds(first->at_ms - time_ms);
        if (height < lowest) {
            lowest = height;
            knee_ms = time_ms;
            after_knee_ms = later_ms;
        }
        later_ms = time_ms;
    }
    /* Between sparse points, the slope says where the rise began. */
    double rise_seconds = (lag_at(hearing, lane, after_knee_ms) - lag_at(hearing, lane, knee_ms)) / slope;
    if (knee_ms > earliest_ms && rise_seconds >= 0 && rise_seconds < units_seconds(after_knee_ms - knee_ms))
        return after_knee_ms - llround(rise_seconds * 1000);
    return knee_ms;
}
