/* What is known of one cluster: its topics, groups and health. */
#pragma once

#include "base/map.h"
#include "core/group.h"
#include "core/overrides.h"

#define SWEEP_EVERY_MS MINUTE_MS

enum {
    MOST_SILENT_SWEEPS = DAY_MS / SWEEP_EVERY_MS
};

struct cluster {
    const char *name; /* shared, as is every string and block below */
    const char *id;   /* Kafka's cluster id; NULL until it is known */
    struct map topics_by_name, groups_by_name;
    VEC(struct topic *) topics; /* both are in order of name while `sorted` */
    VEC(struct group *) groups;
    size_t group_partition_count;
    struct override_table *overrides;
    struct events events;
    struct incident_tracker *incidents;
    const struct link_table *links;
    struct strings warnings; /* of settings that match nothing; not shared, and not part of the saved state */
    VEC(const struct mute *) mutes; /* oldest first */

    enum cluster_state state;
    struct outage outage; /* its latest: it could not be read */
    VEC(const char *) errors;
    VEC(struct broker_view) brokers;
    struct topic *coordinators; /* __consumer_offsets, for its leaders alone */
    size_t untracked_groups;
    bool has_bad_state;   /* a part of a saved state could not be read */
    bool has_unconfirmed; /* groups that are known only from an earlier run */
    bool overflowed;      /* a limit was reached, and something is left out */
    struct sample_hindsight hindsight;
    bool expects_hindsight; /* it has been announced, and has not counted its groups yet */
    const struct probe_report *probe;
    int64_t offsets_retention_ms; /* 0 until it is known */
    int64_t earliest_ms;          /* the time of the oldest commit */
    int64_t launch_ms;            /* when a commit was first read live */
    int64_t resumed_ms;           /* the last tick of the run that this one goes on from; or 0 */
    int64_t ticked_ms;
    int64_t health_ms; /* when its health was last reported */

    uint64_t tick;      /* the number of the next tick */
    bool revised;       /* some partition was revised since the last tick */
    bool has_news;      /* something that bears on incidents has changed since then */
    bool has_new_links; /* `links` is out of date */
    bool has_new_past;  /* hindsight has added to the time before the launch, since it was searched */
    bool lost_topics;   /* some topics are gone, and not yet dropped */
    bool sorted;
    int64_t swept_ms;                /* when unused groups and topics were last looked for */
    bool polled;                     /* some group has been polled since then */
    const struct cluster_view *view; /* NULL when it is out of date */
};

/* How a group's view is to be made. */
struct view_style {
    int64_t span_ms;
    bool with_history;
};

/* Drops every group and topic, with their history. The policy, the events and the health stay. */
void cluster_clear(struct cluster *cluster);

/* Both find by name or create, and mark the result as in use. A group is NULL past the limit. */
struct topic *cluster_topic(struct cluster *cluster, const char *name);
struct group *cluster_group(struct cluster *cluster, const char *name);
/* Both take a new one over. */
void cluster_add_topic(struct cluster *cluster, struct topic *topic);
void cluster_add_group(struct cluster *cluster, struct group *group);
/* False too for one that the next tick drops. */
bool cluster_has_group(const struct cluster *cluster, const char *name);
/* Its place in `groups`, which must be sorted; or -1. */
ptrdiff_t cluster_group_index(const struct cluster *cluster, const char *name);
/* Drops the topics that are gone, and every group's partitions on them. Each tick does this. */
void cluster_drop_gone_topics(struct cluster *cluster);

/* How finely the history of commits is kept: finer in a small cluster. Ends are kept twice as finely. */
int cluster_density(const struct cluster *cluster);
void cluster_changed(struct cluster *cluster);
void cluster_change_all_groups(struct cluster *cluster);

/* Drops what is gone, and puts the groups and topics in order. */
void cluster_tidy(struct cluster *cluster, int64_t now_ms);
