#include "output/burrow.h"

#include "base/text.h"
#include "base/units.h"
#include "output/fields.h"

static const char *const status_words[] = {"NOTFOUND", "OK", "WARN", "ERR", "STOP", "STALL", "REWIND"};

static enum burrow_status translate(enum status status, enum severity severity)
{
    static const enum burrow_status special[STATUS_COUNT] = {
        [STATUS_STALLED] = BURROW_STALL,
        [STATUS_BLOCKED] = BURROW_STALL,
        [STATUS_STOPPED] = BURROW_STOP,
        [STATUS_REWOUND] = BURROW_REWIND,
    };
    if (!severity_alarms(severity))
        return BURROW_OK;
    if (special[status] != BURROW_NOTFOUND)
        return special[status];
    return severity == SEVERITY_ERROR ? BURROW_ERR : BURROW_WARN;
}

enum burrow_status burrow_partition_status(const struct partition_view *partition)
{
    return translate(partition->status, partition->severity);
}

/* Burrow keeps STOP, STALL and REWIND for partitions; their group is ERR. */
enum burrow_status burrow_group_status(const struct group_view *group)
{
    enum burrow_status status = translate(group->status, group->severity);
    return status > BURROW_ERR ? BURROW_ERR : status;
}

const struct partition_view *burrow_max_lag(const struct group_view *group)
{
    const struct partition_view *largest = NULL;
    for (size_t i = 0; i < group->partition_count; i++)
        if (group->partitions[i].lag > (largest ? largest->lag : UNKNOWN))
            largest = &group->partitions[i];
    return largest;
}

void burrow_write_topics(struct buffer *out, const struct cluster_view *cluster)
{
    json_stream_open(out, "topics", '[');
    for (size_t i = 0; i < cluster->topic_count; i++)
        json_stream_text(out, NULL, cluster->topics[i]->name);
    json_stream_close(out, ']');
}

/* Burrow's clients read a null as 0. So an end that cannot be read now is repeated, and the array stops
 * before one that has never been read, since the index is the partition. */
void burrow_write_topic_offsets(struct buffer *out, const struct topic_view *topic)
{
    json_stream_open(out, "offsets", '[');
    for (size_t i = 0; i < topic->partition_count && topic->partitions[i].last_end != UNKNOWN; i++)
        json_stream_count(out, NULL, topic->partitions[i].last_end);
    json_stream_close(out, ']');
}

static bool reads_topic(const struct group_view *group, const char *topic)
{
    const struct partition_view *partitions = group->partitions;
    for (size_t i = 0; i < group->partition_count; i++)
        if ((!i || partitions[i].topic != partitions[i - 1].topic) && text_equal(partitions[i].topic, topic))
            return true;
    return false;
}

void burrow_write_consumers(struct buffer *out, const struct cluster_view *cluster, const char *topic)
{
    json_stream_open(out, "consumers", '[');
    for (size_t i = 0; i < cluster->group_count; i++)
        if (!topic || reads_topic(cluster->groups[i], topic))
            json_stream_text(out, NULL, cluster->groups[i]->name);
    json_stream_close(out, ']');
}

static void write_commit(struct buffer *out, const char *name, const struct group_view *group,
                         const struct partition_view *partition)
{
    if (partition->committed == UNKNOWN) {
        json_stream_null(out, name);
        return;
    }
    json_stream_open(out, name, '{');
    json_stream_count(out, "offset", partition->committed);
    json_stream_count(out, "timestamp", partition->moved_ms ? partition->moved_ms : group->read_ms);
    json_stream_count(out, "observedAt", group->read_ms);
    json_stream_count(out, "lag", partition->lag);
    json_stream_close(out, '}');
}

static void write_owner(struct buffer *out, const struct member_view *owner)
{
    json_stream_text(out, "owner", owner && owner->host ? owner->host : "");
    json_stream_text(out, "client_id", owner && owner->client_id ? owner->client_id : "");
}

/* Burrow's clients take a lag for a number. Like Burrow, mark one that is unknown with `complete` and a null
 * commit instead. */
static void write_lag(struct buffer *out, const char *name, int64_t lag)
{
    json_stream_count(out, name, max64(lag, 0));
}

static void write_detail(struct buffer *out, const struct group_view *group,
                         const struct partition_view *partition)
{
    json_stream_open(out, NULL, '{');
    json_stream_open(out, "offsets", '[');
    if (partition->committed != UNKNOWN)
        write_commit(out, NULL, group, partition);
    json_stream_close(out, ']');
    write_owner(out, partition->owner);
    write_lag(out, "current-lag", partition->lag);
    json_stream_close(out, '}');
}

/* The index in a topic's array is the partition, so those that the group does not read are filled in. */
void burrow_write_consumer_detail(struct buffer *out, const struct group_view *group)
{
    static const struct partition_view unread = {.committed = UNKNOWN, .lag = UNKNOWN};
    json_stream_open(out, "topics", '{');
    for (size_t i = 0; i < group->partition_count;) {
        const char *topic = group->partitions[i].topic;
        json_stream_key(out, topic);
        json_stream_open(out, NULL, '[');
        for (int32_t index = 0; i < group->partition_count && group->partitions[i].topic == topic; index++)
            write_detail(out, group,
                         group->partitions[i].partition > index ? &unread : &group->partitions[i++]);
        json_stream_close(out, ']');
    }
    json_stream_close(out, '}');
}

static bool is_complete(const struct partition_view *partition)
{
    return partition->severity != SEVERITY_UNKNOWN && partition->lag != UNKNOWN;
}

static void write_partition_status(struct buffer *out, const char *name, const struct group_view *group,
                                   const struct partition_view *partition)
{
    if (!partition) {
        json_stream_null(out, name);
        return;
    }
    json_stream_open(out, name, '{');
    json_stream_text(out, "topic", partition->topic);
    json_stream_count(out, "partition", partition->partition);
    write_owner(out, partition->owner);
    json_stream_text(out, "status", status_words[burrow_partition_status(partition)]);
    write_commit(out, "start", group, partition);
    write_commit(out, "end", group, partition);
    write_lag(out, "current_lag", partition->lag);
    json_stream_count(out, "complete", is_complete(partition));
    json_stream_close(out, '}');
}

/* The share of the partitions that have a verdict. It is below 1 for every group that has none. */
static void write_completeness(struct buffer *out, const struct group_view *group)
{
    size_t complete = 0;
    for (size_t i = 0; i < group->partition_count; i++)
        complete += is_complete(&group->partitions[i]);
    if (complete == group->partition_count)
        json_stream_count(out, "complete", group->severity != SEVERITY_UNKNOWN);
    else
        field_write_json(out, field_real("complete", (double)complete / (double)group->partition_count));
}

static void write_status(struct buffer *out, const char *cluster, const struct group_view *group,
                         enum burrow_status status, bool all)
{
    json_stream_open(out, "status", '{');
    json_stream_text(out, "cluster", cluster);
    json_stream_text(out, "group", group->name);
    json_stream_text(out, "status", status_words[status]);
    write_completeness(out, group);
    json_stream_open(out, "partitions", '[');
    for (size_t i = 0; i < group->partition_count; i++)
        if (all || burrow_partition_status(&group->partitions[i]) != BURROW_OK)
            write_partition_status(out, NULL, group, &group->partitions[i]);
    json_stream_close(out, ']');
    json_stream_count(out, "partition_count", (int64_t)group->partition_count);
    write_partition_status(out, "maxlag", group, burrow_max_lag(group));
    write_lag(out, "totallag", group->lag);
    json_stream_close(out, '}');
}

void burrow_write_status(struct buffer *out, const char *cluster, const struct group_view *group, bool all)
{
    write_status(out, cluster, group, burrow_group_status(group), all);
}

void burrow_write_missing_status(struct buffer *out, const char *cluster, const char *group)
{
    write_status(out, cluster, &(struct group_view){.name = group}, BURROW_NOTFOUND, false);
}
