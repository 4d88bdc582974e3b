#include "source/kafka/hindsight/curve.h"

enum {
    /* An age is found to the second, or beyond some hours to this part of itself. */
    AGE_PARTS = 20000,
    GALLOP = 7,
    /* So few records are quicker walked, stamp by stamp, than bisected. */
    SHORT_WALK = 6,
};

struct curve curve_make(struct mark present)
{
    struct curve curve = {.present = present};
    marks_insert(&curve.marks, present);
    return curve;
}

void curve_free(struct curve *curve)
{
    vec_free(&curve->marks);
}

void curve_advance(struct curve *curve, struct mark present)
{
    curve->present = curve->marks.items[0] = present;
}

void curve_add(struct curve *curve, int64_t asked_ms, int64_t offset, int64_t stamp_ms)
{
    const struct mark present = curve->present;
    if (asked_ms >= present.time_ms)
        return;
    const bool within = offset != UNKNOWN && offset < present.offset;
    marks_insert(&curve->marks,
                 (struct mark){.time_ms = asked_ms, .offset = within ? offset : present.offset});
    if (within && stamp_ms >= asked_ms && stamp_ms < present.time_ms)
        marks_insert(&curve->marks, (struct mark){.time_ms = stamp_ms, .offset = offset, .stamped = true});
}

int64_t curve_end_at(const struct curve *curve, int64_t time_ms)
{
    const size_t at = marks_before(&curve->marks, time_ms);
    if (at == curve->marks.count)
        return curve->present.offset;
    const struct mark *next = &curve->marks.items[at];
    const int64_t least = at > 0 ? next[-1].offset : 0;
    return next->time_ms == time_ms || least == next->offset ? next->offset : UNKNOWN;
}

/* Gallops away from the guess, and bisects once that would overshoot. The result is between the two. */
static int64_t next_probe(int64_t low_ms, int64_t high_ms, int64_t guess_ms)
{
    const int64_t middle_ms = low_ms + (high_ms - low_ms) / 2;
    if (guess_ms >= high_ms)
        return max64(middle_ms, high_ms - max64(SECOND_MS, GALLOP * (guess_ms - high_ms)));
    if (guess_ms <= low_ms)
        return min64(middle_ms, low_ms + max64(SECOND_MS, GALLOP * (low_ms - guess_ms)));
    return guess_ms;
}

struct dating curve_date(const struct curve *curve, int64_t offset, int64_t guess_ms, int64_t oldest_ms)
{
    const struct mark *first = curve->marks.items, *after = first;
    while (after->offset <= offset && after < first + curve->marks.count - 1)
        after++;
    if (after->offset <= offset || after->time_ms <= oldest_ms)
        return (struct dating){0};
    if (after == first) {
        const int64_t from_ms = min64(after->time_ms, guess_ms + SECOND_MS);
        const int64_t stride_ms = max64(SECOND_MS, GALLOP * (guess_ms - from_ms));
        return (struct dating){.ask_ms = max64(from_ms - stride_ms, oldest_ms)};
    }

    struct dating dating = {.before = after[-1], .after = *after};
    const int64_t low_ms = dating.before.time_ms, width_ms = after->time_ms - low_ms;
    const bool exact = dating.before.stamped && (dating.before.offset == offset || width_ms == 1);
    if (exact)
        dating.stamp_ms = low_ms;
    else if (width_ms <= max64(SECOND_MS, (curve->present.time_ms - after->time_ms) / AGE_PARTS))
        dating.stamp_ms = low_ms + width_ms / 2;
    else if (dating.before.stamped && offset - dating.before.offset <= SHORT_WALK)
        dating.ask_ms = low_ms + 1;
    else
        dating.ask_ms = next_probe(low_ms, after->time_ms, guess_ms);
    return dating;
}
