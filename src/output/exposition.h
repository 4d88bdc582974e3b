/* Prometheus's text format, driven by tables: a family says what it has a series for and where the value
 * lies, and the walk over the snapshot is written once. Private to the metrics. */
#pragma once

#include "base/buffer.h"
#include "core/snapshot.h"

/* What a family has one series for, and the struct that its FIGURE lies in. */
enum family_scope {
    SCOPE_CLUSTER,      /* cluster_view */
    SCOPE_BROKER,       /* broker_view */
    SCOPE_INCIDENT,     /* incident: an open one */
    SCOPE_TOPIC,        /* topic_view */
    SCOPE_LOG,          /* log_view: a partition of a topic */
    SCOPE_GROUP,        /* group_view */
    SCOPE_GROUP_TOPIC,  /* the first partition_view of the topic */
    SCOPE_PARTITION,    /* partition_view */
    SCOPE_PROBE,        /* probe_report */
    SCOPE_PROBE_BROKER, /* probe_broker */
    SCOPE_COUNT
};

/* What one series is about. */
struct metric_subject {
    const struct cluster_view *cluster;
    const struct group_view *group;
    const struct partition_view *partition;
    size_t partition_count; /* from `partition` on, in SCOPE_GROUP_TOPIC */
    const void *row;        /* the scope's struct */
};

enum figure_type {
    FIGURE_ONE, /* the labels are the information */
    FIGURE_FLAG,
    FIGURE_INT16,
    FIGURE_INT32,
    FIGURE_INT64,
    FIGURE_SIZE,
    FIGURE_FLOAT,
    FIGURE_DOUBLE
};

// clang-format off
#define FIGURE(owner, member)                                                                                \
    .offset = offsetof(struct owner, member),                                                                \
    .type = _Generic(((struct owner *)0)->member, bool: FIGURE_FLAG, int16_t: FIGURE_INT16,                  \
                     int32_t: FIGURE_INT32, int64_t: FIGURE_INT64, size_t: FIGURE_SIZE,                      \
                     float: FIGURE_FLOAT, double: FIGURE_DOUBLE)
// clang-format on

/* A value that is negative or NaN is unknown, and has no series. */
struct metric_family {
    const char *name; /* NULL ends a table */
    const char *help;
    enum family_scope scope;
    size_t offset;
    enum figure_type type;
    bool from_ms;     /* the figure is in milliseconds, the metric in seconds */
    bool when_unread; /* it holds for a group whose figures are old, too */
    double (*value)(const struct metric_subject *subject); /* in place of a FIGURE */
    /* Adds further labels; false leaves the series out. */
    bool (*labels)(struct buffer *series, const struct metric_subject *subject);
    const char *kind; /* Prometheus's TYPE, if not "gauge" */
};

/* One exporter's metrics, and what it calls its labels. */
struct metric_dialect {
    const char *cluster_label, *group_label;
    bool cluster_implied; /* a lone cluster goes unlabelled */
    const struct metric_family *families;
};

extern const struct metric_dialect lagtop_dialect, probe_dialect;
extern const struct metric_dialect lag_exporter_dialect, burrow_dialect, kafka_exporter_dialect;

void exposition_write(struct buffer *out, const struct snapshot *snapshot,
                      const struct metric_dialect *dialect, bool per_partition);

/* `series` holds the metric's name and the labels so far. Returns false for a NULL value. */
bool exposition_label(struct buffer *series, const char *name, const char *value);
void exposition_header(struct buffer *out, const char *name, const char *help, const char *kind);
void exposition_sample(struct buffer *out, const struct buffer *series, double value);

/* A value that two dialects share. */
double metric_group_members(const struct metric_subject *subject);
