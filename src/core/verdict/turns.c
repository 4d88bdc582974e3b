/* Waiting its turn is no stall. librdkafka consumers drain one partition at a time, and the others stand
 * still for minutes. */
#include "core/verdict/hearing.h"

#include <math.h>

/* Output this far from input is work on a backlog, and not a steady delay. */
#define UNSTEADY_SHARE 0.15

static double consumed(const struct finding *finding, int64_t from_ms, int64_t to_ms)
{
    const struct series *readings = &finding->cursor->readings;
    return series_offset_at(readings, to_ms) - series_offset_at(readings, from_ms);
}

static bool works_on_a_backlog(const struct hearing *hearing, const struct finding *finding)
{
    if (!finding->measured || !(finding->out_rate > 0) || isnan(finding->in_rate))
        return false;
    double lag =
        fmax((double)finding->lag, cursor_lag_at(finding->cursor, finding->at_ms - hearing->window_ms));
    return lag > LARGEST_RESIDUE && lag > REAL_BACKLOG_SECONDS * fmin(finding->in_rate, finding->out_rate) &&
           fabs(finding->out_rate - finding->in_rate) > UNSTEADY_SHARE * finding->in_rate;
}

/* It moves now, and did at each of two earlier moments: that rules out a hand-over. */
static bool moves_all_the_time(const struct hearing *hearing, const struct finding *finding)
{
    int64_t step_ms = hearing_patience_ms(hearing) / 3;
    for (int64_t to_ms = finding->at_ms; to_ms > finding->at_ms - 3 * step_ms; to_ms -= step_ms)
        if (!(consumed(finding, to_ms - step_ms, to_ms) > 0))
            return false;
    return true;
}

static double owner_consumed(const struct owner *owner, int64_t from_ms, int64_t to_ms)
{
    double sum = NAN;
    for (size_t i = 0; i < owner->count; i++)
        sum = add_reals(sum, consumed(owner->findings[i], from_ms, to_ms));
    return sum;
}

/* What the owner was reading before this partition stopped has not gone to the others. */
static bool output_fell_when_it_stopped(const struct hearing *hearing, const struct finding *stopped)
{
    int64_t stop_ms = stopped->moved_ms, span_ms = min64(hearing->window_ms, stopped->at_ms - stop_ms);
    double own = consumed(stopped, stop_ms - span_ms, stop_ms);
    return own > 0 && owner_consumed(stopped->owner, stop_ms, stop_ms + span_ms) <
                          owner_consumed(stopped->owner, stop_ms - span_ms, stop_ms) - own / 2;
}

/* The whole member was down, and is now working through what piled up. */
static bool all_stopped_together(const struct hearing *hearing, const struct finding *stopped)
{
    int64_t patience_ms = hearing_patience_ms(hearing);
    return owner_consumed(stopped->owner, stopped->moved_ms + patience_ms / 2,
                          stopped->moved_ms + patience_ms) == 0;
}

static void examine(const struct hearing *hearing, struct owner *owner)
{
    size_t busy = 0, side_by_side = 0, standing = 0;
    for (size_t i = 0; i < owner->count; i++) {
        const struct finding *finding = owner->findings[i];
        if (works_on_a_backlog(hearing, finding)) {
            bool moves_now = finding->still_ms < hearing_patience_ms(hearing) / 3;
            busy++;
            side_by_side += (double)finding->lag > REAL_BACKLOG_SECONDS * finding->in_rate &&
                            moves_all_the_time(hearing, finding);
            owner->overloaded |= moves_now && finding->out_rate < finding->in_rate;
        }
        standing += !finding->resting && finding->still_ms >= hearing_patience_ms(hearing) / 2;
    }
    owner->busy_in_turns = busy && side_by_side < 2 * standing;
    owner->examined = true;
}

bool turns_waits_its_turn(const struct hearing *hearing, const struct finding *finding)
{
    struct owner *owner = finding->owner;
    if (owner && !owner->examined)
        examine(hearing, owner);
    if (!owner || !owner->busy_in_turns)
        return false;
    bool already_waits =
        !finding->cursor->stalled && finding->cursor->waited_ms > finding->moved_ms + hearing->window_ms;
    if (already_waits || owner->overloaded)
        return true;
    return (!finding->cursor->stalled && !output_fell_when_it_stopped(hearing, finding)) ||
           (finding->still_ms > hearing_patience_ms(hearing) && all_stopped_together(hearing, finding));
}
