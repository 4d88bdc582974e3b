/* Latencies in buckets that grow by 3%, from a microsecond to an hour. A zeroed one is empty. */
#pragma once

#include "core/probe.h"

enum {
    HISTOGRAM_BUCKETS = 750
};

struct histogram {
    int64_t count, max_us;
    int64_t buckets[HISTOGRAM_BUCKETS];
};

void histogram_add(struct histogram *histogram, int64_t latency_us);
void histogram_merge(struct histogram *into, const struct histogram *from);
/* The maximum is exact, and the percentiles are at most 3% high. */
struct latency histogram_summary(const struct histogram *histogram);
