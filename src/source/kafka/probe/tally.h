/* What became of some records: counts for the whole run, and outcomes and latencies for the last minute as
 * well. Times are monotonic microseconds. A zeroed tally is empty. */
#pragma once

#include "source/kafka/probe/histogram.h"

enum {
    TALLY_SLICE_US = 5000000,
    TALLY_SLICES = 12,
    TALLY_WHOLE_RUN = 0,
};

enum outcome {
    OUTCOME_ACKED,
    OUTCOME_FAILED,
    OUTCOME_ON_TIME,
    OUTCOME_MISSED, /* acknowledged, and then late or lost */
    OUTCOME_COUNT
};

enum timing {
    TIMING_ACK,
    TIMING_ROUND_TRIP,
    TIMING_COUNT
};

struct period {
    int64_t outcomes[OUTCOME_COUNT];
    struct histogram timings[TIMING_COUNT];
};

struct tally {
    int64_t consumed, lost, duplicated, late, pending;
    struct period whole;
    struct slice {
        int64_t number; /* time over TALLY_SLICE_US */
        struct period period;
    } slices[TALLY_SLICES];
};

void tally_count(struct tally *tally, enum outcome outcome, int64_t now_us);
void tally_time(struct tally *tally, enum timing timing, int64_t latency_us, int64_t now_us);

/* Adds the last so many slices, the current one included, or TALLY_WHOLE_RUN. */
void tally_gather(const struct tally *tally, int slices, int64_t now_us, struct period *into);
/* Adds the counts of the whole run. */
void tally_add_counts(const struct tally *tally, struct probe_figures *figures);
/* Sets the availabilities and latencies. */
void period_describe(const struct period *period, struct probe_figures *figures);
