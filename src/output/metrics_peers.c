/* The metrics of Kafka Lag Exporter, Burrow and kafka_exporter, by their names and labels. A gauge whose
 * name ends as a counter's or a summary's does is declared untyped, which promtool accepts. */
#include "output/burrow.h"
#include "output/exposition.h"
#include "output/phrases.h"

#include <math.h>

#define GROUP(member) SCOPE_GROUP, FIGURE(group_view, member)
#define PARTITION(member) SCOPE_PARTITION, FIGURE(partition_view, member)
#define LOG(member) SCOPE_LOG, FIGURE(log_view, member)

static double add_known(double sum, int64_t figure)
{
    if (figure == UNKNOWN)
        return sum;
    return (isnan(sum) ? 0 : sum) + (double)figure;
}

static double topic_lag(const struct metric_subject *subject)
{
    double sum = NAN;
    for (size_t i = 0; i < subject->partition_count; i++)
        sum = add_known(sum, subject->partition[i].lag);
    return sum;
}

static double topic_commits(const struct metric_subject *subject)
{
    double sum = NAN;
    for (size_t i = 0; i < subject->partition_count; i++)
        sum = add_known(sum, subject->partition[i].committed);
    return sum;
}

static double largest_lag(const struct metric_subject *subject)
{
    const struct partition_view *partition = burrow_max_lag(subject->group);
    return partition ? (double)partition->lag : NAN;
}

static bool member_labels(struct buffer *series, const struct metric_subject *subject)
{
    static const struct member_view nobody = {0};
    const struct member_view *owner = subject->partition->owner ? subject->partition->owner : &nobody;
    exposition_label(series, "member_host", owner->host ? owner->host : "unknown");
    exposition_label(series, "consumer_id", owner->id ? owner->id : "unknown");
    return exposition_label(series, "client_id", owner->client_id ? owner->client_id : "unknown");
}

static const struct metric_family lag_exporter_families[] = {
    {"kafka_partition_latest_offset", "The partition's end offset.", LOG(end)},
    {"kafka_partition_earliest_offset", "The partition's start offset.", LOG(start)},
    {"kafka_consumergroup_group_offset", "The committed offset.", PARTITION(committed),
     .labels = member_labels},
    {"kafka_consumergroup_group_lag", "End offset minus committed offset.", PARTITION(lag),
     .labels = member_labels},
    {"kafka_consumergroup_group_lag_seconds", "The age of the oldest unread record.", PARTITION(lag_seconds),
     .labels = member_labels},
    {"kafka_consumergroup_group_max_lag", "The group's largest lag.", SCOPE_GROUP, .value = largest_lag},
    {"kafka_consumergroup_group_max_lag_seconds", "The group's largest time lag.", GROUP(lag_seconds)},
    {"kafka_consumergroup_group_sum_lag", "The sum of the group's lags.", GROUP(lag)},
    {"kafka_consumergroup_group_topic_sum_lag", "The sum of the group's lags on the topic.",
     SCOPE_GROUP_TOPIC, .value = topic_lag},
    {0},
};

const struct metric_dialect lag_exporter_dialect = {"cluster_name", "group",
                                                    .families = lag_exporter_families};

static double group_code(const struct metric_subject *subject)
{
    return subject->group->severity == SEVERITY_UNKNOWN ? NAN : (double)burrow_group_status(subject->group);
}

static double partition_code(const struct metric_subject *subject)
{
    const struct partition_view *partition = subject->partition;
    return partition->severity == SEVERITY_UNKNOWN ? NAN : (double)burrow_partition_status(partition);
}

static const struct metric_family burrow_families[] = {
    {"burrow_kafka_consumer_lag_total", "The sum of the group's lags.", GROUP(lag), .kind = "untyped"},
    {"burrow_kafka_consumer_status", "1 OK, 2 WARN, 3 ERR.", SCOPE_GROUP, .value = group_code},
    {"burrow_kafka_consumer_partition_lag", "End offset minus committed offset.", PARTITION(lag)},
    {"burrow_kafka_consumer_current_offset", "The committed offset.", PARTITION(committed)},
    {"burrow_kafka_topic_partition_status", "1 OK, 2 WARN, 3 ERR, 4 STOP, 5 STALL, 6 REWIND.",
     SCOPE_PARTITION, .value = partition_code},
    {"burrow_kafka_topic_partition_offset", "The partition's end offset.", LOG(end)},
    {0},
};

const struct metric_dialect burrow_dialect = {"cluster", "consumer_group", .families = burrow_families};

static double broker_count(const struct metric_subject *subject)
{
    const struct cluster_view *cluster = subject->cluster;
    return cluster_is_read(cluster) && cluster->broker_count ? (double)cluster->broker_count : NAN;
}

static bool address_label(struct buffer *series, const struct metric_subject *subject)
{
    const struct broker_view *broker = subject->row;
    return exposition_label(series, "address", broker->address);
}

static double replicas(const struct metric_subject *subject)
{
    const struct log_view *log = subject->row;
    return log->replicas ? (double)log->replicas : NAN;
}

static double in_sync(const struct metric_subject *subject)
{
    const struct log_view *log = subject->row;
    return log->replicas ? (double)log->in_sync : NAN;
}

static double under_replicated(const struct metric_subject *subject)
{
    const struct log_view *log = subject->row;
    return log->replicas ? (double)(log->in_sync < log->replicas) : NAN;
}

static double leader_is_preferred(const struct metric_subject *subject)
{
    const struct log_view *log = subject->row;
    return log->choice ? (double)(log->choice == LEADER_PREFERRED) : NAN;
}

static const struct metric_family kafka_exporter_families[] = {
    {"kafka_brokers", "Brokers in the cluster.", SCOPE_CLUSTER, .value = broker_count},
    {"kafka_broker_info", "A broker's address, in a label.", SCOPE_BROKER, .labels = address_label},
    {"kafka_topic_partitions", "Partitions of the topic.", SCOPE_TOPIC, FIGURE(topic_view, partition_count)},
    {"kafka_topic_partition_current_offset", "The partition's end offset.", LOG(end)},
    {"kafka_topic_partition_oldest_offset", "The partition's start offset.", LOG(start)},
    {"kafka_topic_partition_leader", "The id of the partition's leader.", LOG(leader)},
    {"kafka_topic_partition_leader_is_preferred", "1 if the first replica leads.", SCOPE_LOG,
     .value = leader_is_preferred},
    {"kafka_topic_partition_replicas", "Replicas of the partition.", SCOPE_LOG, .value = replicas},
    {"kafka_topic_partition_in_sync_replica", "Replicas that are in sync.", SCOPE_LOG, .value = in_sync},
    {"kafka_topic_partition_under_replicated_partition", "1 if a replica is out of sync.", SCOPE_LOG,
     .value = under_replicated},
    {"kafka_consumergroup_current_offset", "The committed offset.", PARTITION(committed)},
    {"kafka_consumergroup_lag", "End offset minus committed offset.", PARTITION(lag)},
    {"kafka_consumergroup_current_offset_sum", "The sum of the group's commits on the topic.",
     SCOPE_GROUP_TOPIC, .value = topic_commits, .kind = "untyped"},
    {"kafka_consumergroup_lag_sum", "The sum of the group's lags on the topic.", SCOPE_GROUP_TOPIC,
     .value = topic_lag, .kind = "untyped"},
    {"kafka_consumergroup_members", "Members of the group.", SCOPE_GROUP, .value = metric_group_members},
    {0},
};

const struct metric_dialect kafka_exporter_dialect = {"cluster", "consumergroup", .cluster_implied = true,
                                                      .families = kafka_exporter_families};
