/* Whether a member's backlog is rising, level or draining.
 *
 * Most clients take a batch from one partition while the others wait, so a partition's lag rises and falls
 * while its member's total moves steadily. The total is read at the member's commits, where it is lowest.
 * Changes are counted in seconds of input, so the same rules hold at any volume. */
#include "core/verdict/evaluation.h"

#include <math.h>

enum {
    STEPS = 3
};

/* The member's total lag at up to four of its commits, spread over some span. */
struct lag_span {
    struct commit_lag {
        int64_t time_ms;
        double lag;
    } points[STEPS + 1];
    size_t count;
    int64_t from_ms, to_ms;
    double seconds, rise;
    double input; /* offsets a second, on the partitions that have a backlog */
};

static bool flows(const struct partition_eval *part)
{
    return part->measured && part->pause != PAUSE_TOO_LONG && part->pause != PAUSE_SCHEDULED &&
           part->pause != PAUSE_LONG_TRANSACTION;
}

static double lag_at(const struct member_eval *member, int64_t time_ms)
{
    double lag = 0;
    owned_each(part, member)
        if (flows(part))
            lag += group_partition_lag_at(part->gp, time_ms);
    return lag;
}

static double rate_of(const struct member_eval *member, bool of_input, int64_t from_ms, int64_t to_ms)
{
    double rate = 0;
    owned_each(part, member)
        if (flows(part) && part->has_backlog)
            rate += series_rate(of_input ? &part->partition->ends : &part->gp->readings, from_ms, to_ms);
    return rate;
}

/* Its first commit at or after that time, or INT64_MAX. */
static int64_t next_commit_ms(const struct member_eval *member, int64_t time_ms)
{
    int64_t next_ms = INT64_MAX;
    owned_each(part, member)
        if (flows(part))
            next_ms = min64(next_ms, series_next_move_ms(&part->gp->readings, time_ms));
    return next_ms;
}

static struct lag_span span_of(const struct member_eval *member, int64_t from_ms, int64_t to_ms)
{
    struct lag_span span = {.from_ms = min64(next_commit_ms(member, from_ms), to_ms), .to_ms = to_ms};
    for (int64_t step = 0; step <= STEPS; step++) {
        int64_t time_ms =
            min64(next_commit_ms(member, span.from_ms + (to_ms - span.from_ms) * step / STEPS), to_ms);
        if (!span.count || time_ms > span.points[span.count - 1].time_ms)
            span.points[span.count++] = (struct commit_lag){time_ms, lag_at(member, time_ms)};
    }
    span.seconds = units_seconds(to_ms - span.from_ms);
    span.rise = span.points[span.count - 1].lag - span.points[0].lag;
    span.input = rate_of(member, true, span.from_ms, to_ms);
    return span;
}

/* The lag changed the same way at each step, and by more than chance would change it. */
static bool is_trend(const struct lag_span *span, double least_seconds)
{
    double chance = NOISE_DEVIATIONS * sqrt(2 * span->points[0].lag + span->rise);
    double least = fmax(least_seconds, LEAST_CHANGE_SHARE * span->seconds) * span->input;
    if (!(fabs(span->rise) > fmax(least, MAX_MARKER_LAG)) || (span->rise > 0 && span->rise <= chance))
        return false;
    for (size_t i = 1; i < span->count; i++)
        if (!((span->points[i].lag - span->points[i - 1].lag) / span->rise >= LEAST_STEP_SHARE))
            return false;
    return true;
}

/* By how much the mean age of its backlogs changed; NaN where an age is only a bound. */
static double delay_change_seconds(const struct member_eval *member, const struct lag_span *span)
{
    double change = 0, count = 0;
    owned_each(part, member) {
        enum precision then = PRECISION_NONE, now = PRECISION_NONE;
        if (!flows(part) || !part->has_backlog)
            continue;
        change += group_partition_age_at(part->gp, span->to_ms, &now) -
                  group_partition_age_at(part->gp, span->from_ms, &then);
        count += then == PRECISION_AT_LEAST ? NAN : 1;
    }
    return change / count;
}

/* With a steady delay, lag follows the input rate. So growth needs the delay to rise too. Where ages are not
 * known, the output must be below the first input that was seen, by more than the input's own rise explains.
 */
static bool delay_rises(const struct member_eval *member, const struct lag_span *span, int64_t earliest_ms)
{
    double change = delay_change_seconds(member, span);
    if (isnan(change)) {
        int64_t from_ms = span->from_ms, to_ms = span->to_ms, middle_ms = from_ms + (to_ms - from_ms) / 2;
        double output = rate_of(member, false, from_ms, to_ms);
        double first_input = rate_of(member, true, earliest_ms, earliest_ms + RATE_WINDOW_MS / 2);
        double input_rise =
            2 * (rate_of(member, true, middle_ms, to_ms) - rate_of(member, true, from_ms, middle_ms));
        double steady_delay_seconds = (2 * span->points[0].lag + span->rise) / (span->input + output);
        change = fmin(span->seconds * (1 - output / first_input),
                      (span->rise - steady_delay_seconds * input_rise) / span->input);
    }
    return !(change < LEAST_CHANGE_SECONDS / 2);
}

/* Lag also falls under a steady delay, when the input does. */
static bool drains(const struct member_eval *member, const struct lag_span *span)
{
    double least_seconds =
        fmin(CLEAR_SHARE * span->seconds + units_seconds(COMMIT_JITTER_MS) / 2, BACKLOG_SECONDS);
    return span->rise < 0 && is_trend(span, least_seconds) &&
           !(fabs(delay_change_seconds(member, span)) <
             fmin(CLEAR_SHARE * span->seconds, LEAST_CHANGE_SECONDS / 2));
}

/* The earliest time since which none of its partitions has had a gap, or a step back by more than
 * `slack_seconds` of its input. */
static int64_t unbroken_since(const struct member_eval *member, int64_t from_ms, double slack_seconds)
{
    owned_each(part, member) {
        if (!flows(part))
            continue;
        from_ms = max64(from_ms, min64(part->gp->unwatched_until_ms, part->at_ms));
        int64_t slack = round_offset(fmax(slack_seconds * part->in_rate, 0));
        from_ms = series_nearly_unbroken_since(&part->gp->readings, from_ms, part->at_ms, slack);
        from_ms = series_unbroken_since(&part->partition->ends, from_ms, part->at_ms);
    }
    return from_ms;
}

/* When the growth began: the commit since which the lag has gained most on a third of its present slope. That
 * may be before a commit that was retried, as after a broker's failure. */
static int64_t growth_began_ms(const struct member_eval *member, const struct lag_span *span)
{
    int64_t earliest_ms = unbroken_since(member, 0, MATERIAL_JUMP_SECONDS);
    int64_t knee_ms = earliest_ms, after_ms = earliest_ms;
    double slope = span->rise / span->seconds, lowest = INFINITY;
    for (int64_t time_ms = earliest_ms, next_ms; time_ms < span->to_ms; time_ms = next_ms) {
        next_ms = min64(next_commit_ms(member, time_ms + COMMIT_JITTER_MS / 2), span->to_ms);
        double height = lag_at(member, time_ms) + slope / STEPS * units_seconds(span->to_ms - time_ms);
        if (height < lowest) {
            lowest = height;
            knee_ms = time_ms;
            after_ms = next_ms;
        }
    }
    /* Between sparse points, the slope says where the rise began. */
    double rise_seconds = (lag_at(member, after_ms) - lag_at(member, knee_ms)) / slope;
    bool is_between =
        knee_ms > earliest_ms && rise_seconds >= 0 && rise_seconds < units_seconds(after_ms - knee_ms);
    return is_between ? after_ms - llround(rise_seconds * 1000) : knee_ms;
}

/* A rise that is no trend is still no proof that it keeps up, if little is known of the time or of the ages.
 */
static bool may_be_rising(const struct member_eval *member, const struct lag_span *span, int64_t known_ms)
{
    bool is_short = known_ms < 2 * RATE_WINDOW_MS;
    if (span->count < 2)
        return is_short && member->working;
    double rise_seconds = span->rise / span->input;
    struct lag_span recent = {.from_ms = max64(span->from_ms, span->to_ms - RATE_WINDOW_MS),
                              .to_ms = span->to_ms};
    return (is_short && rise_seconds > CLEAR_SHARE * span->seconds) ||
           (rise_seconds > fmax(LEAST_CHANGE_SECONDS / 2, LEAST_CHANGE_SHARE * span->seconds) &&
            isnan(delay_change_seconds(member, &recent)));
}

/* Tries longer and longer spans: a quick rise shows in the first, a creep in the last. A member that was
 * growing stays so with a smaller rise, until it has been level for a few windows. */
static enum lag_trend find_trend(const struct member_eval *member, int64_t stood_ms, int64_t to_ms,
                                 bool was_growing, struct lag_span *span)
{
    int64_t earliest_ms = unbroken_since(member, to_ms - LONGEST_TREND_MS, 0);
    enum lag_trend trend = TREND_LEVEL;
    bool has_fallen = true;
    size_t judged = 0;
    for (int64_t length_ms = RATE_WINDOW_MS;; length_ms *= 2) {
        bool is_last = to_ms - length_ms <= earliest_ms;
        *span = span_of(member, max64(to_ms - length_ms, earliest_ms), to_ms);
        bool is_enough = span->count > 2 && span->seconds >= units_seconds(SHORTEST_STALL_MS);
        if (span->count > 1 && (is_enough || !was_growing) && has_fallen && drains(member, span))
            return TREND_DRAINING;
        if (is_enough && span->rise > 0 && is_trend(span, LEAST_CHANGE_SECONDS)) {
            bool rises = delay_rises(member, span, earliest_ms);
            if (rises && span->from_ms >= stood_ms)
                return TREND_RISING;
            trend = rises || isnan(delay_change_seconds(member, span)) ? TREND_UNCERTAIN : trend;
        }
        if (was_growing && judged < STEPS &&
            (is_enough ? span->rise > LEAST_CHANGE_SHARE * span->seconds * span->input : is_last && !judged))
            return TREND_RISING;
        judged += is_enough;
        has_fallen &= !(span->rise > 0);
        if (is_last)
            return may_be_rising(member, span, to_ms - earliest_ms) ? TREND_UNCERTAIN : trend;
    }
}

/* The drain over the longest span that agrees with the latest, so that it holds while the drain does. */
static double steady_drain(const struct member_eval *member, struct lag_span span)
{
    int64_t earliest_ms = unbroken_since(member, span.to_ms - LONGEST_TREND_MS, 0), from_ms = span.from_ms;
    double latest = -span.rise / span.seconds, drain = latest;
    while (from_ms > earliest_ms) {
        from_ms = max64(2 * from_ms - span.to_ms, earliest_ms);
        struct lag_span longer = span_of(member, from_ms, span.to_ms);
        if (!(fabs(-longer.rise / longer.seconds - latest) <= CLEAR_SHARE * latest))
            break;
        drain = -longer.rise / longer.seconds;
    }
    return drain;
}

static void judge(const struct evaluation *eval, struct member_eval *member, int64_t stood_ms)
{
    int64_t commit_ms = 0;
    double age_seconds = -1, lag = 0, input = 0;
    owned_each(part, member) {
        commit_ms = flows(part) && part->seen_moving ? max64(commit_ms, part->moved_ms) : commit_ms;
        lag += (double)part->lag;
        input += fmax(part->in_rate, 0);
        age_seconds = flows(part) && part->has_backlog ? fmax(age_seconds, part->age_seconds) : age_seconds;
    }
    if (age_seconds < 0 || !commit_ms)
        return;
    const struct override *override = &eval->group->override;
    int64_t since_ms = eval->before->status == STATUS_GROWING ? eval->before->since_ms : 0;
    double delay_seconds = age_seconds - units_seconds(max64(eval->view->read_ms - commit_ms, 0));
    double floor_seconds =
        units_seconds(override->objective_ms ? override->objective_ms : eval->policy->delay_floor_ms);
    floor_seconds = fmax(floor_seconds, units_seconds(eval->period_ms));
    bool was_growing = since_ms && 2 * fmax(delay_seconds, lag / fmax(input, 1)) >= floor_seconds;
    struct lag_span span;
    member->trend = find_trend(member, stood_ms, commit_ms, was_growing, &span);
    if (member->trend == TREND_DRAINING)
        member->drain = steady_drain(member, span);
    if (member->trend == TREND_UNCERTAIN && delay_seconds < floor_seconds)
        member->trend = TREND_LEVEL;
    if (member->trend != TREND_RISING)
        return;
    owned_each(part, member)
        part->suspect |= part->has_backlog;
    if (!was_growing && delay_seconds < floor_seconds)
        return;
    since_ms = since_ms ? since_ms : growth_began_ms(member, &span);
    member->growing_ms = eval->view->read_ms - since_ms >= override->grace_ms ? since_ms : 0;
}

/* What piled up in a stall is no growth, so a rise counts only from when the stall ended. */
void flow_judge_all(struct evaluation *eval)
{
    bool stands = false;
    parts_each(part, eval)
        stands |= part->pause == PAUSE_TOO_LONG;
    eval->next->stood_until_ms = stands ? eval->now_ms : min64(eval->before->stood_until_ms, eval->now_ms);
    members_each(member, eval)
        judge(eval, member, stands ? 0 : eval->next->stood_until_ms);
}
