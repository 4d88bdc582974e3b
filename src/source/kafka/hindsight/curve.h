/* What lookups by time have told of one partition. Kafka answers with the first record stamped at that time
 * or later, and its offset is where the log ended then. No I/O; any thread. */
#pragma once

#include "source/kafka/hindsight/marks.h"

struct curve {
    struct marks marks;
    struct mark present; /* a live reading of the end: nothing later or further is of interest */
};

struct curve curve_make(struct mark present);
void curve_free(struct curve *curve);
/* Replaces the present by a later reading. Nothing may have been added yet. */
void curve_advance(struct curve *curve, struct mark present);

/* `offset` is UNKNOWN if no record is that late, and `stamp_ms` 0 if the record's own time was not told. */
void curve_add(struct curve *curve, int64_t asked_ms, int64_t offset, int64_t stamp_ms);
/* The end at a time if it follows from what is known, else UNKNOWN. */
int64_t curve_end_at(const struct curve *curve, int64_t time_ms);

/* The search for the time of the record at one offset, which is before the present end. */
struct dating {
    int64_t ask_ms;            /* the next time to look up; 0 when the search is over */
    int64_t stamp_ms;          /* its result; 0 if the record is gone, has no time, or is too old */
    struct mark before, after; /* the lookups that enclose it */
};

/* A good `guess_ms` saves lookups; without one, pass the present. No time before `oldest_ms` is believed. */
struct dating curve_date(const struct curve *curve, int64_t offset, int64_t guess_ms, int64_t oldest_ms);
