/* What the end-to-end probe has seen. Plain values, without pointers. NaN is "nothing measured yet". */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    PROBE_MAX_BROKERS = 128
};

struct latency {
    double p50_ms, p99_ms, max_ms;
};

struct probe_figures {
    int64_t produced, consumed, lost, duplicated, late;
    int64_t failed;                                    /* not acknowledged in time */
    int64_t pending;                                   /* sent, and neither read back nor given up */
    double produce_availability, consume_availability; /* 0 to 1 */
    struct latency ack, round_trip;
};

struct probe_broker {
    int32_t id;
    int32_t partitions; /* of the probe's topic that it leads; with 0 it is not probed */
    bool sick;          /* it is failing or very slow right now: evidence for the cause `broker` */
    struct probe_figures figures;
};

struct probe_report {
    char topic[256];
    char error[256];   /* why it is not running; "" when it is */
    int64_t window_ms; /* availability and latency cover this much; counts cover the whole run */
    struct probe_figures overall;
    int64_t commits, commits_failed;
    struct latency commit;
    size_t broker_count;
    struct probe_broker brokers[PROBE_MAX_BROKERS];
};
