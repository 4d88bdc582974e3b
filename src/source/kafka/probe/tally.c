#include "source/kafka/probe/tally.h"

#include <math.h>

static struct period *current(struct tally *tally, int64_t now_us)
{
    int64_t number = now_us / TALLY_SLICE_US;
    struct slice *slice = &tally->slices[number % TALLY_SLICES];
    if (slice->number != number)
        *slice = (struct slice){.number = number};
    return &slice->period;
}

void tally_count(struct tally *tally, enum outcome outcome, int64_t now_us)
{
    tally->whole.outcomes[outcome]++;
    current(tally, now_us)->outcomes[outcome]++;
}

void tally_time(struct tally *tally, enum timing timing, int64_t latency_us, int64_t now_us)
{
    histogram_add(&tally->whole.timings[timing], latency_us);
    histogram_add(&current(tally, now_us)->timings[timing], latency_us);
}

static void merge(struct period *into, const struct period *from)
{
    for (enum outcome outcome = 0; outcome < OUTCOME_COUNT; outcome++)
        into->outcomes[outcome] += from->outcomes[outcome];
    for (enum timing timing = 0; timing < TIMING_COUNT; timing++)
        histogram_merge(&into->timings[timing], &from->timings[timing]);
}

void tally_gather(const struct tally *tally, int slices, int64_t now_us, struct period *into)
{
    if (slices == TALLY_WHOLE_RUN) {
        merge(into, &tally->whole);
        return;
    }
    for (size_t i = 0; i < TALLY_SLICES; i++)
        if (tally->slices[i].number > now_us / TALLY_SLICE_US - slices)
            merge(into, &tally->slices[i].period);
}

void tally_add_counts(const struct tally *tally, struct probe_figures *figures)
{
    figures->produced += tally->whole.outcomes[OUTCOME_ACKED];
    figures->failed += tally->whole.outcomes[OUTCOME_FAILED];
    figures->consumed += tally->consumed;
    figures->lost += tally->lost;
    figures->duplicated += tally->duplicated;
    figures->late += tally->late;
    figures->pending += tally->pending;
}

static double share(int64_t good, int64_t bad)
{
    return good + bad ? (double)good / (double)(good + bad) : NAN;
}

void period_describe(const struct period *period, struct probe_figures *figures)
{
    const int64_t *outcomes = period->outcomes;
    figures->produce_availability = share(outcomes[OUTCOME_ACKED], outcomes[OUTCOME_FAILED]);
    figures->consume_availability = share(outcomes[OUTCOME_ON_TIME], outcomes[OUTCOME_MISSED]);
    figures->ack = histogram_summary(&period->timings[TIMING_ACK]);
    figures->round_trip = histogram_summary(&period->timings[TIMING_ROUND_TRIP]);
}
