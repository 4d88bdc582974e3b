#include "source/kafka/probe/histogram.h"

#include "base/units.h"

#include <math.h>

static const double GROWTH = 1.03;

void histogram_add(struct histogram *histogram, int64_t latency_us)
{
    double bucket = ceil(log((double)max64(latency_us, 1)) / log(GROWTH));
    histogram->buckets[min64((int64_t)bucket, HISTOGRAM_BUCKETS - 1)]++;
    histogram->count++;
    histogram->max_us = max64(histogram->max_us, latency_us);
}

void histogram_merge(struct histogram *into, const struct histogram *from)
{
    if (!from->count)
        return;
    for (size_t i = 0; i < HISTOGRAM_BUCKETS; i++)
        into->buckets[i] += from->buckets[i];
    into->count += from->count;
    into->max_us = max64(into->max_us, from->max_us);
}

static double percentile_ms(const struct histogram *histogram, int64_t percent)
{
    int64_t rank = (histogram->count * percent + 99) / 100;
    int bucket = 0;
    for (int64_t seen = histogram->buckets[0]; seen < rank; seen += histogram->buckets[bucket])
        bucket++;
    return fmin(pow(GROWTH, bucket), (double)histogram->max_us) / 1000;
}

struct latency histogram_summary(const struct histogram *histogram)
{
    if (!histogram->count)
        return (struct latency){NAN, NAN, NAN};
    return (struct latency){
        .p50_ms = percentile_ms(histogram, 50),
        .p99_ms = percentile_ms(histogram, 99),
        .max_ms = (double)histogram->max_us / 1000,
    };
}
