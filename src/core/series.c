#include "core/series.h"

#include "base/mem.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Twelve bytes: 32 bits of time, 36 of offset, two flags and 26 bits of lag. Time and offset are taken to
 * lie within half their range of the anchor, so nothing is ever rebased. */
struct packed_point {
    uint32_t time_low, offset_low, rest;
};

enum {
    OFFSET_BITS = 36,
    HIGH_SHIFT = 28,
    GAP_BIT = 1 << 27,
    PAST_BIT = 1 << 26,
    NO_LAG = PAST_BIT - 1
};

#define OFFSET_REACH (INT64_C(1) << (OFFSET_BITS - 2))
#define TIME_REACH_MS (10 * DAY_MS)
#define SHORTEST_RATE_SPAN_MS INT64_C(400)

static const struct series_tier {
    int64_t up_to_age_ms, spacing_ms;
} tiers[] = {
    {2 * MINUTE_MS, 10 * SECOND_MS},
    {10 * MINUTE_MS, 30 * SECOND_MS},
    {HOUR_MS, 2 * MINUTE_MS},
    {6 * HOUR_MS, 20 * MINUTE_MS},
    {INT64_MAX, HOUR_MS},
};

static struct packed_point pack(struct point point)
{
    uint64_t offset = (uint64_t)point.offset;
    uint32_t lag = point.lag < 0 || point.lag >= NO_LAG ? NO_LAG : (uint32_t)point.lag;
    uint32_t flags = (point.after_gap ? GAP_BIT : 0U) | (point.past ? PAST_BIT : 0U);
    return (struct packed_point){(uint32_t)point.time_ms, (uint32_t)offset,
                                 (uint32_t)(offset >> 32) << HIGH_SHIFT | flags | lag};
}

static int64_t time_of(const struct series *series, size_t index)
{
    return series->anchor_ms + (int32_t)(series->points[index].time_low - (uint32_t)series->anchor_ms);
}

static int64_t offset_of(const struct series *series, size_t index)
{
    const struct packed_point *packed = &series->points[index];
    uint64_t low = (uint64_t)(packed->rest >> HIGH_SHIFT) << 32 | packed->offset_low;
    int64_t distance = (int64_t)((low - (uint64_t)series->anchor_offset) << (64 - OFFSET_BITS));
    return series->anchor_offset + distance / (INT64_C(1) << (64 - OFFSET_BITS));
}

static bool follows_gap(const struct series *series, size_t index)
{
    return series->points[index].rest & GAP_BIT;
}

struct point series_point(const struct series *series, size_t index)
{
    uint32_t rest = series->points[index].rest, lag = rest & NO_LAG;
    return (struct point){.time_ms = time_of(series, index),
                          .offset = offset_of(series, index),
                          .lag = lag == NO_LAG ? UNKNOWN : (int64_t)lag,
                          .after_gap = rest & GAP_BIT,
                          .past = rest & PAST_BIT};
}

struct point series_last(const struct series *series)
{
    return series_point(series, series->count - 1);
}

static int64_t spacing_at(int64_t age_ms, int density)
{
    const struct series_tier *tier = tiers;
    while (age_ms >= tier->up_to_age_ms)
        tier++;
    return tier->spacing_ms / density;
}

/* Whether two neighbouring points must both be kept: a step back, a long gap or a long standstill. */
static bool must_keep_both(struct point a, struct point b, int64_t spacing_ms)
{
    bool is_long = b.time_ms - a.time_ms >= spacing_ms;
    return b.offset < a.offset || (is_long && (b.after_gap || a.offset == b.offset));
}

/* Keeps the first point of each slot of time. Slots are aligned, so series that are read together keep
 * the same moments. */
static bool is_worth_keeping(struct point kept, struct point point, struct point next, int64_t spacing_ms)
{
    if (kept.offset == point.offset && point.offset == next.offset && !point.after_gap && !next.after_gap)
        return false;
    return point.time_ms / spacing_ms != kept.time_ms / spacing_ms ||
           must_keep_both(kept, point, spacing_ms) || must_keep_both(point, next, spacing_ms) ||
           point.past != next.past;
}

/* Of the points over a day old only the last is kept. It shows how long the offset has not moved. */
static void thin(struct series *series, int density)
{
    size_t expired = series_count_until(series, series->anchor_ms - DAY_MS);
    size_t first = expired ? series_run_start(series, expired - 1) : 0, count = 0;
    struct point kept = series_point(series, first);
    kept.time_ms = max64(kept.time_ms, series->anchor_ms - TIME_REACH_MS / 2);
    series->points[count++] = pack(kept);
    bool has_stood = false; /* `kept` ends a standstill, so the next point says when the offset moved */
    for (size_t i = expired ? expired : 1; i < series->count; i++) {
        struct point point = series_point(series, i);
        int64_t spacing_ms = spacing_at(series->anchor_ms - point.time_ms, density);
        if (i + 2 >= series->count || (has_stood && point.offset != kept.offset) ||
            is_worth_keeping(kept, point, series_point(series, i + 1), spacing_ms)) {
            series->points[count++] = series->points[i];
            has_stood = point.offset == kept.offset && point.time_ms - kept.time_ms >= spacing_ms;
            kept = point;
        }
    }
    series->count = (uint32_t)count;
}

static void drop_first(struct series *series, uint32_t count)
{
    series->count -= count;
    memmove(series->points, series->points + count, series->count * sizeof *series->points);
}

static void make_room(struct series *series, int density)
{
    if (series->count < series->capacity)
        return;
    if (series->count > 2)
        thin(series, density);
    uint32_t most = SERIES_MOST_POINTS * (uint32_t)density,
             spare = series->count < 8 ? 2 : 4 + series->count / 16;
    if (series->count + spare > most)
        drop_first(series, series->count + spare - most);
    if (series->count + spare > series->capacity || series->count + 4 * spare < series->capacity) {
        series->capacity = series->count + spare;
        series->points = mem_resize(series->points, series->capacity, sizeof *series->points);
    }
}

static bool is_within_reach(const struct series *series, size_t index, struct point point)
{
    return llabs(point.time_ms - time_of(series, index)) < TIME_REACH_MS &&
           llabs(point.offset - offset_of(series, index)) < OFFSET_REACH;
}

static bool extends_standstill(const struct series *series, struct point point)
{
    size_t count = series->count;
    return count >= 2 && !point.after_gap && !(series->points[count - 1].rest & (GAP_BIT | PAST_BIT)) &&
           offset_of(series, count - 1) == point.offset && offset_of(series, count - 2) == point.offset;
}

void series_append(struct series *series, struct point point, int density)
{
    while (series->count && series->anchor_ms >= point.time_ms)
        series_drop_last(series);
    if (series->count && !is_within_reach(series, 0, point))
        thin(series, density);
    while (series->count && !is_within_reach(series, 0, point))
        drop_first(series, 1);
    if (extends_standstill(series, point))
        series->count--;
    else
        make_room(series, density);
    series->points[series->count++] = pack(point);
    series->anchor_ms = point.time_ms;
    series->anchor_offset = point.offset;
}

static bool is_covered_live(const struct series *series, size_t before, int64_t time_ms)
{
    if (!before)
        return false;
    struct point previous = series_point(series, before - 1);
    if (previous.past)
        return false;
    return previous.time_ms == time_ms || before == series->count ||
           !(series->points[before].rest & (GAP_BIT | PAST_BIT));
}

bool series_merge(struct series *series, struct point point, int density)
{
    point.past = true;
    if (series->count && !is_within_reach(series, series->count - 1, point))
        return false;
    make_room(series, density);
    size_t at = series_count_until(series, point.time_ms);
    if (is_covered_live(series, at, point.time_ms))
        return false;
    if (at && at < series->count && !series_point(series, at - 1).past) {
        /* It lies in a gap of the live points. What is left of that gap is before it. */
        point.after_gap |= point.time_ms - time_of(series, at - 1) > SHORTEST_GAP_MS;
        series->points[at].rest &= ~(uint32_t)GAP_BIT;
    }
    if (at && time_of(series, at - 1) == point.time_ms) {
        point.after_gap |= at > 1 && follows_gap(series, at - 1) && !series_point(series, at - 2).past;
        at--;
    } else {
        memmove(series->points + at + 1, series->points + at, (series->count - at) * sizeof *series->points);
        series->count++;
    }
    series->points[at] = pack(point);
    if (at + 1 == series->count) {
        series->anchor_ms = point.time_ms;
        series->anchor_offset = point.offset;
    }
    return true;
}

bool series_restore(struct series *series, const struct point *points, size_t count, size_t capacity)
{
    if (!count)
        return true;
    struct point last = points[count - 1];
    for (size_t i = 0; i < count; i++)
        if ((i && points[i].time_ms <= points[i - 1].time_ms) || points[i].offset < 0 || last.offset < 0 ||
            llabs(last.offset - points[i].offset) >= 2 * OFFSET_REACH)
            return false;
    if (last.time_ms - points[0].time_ms > 2 * TIME_REACH_MS)
        return false;
    *series = (struct series){mem_resize(NULL, capacity, sizeof *series->points), last.time_ms, last.offset,
                              (uint32_t)count, (uint32_t)capacity};
    for (size_t i = 0; i < count; i++)
        series->points[i] = pack(points[i]);
    return true;
}

void series_drop_last(struct series *series)
{
    if (--series->count) {
        struct point last = series_last(series);
        series->anchor_ms = last.time_ms;
        series->anchor_offset = last.offset;
    }
}

void series_clear(struct series *series)
{
    free(series->points);
    *series = (struct series){0};
}

static size_t count_up_to(const struct series *series, int64_t (*key)(const struct series *, size_t),
                          int64_t most)
{
    size_t low = 0, high = series->count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (key(series, middle) <= most)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

size_t series_count_until(const struct series *series, int64_t time_ms)
{
    return time_ms >= series->anchor_ms ? series->count : count_up_to(series, time_of, time_ms);
}

size_t series_first_beyond(const struct series *series, int64_t offset)
{
    return count_up_to(series, offset_of, offset);
}

size_t series_run_start(const struct series *series, size_t index)
{
    int64_t offset = offset_of(series, index);
    while (index && offset_of(series, index - 1) == offset)
        index--;
    return index;
}

int64_t series_next_move_ms(const struct series *series, int64_t time_ms)
{
    size_t first = series_count_until(series, time_ms - 1);
    for (size_t i = first ? first : 1; i < series->count; i++)
        if (offset_of(series, i) != offset_of(series, i - 1))
            return time_of(series, i);
    return INT64_MAX;
}

struct series series_copy_until(const struct series *series, int64_t time_ms)
{
    uint32_t count = (uint32_t)series_count_until(series, time_ms);
    if (!count)
        return (struct series){0};
    struct point last = series_point(series, count - 1);
    struct series copy = {mem_array(count + 1, sizeof *copy.points), last.time_ms, last.offset, count,
                          count + 1};
    memcpy(copy.points, series->points, count * sizeof *copy.points);
    double offset = series_offset_at(series, time_ms);
    if (count < series->count && last.time_ms < time_ms && !isnan(offset)) {
        copy.anchor_ms = time_ms;
        if (offset > (double)last.offset)
            copy.anchor_offset =
                max64(last.offset, min64(round_offset(floor(offset)), offset_of(series, count)));
        copy.points[copy.count++] =
            pack((struct point){time_ms, copy.anchor_offset, UNKNOWN, .past = last.past});
    }
    return copy;
}

int64_t series_nearly_unbroken_since(const struct series *series, int64_t from_ms, int64_t to_ms,
                                     int64_t slack)
{
    if (!series->count)
        return to_ms;
    size_t i = series_count_until(series, to_ms - 1);
    if (i == series->count)
        i--;
    while (i && time_of(series, i) > from_ms && !follows_gap(series, i) &&
           offset_of(series, i - 1) - slack <= offset_of(series, i))
        i--;
    return min64(max64(time_of(series, i), from_ms), to_ms);
}

int64_t series_unbroken_since(const struct series *series, int64_t from_ms, int64_t to_ms)
{
    return series_nearly_unbroken_since(series, from_ms, to_ms, 0);
}

double series_offset_at(const struct series *series, int64_t time_ms)
{
    size_t next = series_count_until(series, time_ms);
    if (!next)
        return NAN;
    int64_t from_ms = time_of(series, next - 1), from = offset_of(series, next - 1);
    if (next == series->count || from_ms == time_ms)
        return (double)from;
    int64_t rise = offset_of(series, next) - from;
    if (rise && follows_gap(series, next))
        return NAN;
    double share = (double)(time_ms - from_ms) / (double)(time_of(series, next) - from_ms);
    return (double)from + (rise > 0 ? (double)rise * share : 0);
}

double series_rate(const struct series *series, int64_t from_ms, int64_t to_ms)
{
    to_ms = min64(to_ms, series->anchor_ms);
    from_ms = series_unbroken_since(series, from_ms, to_ms);
    if (to_ms - from_ms < SHORTEST_RATE_SPAN_MS)
        return NAN;
    return (series_offset_at(series, to_ms) - series_offset_at(series, from_ms)) /
           units_seconds(to_ms - from_ms);
}
