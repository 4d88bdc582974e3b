/* lagtop's views in the words and shapes of Burrow's v3 API. Each burrow_write_ function adds the payload
 * of one route to an object that is open (base/json_stream.h). Any thread. */
#pragma once

#include "base/buffer.h"
#include "core/snapshot.h"

/* The values are Burrow's codes. */
enum burrow_status {
    BURROW_NOTFOUND,
    BURROW_OK,
    BURROW_WARN,
    BURROW_ERR,
    BURROW_STOP,
    BURROW_STALL,
    BURROW_REWIND
};

enum burrow_status burrow_partition_status(const struct partition_view *partition);
enum burrow_status burrow_group_status(const struct group_view *group);
/* The partition with the largest known lag, or NULL. */
const struct partition_view *burrow_max_lag(const struct group_view *group);

void burrow_write_topics(struct buffer *out, const struct cluster_view *cluster);
void burrow_write_topic_offsets(struct buffer *out, const struct topic_view *topic);
/* Those that read `topic`; with NULL, all. */
void burrow_write_consumers(struct buffer *out, const struct cluster_view *cluster, const char *topic);
void burrow_write_consumer_detail(struct buffer *out, const struct group_view *group);
/* Lists the partitions that are not OK, or all. */
void burrow_write_status(struct buffer *out, const char *cluster, const struct group_view *group, bool all);
void burrow_write_missing_status(struct buffer *out, const char *cluster, const char *group);
