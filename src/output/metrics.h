/* A snapshot as Prometheus metrics, under lagtop's names and those of the exporters that it can stand in
 * for. What is unknown has no series. Any thread. */
#pragma once

#include "base/buffer.h"
#include "core/snapshot.h"

enum metric_set {
    METRICS_LAGTOP, /* always written */
    METRICS_LAG_EXPORTER,
    METRICS_BURROW,
    METRICS_KAFKA_EXPORTER,
    METRIC_SET_COUNT
};

struct metric_choice {
    bool sets[METRIC_SET_COUNT];
    bool per_partition;
};

/* As the user writes it. */
const char *metric_set_name(enum metric_set set);

void output_metrics(struct buffer *out, const struct snapshot *snapshot, const struct metric_choice *choice);
/* A metric without labels. It is a counter if its name ends in _total. NaN writes nothing. */
void output_lone_metric(struct buffer *out, const char *name, const char *help, double value);
