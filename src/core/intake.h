/* Files each kind of sample in the cluster it belongs to. Nothing here judges. */
#pragma once

#include "core/cluster.h"

void intake(struct cluster *cluster, const struct sample *sample);

/* intake_topics.c */
void intake_layout(struct cluster *cluster, const struct sample *sample);
void intake_retention(struct cluster *cluster, const struct sample *sample);
void intake_topic_gone(struct cluster *cluster, const struct sample *sample);
void intake_log_offsets(struct cluster *cluster, const struct sample *sample);

/* intake_groups.c */
void intake_commits(struct cluster *cluster, const struct sample *sample);
void intake_members(struct cluster *cluster, const struct sample *sample);
void intake_group_error(struct cluster *cluster, const struct sample *sample);
void intake_group_gone(struct cluster *cluster, const struct sample *sample);
void intake_read_lags(struct cluster *cluster, const struct sample *sample);

/* Finds topics by name, quickly where one name follows itself. A zeroed one but for `cluster` is ready. */
struct topic_finder {
    struct cluster *cluster;
    const char *name;
    struct topic *topic;
};

static inline struct topic *topic_find(struct topic_finder *finder, const char *name)
{
    if (!finder->topic || name != finder->name) {
        finder->name = name;
        finder->topic = cluster_topic(finder->cluster, name);
    }
    return finder->topic;
}
