/* A sample is one observed fact about a cluster, with its own time. Polling, hindsight, the demo and
 * replay all say what they know in samples, and nothing else reaches the core.
 *
 * A sample borrows all it points to, for the length of the call it is passed to. What a sample does not
 * mention was not read: it is neither unchanged nor deleted, unless its kind says so. */
#pragma once

#include "core/connector.h"
#include "core/digest.h"
#include "core/drops.h"
#include "core/enums.h"
#include "core/policy.h"
#include "core/probe.h"
#include "core/transaction.h"

/* Past these limits a cluster is shown in part, and says so. */
enum {
    LIMIT_CLUSTERS = 64,
    LIMIT_GROUPS = 250000,
    LIMIT_GROUP_PARTITIONS = 5000000,
    LIMIT_TOPIC_PARTITIONS = 200000,
};

enum sample_kind {
    SAMPLE_CLUSTER,       /* .health: the connection's state; each replaces the last */
    SAMPLE_BROKERS,       /* .brokers: all of them */
    SAMPLE_TOPIC,         /* .layout of `topic` */
    SAMPLE_RETENTION,     /* .retention of `topic` */
    SAMPLE_TOPIC_GONE,    /* `topic` does not exist; the commits on it are dropped */
    SAMPLE_STARTS,        /* .offsets: log starts; each holds until the next */
    SAMPLE_STABLES,       /* .offsets: last stable offsets; needed only where a commit stands still */
    SAMPLE_ENDS,          /* .offsets: high watermarks, at the time the request was sent; may be past */
    SAMPLE_COMMITS,       /* .offsets of `group`, at the time the answer came; may be past */
    SAMPLE_MEMBERS,       /* .membership of `group`; may be past */
    SAMPLE_GROUP_ERROR,   /* .failure: the commits of `group` could not be read */
    SAMPLE_GROUP_GONE,    /* `group` is surely deleted: it shows as gone for a while, and is then dropped */
    SAMPLE_AGES,          /* .offsets, each with the `stamp_ms` of the record at that offset */
    SAMPLE_HINDSIGHT,     /* .hindsight: how far the rebuilding of the past has come */
    SAMPLE_READ_LAGS,     /* .offsets of `group`, each `offset` being the lag its consumer reports */
    SAMPLE_PROBE,         /* .probe */
    SAMPLE_POLICY,        /* .policy; each replaces the last */
    SAMPLE_CLUSTER_ID,    /* .cluster_id: Kafka's; one that differs from the last starts a new history */
    SAMPLE_RECORDS_FOUND, /* .offsets: a fetch from `offset` found its first record at `next` */
    SAMPLE_NO_RECORDS, /* .offsets: from `offset` up to `next` there are only markers and aborted records */
    SAMPLE_OFFSETS_RETENTION, /* .offsets_retention_ms: how long Kafka keeps an empty group's commits */
    SAMPLE_COORDINATORS,      /* .layout of __consumer_offsets, whose leaders coordinate the groups */
    SAMPLE_STATE,       /* .state: a part of all that a core knew of the cluster; see core/state/state.h */
    SAMPLE_USUAL,       /* .usuals: of all the groups and topics that have any; each replaces the last */
    SAMPLE_MUTE,        /* .mute: a user's; it replaces the last of that group or incident */
    SAMPLE_DELIVERIES,  /* .deliveries of a share `group` that failed since the last; may be past, in order */
    SAMPLE_CONNECTOR,   /* .connector of `group`; one without a name says that there is none */
    SAMPLE_TRANSACTION, /* .held: the transaction at the last stable offset of a partition of `topic` */
    SAMPLE_WRITES,      /* a transaction has proven that `group` writes `topic` */
    SAMPLE_KIND_COUNT
};

struct sample_offset {
    const char *topic; /* neighbours that share this very pointer are looked up once */
    int32_t partition;
    enum reason reason; /* why `offset` is unknown; for a commit, REASON_NONE means that there is none */
    int64_t offset;     /* or UNKNOWN */
    union {
        int64_t stamp_ms; /* SAMPLE_AGES */
        int64_t next;     /* SAMPLE_RECORDS_FOUND and SAMPLE_NO_RECORDS */
    };
};

/* What live commits say of the group's partitions that they do not list. */
enum scope {
    SCOPE_SOME,    /* nothing */
    SCOPE_WHOLE,   /* they have no commit */
    SCOPE_CHANGES, /* they are as they were: an empty list confirms them all */
};

/* Lag is estimated from a commit and the first end offset read at or after its time, so live commits
 * show only once the ends follow them: read commits, then ends, within a few seconds.
 *
 * Past offsets come in any order, and the line between two is taken as straight. A past commit has the
 * time at which it was written; where it is known to have stood until the next, say so with a second
 * sample of the same offset. Past commits count only on partitions that the group has now. */
struct sample_offsets {
    const struct sample_offset *items;
    size_t count;
    enum scope scope;
    bool after_gap; /* past only: what happened since the previous point is not known */
};

/* In SAMPLE_READ_LAGS an UNKNOWN offset says that the client has gone silent, and an UNKNOWN partition
 * carries the largest records-lag-max among the members. Values lapse after 30 s. */

struct sample_health {
    enum cluster_state state;
    const char *const *errors; /* one line each; while connecting, what is being waited for */
    size_t error_count;
    size_t untracked_groups; /* left out because of a limit */
};

struct sample_broker {
    int32_t id;
    const char *address; /* host:port, as advertised */
    const char *error;   /* or NULL */
    bool answers;        /* in spite of the error; else it is down */
};

struct sample_brokers {
    const struct sample_broker *items;
    size_t count;
};

struct sample_replicas {
    int32_t leader;            /* UNKNOWN when there is none */
    int16_t replicas, in_sync; /* counts; 0 when not known */
    enum leader_choice choice; /* only for the metrics of `serve`, so it is not recorded or stored */
};

/* A topic without a layout, or with an empty one, is kept only while some group has a place in it. */
struct sample_layout {
    const struct sample_replicas *partitions; /* indexed by partition */
    size_t count;
    const char *id; /* Kafka's id of the topic, or NULL; one that differs from the last is a new topic */
};

struct sample_retention {
    int64_t retention_ms; /* UNKNOWN when records are not deleted by age */
    bool compacted;
    int64_t bytes; /* retention.bytes, of each partition; 0 when there is no such limit */
};

struct sample_partition {
    const char *topic;
    int32_t partition;
};

struct sample_member {
    const char *id, *client_id, *host;
    const struct sample_partition *assigned;
    size_t assigned_count;
    const char *instance_id; /* of a static member; or NULL */
};

/* A past one marks the end of a rebalance, and names the owners from then on. */
struct sample_membership {
    enum group_state state;
    const char *protocol; /* "classic", "consumer", "streams", "share", or NULL */
    bool members_unknown; /* the state is known, but the members could not be read */
    const struct sample_member *members;
    size_t count;
    int64_t rebalance_timeout_ms; /* the longest among the members; 0 if it is not known */
};

struct sample_failure {
    enum reason reason; /* denied, unreadable, not found or not measured */
    const char *message;
};

struct sample_hindsight {
    size_t groups_done, groups_wanted; /* equal when there is nothing left to fetch */
    const char *note;                  /* what cannot be had, and what would help; or NULL */
};

struct sample_usual {
    const char *name;
    bool is_topic;
    struct usual usual;
};

struct sample_usuals {
    const struct sample_usual *items;
    size_t count;
};

struct sample_mute {
    const char *group, *incident; /* one of the two */
    const char *reason;
    int64_t until_ms; /* 0 ends it */
};

struct sample_deliveries {
    int64_t released; /* records that are to be delivered again */
    const struct drop *drops;
    size_t drop_count;
};

struct sample_held {
    int32_t partition;
    struct transaction transaction;
};

enum state_part {
    STATE_CLUSTER,
    STATE_TOPIC, /* one for each `topic` */
    STATE_GROUP, /* one for each `group` */
    STATE_INCIDENTS,
    STATE_PART_COUNT
};

struct sample_state {
    enum state_part part;
    const void *bytes;
    size_t length;
    bool is_filtered; /* STATE_INCIDENTS: a filter has left out some of the parts before it */
};

struct sample {
    enum sample_kind kind;
    bool past; /* rebuilt afterwards: merged in behind the live ones, which win a conflict */
    int64_t time_ms;
    const char *cluster;
    const char *group, *topic; /* where the kind names one */
    union {
        struct sample_health health;
        struct sample_brokers brokers;
        struct sample_layout layout;
        struct sample_retention retention;
        struct sample_offsets offsets;
        struct sample_membership membership;
        struct sample_failure failure;
        struct sample_hindsight hindsight;
        const struct probe_report *probe;
        struct policy policy;
        const char *cluster_id;
        int64_t offsets_retention_ms;
        struct sample_state state;
        struct sample_usuals usuals;
        struct sample_mute mute;
        struct sample_deliveries deliveries;
        struct connector connector;
        struct sample_held held;
    };
};

struct sample_sink {
    void *context;
    void (*add)(void *context, const struct sample *sample);
};
