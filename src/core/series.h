/* The history of one offset: points in order of time, joined by straight lines.
 *
 * Older points are thinned out, and those over a day old are dropped. The points that verdicts need are kept:
 * both ends of a long standstill, of a gap and of a step back. An offset that never moves takes two points. A
 * zeroed series is empty and ready. */
#pragma once

#include "base/units.h"
#include "core/enums.h"

#include <stddef.h>

/* A shorter pause between two points is no gap. */
#define SHORTEST_GAP_MS (75 * SECOND_MS)

struct point {
    int64_t time_ms, offset;
    int64_t lag;    /* as it was read with a commit; or UNKNOWN */
    bool after_gap; /* nothing is known between the previous point and this */
    bool past;      /* rebuilt, not seen live */
};

struct packed_point;

struct series {
    struct packed_point *points;
    int64_t anchor_ms, anchor_offset; /* of the last point; the others keep only their low bits */
    uint32_t count, capacity;
};

/* At a `density` of 1 a busy series has about 90 points, and never more than this. */
enum {
    SERIES_MOST_POINTS = 400
};

/* Points at or after its time are dropped first: the clock has been set back. */
void series_append(struct series *series, struct point point, int density);
/* Adds a past point, unless live points cover its time. Returns whether it did. */
bool series_merge(struct series *series, struct point point, int density);
/* Fills an empty series. Returns false if the points are out of order, or too far apart. */
bool series_restore(struct series *series, const struct point *points, size_t count, size_t capacity);
/* A copy that ends at that time, with a last point there unless it lies in a gap. */
struct series series_copy_until(const struct series *series, int64_t time_ms);
void series_drop_last(struct series *series);
void series_clear(struct series *series);

struct point series_point(const struct series *series, size_t index);
/* The series must not be empty. */
struct point series_last(const struct series *series);

/* The number of points at or before a time. */
size_t series_count_until(const struct series *series, int64_t time_ms);
/* The index of the first point beyond an offset, or the count. For a series that never goes back. */
size_t series_first_beyond(const struct series *series, int64_t offset);
/* The index of the first of the points that stand at the same offset as this one. */
size_t series_run_start(const struct series *series, size_t index);
/* When the offset next changed, at or after a time; INT64_MAX if it has not. */
int64_t series_next_move_ms(const struct series *series, int64_t time_ms);
/* The time from which the series has run up to `to_ms` without a gap or a step back; `from_ms` at the
 * earliest. */
int64_t series_unbroken_since(const struct series *series, int64_t from_ms, int64_t to_ms);
/* The same, where a step back by up to `slack` offsets is no break. */
int64_t series_nearly_unbroken_since(const struct series *series, int64_t from_ms, int64_t to_ms,
                                     int64_t slack);

/* NaN before the first point and in a gap. After the last point, the last offset. */
double series_offset_at(const struct series *series, int64_t time_ms);
/* Offsets a second over the unbroken end of a span; NaN if too little of it is known. */
double series_rate(const struct series *series, int64_t from_ms, int64_t to_ms);
