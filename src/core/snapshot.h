/* The state of everything at one tick, immutable, for any thread to read.
 *
 * The snapshot and every cluster, group, topic, event and chart in it is a shared block (base/shared.h):
 * retain the one you keep. A group that has not changed is the very same block in the next snapshot.
 * Strings are raw bytes from the cluster, sentences included: show them through base/text.h.
 * What is not known is UNKNOWN, NaN, or for a time 0. Rates are offsets per second. */
#pragma once

#include "core/connector.h"
#include "core/coordinator.h"
#include "core/digest.h"
#include "core/drops.h"
#include "core/incident.h"
#include "core/mute.h"
#include "core/probe.h"
#include "core/transaction.h"

enum {
    TREND_POINTS = 24
};

#define NEAR_LOSS_SECONDS 3600.0

struct member_view {
    const char *id, *client_id, *host;
    size_t partition_count;
    const char *instance_id; /* group.instance.id, of a static member; or NULL */
    int64_t joined_ms;       /* or 0 if that was not seen */
};

struct partition_view {
    const char *topic;                     /* the same pointer for all of one topic */
    const struct member_view *owner;       /* or NULL */
    const struct member_view *last_owner;  /* where there is no owner; or NULL */
    const struct transaction *transaction; /* that holds `stable`, if it is known; or NULL */
    int64_t start, committed, stable, end;
    int64_t lag;
    int64_t read_lag; /* as its consumer reports it */
    int64_t since_ms; /* when its trouble began */
    int64_t moved_ms; /* when its commit last moved */
    float lag_seconds, in_rate, out_rate, eta_seconds, loss_in_seconds;
    int32_t partition, leader;
    int16_t replicas, in_sync; /* 0 when not known */
    enum status status : 8;
    enum severity severity : 8;
    enum reason reason : 8;
    enum precision precision : 8; /* of `lag_seconds` */
    bool compacted;               /* so `lag` is an upper bound on records */
};

/* The figures behind a cause, for its explanation. */
struct evidence {
    size_t troubled;   /* partitions with the group's status */
    size_t rebalances; /* since the trouble began; in a crash loop, the crashes */
    size_t evictions, stuck_members;
    size_t members_wanted; /* to keep up and drain; 0 if not estimated */
    double factor;         /* of a changed rate, or of a hot partition; or the records dropped a second */
    double commit_interval_seconds; /* the group's usual time between commits */
    int64_t offsets;                /* by which the commit went back, or is ahead */
    enum status underlying;         /* for LOSS: what the partition would be otherwise */
    int64_t watched_ms;             /* for REASON_WATCHING: since when */
    int64_t due_ms;                 /* of a job: when its next run is, or was, due; else 0 */
    double period_seconds;          /* and how often it runs */
    int64_t size_limit;             /* a retention.bytes whose deadline cannot be told; or 0 */
    enum loss_by loss_by;
    bool names_record; /* in a crash loop: the record at the worst partition's commit is the likely cause */
    bool over_objective;
};

struct group_view {
    const char *name;
    const char *team, *runbook; /* from the config; or NULL */
    enum group_state state;
    const char *protocol; /* or NULL */
    int64_t read_ms;      /* when its figures were read; 0 if never */
    const char *error;    /* why the last read failed; or NULL */

    enum status status;
    enum severity severity;
    enum cause cause;
    enum reason reason;
    const char *why; /* a few words for the list; "" when there is nothing to say */
    int64_t since_ms;
    enum precision since_kind;          /* PRECISION_AT_LEAST: it began then or earlier */
    const struct partition_view *worst; /* the culprit, else the furthest behind; or NULL */
    struct evidence evidence;
    struct incident_id incident; /* the open one that it belongs to, or is downstream of */
    struct no_input no_input;    /* because of that incident */

    int64_t lag;       /* the sum of the known lags; UNKNOWN if there is none */
    int64_t live_lag;  /* the same without INACTIVE partitions */
    bool lag_complete; /* false: "at least" */
    int64_t lost_records, uncommitted;
    int64_t read_lag, read_lag_max; /* as its consumers report: the sum, and the largest records-lag-max */
    enum client_lag_state client_lag_state;
    double lag_seconds;
    enum precision precision;
    double in_rate, out_rate;
    double eta_seconds;
    bool never_catches_up; /* it has a real backlog that is not shrinking */
    double loss_in_seconds;
    enum precision loss_kind;
    double lag_skew, input_skew; /* the largest partition's over the mean, within a topic: 1 is even */
    struct usual usual;
    float trend[TREND_POINTS]; /* lag over the snapshot's span, oldest first; the last is now */

    const struct connector *connector; /* of a sink of Kafka Connect; or NULL */
    int64_t dropped_records;           /* of a share group, as are the next two */
    const struct drop_list *drops;     /* or NULL */
    double redelivery_rate;

    bool members_known;
    size_t member_count;
    const struct member_view *members; /* by client id, then id */
    size_t partition_count;
    const struct partition_view *partitions; /* by topic, then partition */

    size_t history_count; /* 0 unless the core was asked for history */
    const struct lag_point {
        int64_t time_ms, lag;
    } * history;
};

struct topic_view {
    const char *name;
    int64_t retention_ms;
    bool compacted;
    double in_rate;
    size_t partition_count;
    const struct log_view {
        int64_t start, end;
        int32_t leader;
        int16_t replicas, in_sync;
        enum leader_choice choice;
        int64_t last_end; /* however old; UNKNOWN if none was ever read */
    } * partitions;       /* indexed by partition */
};

struct outage {
    int64_t since_ms, until_ms; /* 0 if there has been none, and while it lasts */
    enum precision since_kind;  /* PRECISION_AT_LEAST: it was under way at launch */
};

static inline bool outage_lasts(const struct outage *outage)
{
    return outage->since_ms && !outage->until_ms;
}

/* What a broker led and coordinated when it went down, among the topics and groups that are watched. */
struct broker_duties {
    bool is_complete;  /* false if it was down at launch: only what has no leader now is listed */
    bool knows_groups; /* false where __consumer_offsets is hidden */
    size_t partition_count, topic_count, group_count;
    size_t waiting_count; /* of those partitions, the ones that no other broker has taken over */
    const struct led_topic {
        const char *name;
        size_t partition_count;
    } * topics;                /* by name */
    const char *const *groups; /* by name */
};

struct broker_view {
    int32_t id;
    const char *address;
    const char *error;    /* or NULL */
    bool was_up;          /* at some time since the launch */
    struct outage outage; /* its latest: it does not answer, or has left. With another error it is up. */
    const struct broker_duties *duties; /* as of that outage; or NULL */
};

struct event {
    int64_t time_ms;
    enum event_kind kind;
    enum severity severity;
    const char *group, *topic; /* either may be NULL */
    int32_t partition;         /* or UNKNOWN */
    const char *text;          /* without the group's name: "STALLED: orders/2 stuck for 35s" */
};

struct totals {
    size_t groups, partitions;
    size_t by_severity[SEVERITY_COUNT]; /* groups */
    size_t inactive;
    size_t incidents, affected; /* open incidents, and the groups in them or downstream */
    int64_t lag;                /* of what is live */
    bool lag_complete;
    double lag_seconds; /* the worst */
    enum precision precision;
    double in_rate, out_rate;
    float trend[TREND_POINTS];
};

struct cluster_view {
    const char *name;
    enum group_placement placement;
    enum cluster_state state;
    size_t error_count;
    const char *const *errors;
    size_t warning_count;
    const char *const *warnings; /* settings that do not fit this cluster, each with its cure */
    int64_t read_ms;             /* when the newest figures were read; 0 if never */
    int64_t launch_ms;           /* when this run first read a commit; older figures are from the store */
    int64_t resumed_ms;          /* the last tick of the run that this one goes on from; or 0 */
    struct totals totals;
    size_t untracked_groups;

    size_t hindsight_done, hindsight_wanted; /* groups; still filling in while they differ */
    const char *hindsight_note;              /* or NULL */
    const struct probe_report *probe;        /* or NULL */

    size_t group_count;
    const struct group_view *const *groups; /* by name */
    size_t topic_count;
    const struct topic_view *const *topics; /* by name */
    size_t broker_count;
    const struct broker_view *brokers;
    const struct topic_view *coordinators; /* the leaders of __consumer_offsets; or NULL */
    size_t incident_count;
    const struct incident *const *incidents; /* see incident_compare; ended ones stay for a day */
    size_t mute_count;
    const struct mute *const *mutes; /* those in force, oldest first; see core/mute.h */
    size_t link_count;
    const struct link *links; /* by topic. They may form a loop. */
    size_t event_count;
    const struct event *const *events; /* the last couple of thousand, oldest first */
};

/* The past of a group or of one partition. Column i is at `from_ms + (i + 1) * step_ms`. NaN is a gap. */
struct chart {
    const char *cluster, *group;
    const char *topic; /* NULL for the whole group */
    int32_t partition;
    int64_t from_ms, step_ms;
    size_t columns;
    const float *lag, *lag_seconds, *in_rate, *out_rate;
    size_t heat_rows;  /* an opened group's partitions, in the order of its view; else 0 */
    const float *heat; /* time lag in seconds, at [row * columns + column] */
};

/* The time lag of several groups, on one axis whose columns are as a chart's. */
struct timeline {
    int64_t from_ms, step_ms;
    size_t columns, lane_count;
    const struct timeline_lane {
        const char *cluster, *group;
        const float *lag_seconds;
    } * lanes;
};

struct snapshot {
    int64_t time_ms;
    int64_t latest_ms;   /* the last tick: later than `time_ms` in a view of the past */
    int64_t earliest_ms; /* how far back history goes */
    int64_t span_ms;     /* of the trends */
    struct totals totals;
    size_t cluster_count;
    const struct cluster_view *const *clusters; /* in the order they were first heard of */
    const struct chart *chart;                  /* as the focus asked; or NULL */
    const struct timeline *timeline;            /* likewise */
    const char *notice;                         /* lagtop's own trouble, such as a full disk; or NULL */
};

/* These give NULL for what is not there. */
const struct cluster_view *snapshot_cluster(const struct snapshot *snapshot, const char *name);
const struct group_view *cluster_view_group(const struct cluster_view *cluster, const char *name);
const struct topic_view *cluster_view_topic(const struct cluster_view *cluster, const char *name);
const struct incident *cluster_view_incident(const struct cluster_view *cluster, const char *id);
const struct partition_view *group_view_partition(const struct group_view *group, const char *topic,
                                                  int32_t partition);

/* The broker that coordinates a group; or UNKNOWN. */
int32_t cluster_view_coordinator(const struct cluster_view *cluster, const char *group);

/* Negative if `a` is the more urgent. The order changes only with a verdict or a large change of delay, and
 * ties go by name. So healthy rows do not move around. */
int group_view_compare(const struct group_view *a, const struct group_view *b);
int partition_view_compare(const struct partition_view *a, const struct partition_view *b);
/* Retention will reach an unread record within the hour. */
bool group_view_loss_is_near(const struct group_view *group);

/* The dropped record to show for a partition of a share group: its own last one, and for the worst partition
 * the group's last one if it has none. NULL if there is none. */
const struct drop *group_view_drop(const struct group_view *group, const struct partition_view *partition);

/* Offsets deleted unread, and offsets retained where there is no commit; 0 where that does not apply. */
int64_t partition_view_lost(const struct partition_view *partition);
int64_t partition_view_uncommitted(const struct partition_view *partition);
/* What people call a member: its client id, else its id. */
const char *member_view_name(const struct member_view *member);
/* Without the slash that Kafka puts before an address. */
const char *member_view_host(const struct member_view *member);
