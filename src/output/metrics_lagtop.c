/* The metrics under lagtop's own name. docs/serve.md lists them. */
#include "output/exposition.h"
#include "output/phrases.h"

#include <math.h>

static double known_time(int64_t time_ms)
{
    return time_ms > 0 ? (double)time_ms : NAN;
}

static double cluster_up(const struct metric_subject *subject)
{
    return cluster_is_read(subject->cluster);
}

static double cluster_read_ms(const struct metric_subject *subject)
{
    return known_time(subject->cluster->read_ms);
}

static bool cluster_state_label(struct buffer *series, const struct metric_subject *subject)
{
    return exposition_label(series, "state", cluster_state_name(subject->cluster->state));
}

static double broker_up(const struct metric_subject *subject)
{
    const struct broker_view *broker = subject->row;
    return broker->error == NULL;
}

static bool verdict_labels(struct buffer *series, enum status status, enum severity severity)
{
    exposition_label(series, "status", status_name(status));
    return exposition_label(series, "severity", severity_name(severity));
}

static bool group_status_labels(struct buffer *series, const struct metric_subject *subject)
{
    return verdict_labels(series, subject->group->status, subject->group->severity);
}

static bool troubled_partition_labels(struct buffer *series, const struct metric_subject *subject)
{
    const struct partition_view *partition = subject->partition;
    return severity_alarms(partition->severity) &&
           verdict_labels(series, partition->status, partition->severity);
}

static bool cause_label(struct buffer *series, const struct metric_subject *subject)
{
    return exposition_label(series, "cause", cause_name(subject->group->cause));
}

static bool client_lag_state_label(struct buffer *series, const struct metric_subject *subject)
{
    return exposition_label(series, "reading", client_lag_state_name(subject->group->client_lag_state));
}

static bool incident_label(struct buffer *series, const struct metric_subject *subject)
{
    const char *id = subject->group->incident.text;
    return *id && exposition_label(series, "incident", id);
}

static double severity_level(enum severity severity)
{
    static const double levels[SEVERITY_COUNT] = {
        [SEVERITY_OK] = 0, [SEVERITY_UNKNOWN] = NAN, [SEVERITY_WARN] = 1, [SEVERITY_ERROR] = 2};
    return levels[severity];
}

static double group_severity(const struct metric_subject *subject)
{
    return severity_level(subject->group->severity);
}

static double group_since_ms(const struct metric_subject *subject)
{
    return known_time(subject->group->since_ms);
}

static double group_read_ms(const struct metric_subject *subject)
{
    return known_time(subject->group->read_ms);
}

double metric_group_members(const struct metric_subject *subject)
{
    return subject->group->members_known ? (double)subject->group->member_count : NAN;
}

/* Before a cluster has been read, it is not known to have none. */
static double cluster_incidents(const struct metric_subject *subject)
{
    size_t count = subject->cluster->totals.incidents;
    return count || cluster_is_read(subject->cluster) ? (double)count : NAN;
}

static double incident_severity(const struct metric_subject *subject)
{
    const struct incident *incident = subject->row;
    return severity_level(incident->severity);
}

static double group_muted_until_ms(const struct metric_subject *subject)
{
    const struct mute *mute = mute_of_group(subject->cluster, subject->group);
    return mute ? (double)mute->until_ms : NAN;
}

static double incident_muted_until_ms(const struct metric_subject *subject)
{
    const struct mute *mute = mute_of_incident(subject->cluster, subject->row);
    return mute ? (double)mute->until_ms : NAN;
}

static bool incident_info_labels(struct buffer *series, const struct metric_subject *subject)
{
    const struct incident *incident = subject->row;
    exposition_label(series, "kind", incident_kind_name(incident->kind));
    exposition_label(series, "subject", incident->subject);
    exposition_label(series, "certainty", certainty_name(incident->certainty));
    exposition_label(series, "title", incident->title);
    return true;
}

static bool connector_labels(struct buffer *series, const struct metric_subject *subject)
{
    const struct connector *connector = subject->group->connector;
    return connector && exposition_label(series, "connector", connector->name) &&
           exposition_label(series, "state", connector->own.state);
}

static double failed_tasks(const struct metric_subject *subject)
{
    const struct connector *connector = subject->group->connector;
    double failed = connector ? 0 : NAN;
    for (size_t i = 0; connector && i < connector->task_count; i++)
        failed += connector_task_has_failed(&connector->tasks[i]);
    return failed;
}

static double transaction_since_ms(const struct metric_subject *subject)
{
    return subject->partition->transaction ? known_time(subject->partition->transaction->since_ms) : NAN;
}

static bool transaction_label(struct buffer *series, const struct metric_subject *subject)
{
    const struct partition_view *partition = subject->partition;
    return partition->status == STATUS_BLOCKED && partition->transaction &&
           exposition_label(series, "transactional_id", partition->transaction->id);
}

#define INCIDENT(member) SCOPE_INCIDENT, FIGURE(incident, member)
#define GROUP(member) SCOPE_GROUP, FIGURE(group_view, member)

static const struct metric_family families[] = {
    {"lagtop_cluster_up", "1 if the cluster can be read, wholly or in part.", SCOPE_CLUSTER,
     .value = cluster_up},
    {"lagtop_cluster_state", "The cluster's state, in a label.", SCOPE_CLUSTER,
     .labels = cluster_state_label},
    {"lagtop_cluster_errors", "How many errors stand against the cluster now.", SCOPE_CLUSTER,
     FIGURE(cluster_view, error_count)},
    {"lagtop_cluster_warnings", "How many settings match nothing in the cluster. The log names them.",
     SCOPE_CLUSTER, FIGURE(cluster_view, warning_count)},
    {"lagtop_cluster_read_timestamp_seconds", "When the cluster's newest figures were read.", SCOPE_CLUSTER,
     .value = cluster_read_ms, .from_ms = true},
    {"lagtop_cluster_untracked_groups", "Groups beyond the most that lagtop tracks.", SCOPE_CLUSTER,
     FIGURE(cluster_view, untracked_groups)},
    {"lagtop_cluster_incidents", "Open incidents.", SCOPE_CLUSTER, .value = cluster_incidents},
    {"lagtop_broker_up", "1 if the broker answers.", SCOPE_BROKER, .value = broker_up},

    {"lagtop_incident_severity", "1 warn, 2 error.", SCOPE_INCIDENT, .value = incident_severity},
    {"lagtop_incident_info", "What the incident is, in labels.", SCOPE_INCIDENT,
     .labels = incident_info_labels},
    {"lagtop_incident_since_timestamp_seconds", "When the incident began.", INCIDENT(since_ms),
     .from_ms = true},
    {"lagtop_incident_groups", "Groups that the incident has hurt.", INCIDENT(group_count)},
    {"lagtop_incident_downstream_groups", "Groups that it has left without input.",
     INCIDENT(downstream_count)},
    {"lagtop_incident_peak_lag_seconds", "The greatest time lag among its groups so far.",
     INCIDENT(peak_lag_seconds)},
    {"lagtop_incident_muted_until_timestamp_seconds", "When the incident's mute ends.", SCOPE_INCIDENT,
     .value = incident_muted_until_ms, .from_ms = true},

    {"lagtop_group_status", "The group's verdict, in labels.", SCOPE_GROUP, .labels = group_status_labels,
     .when_unread = true},
    {"lagtop_group_severity", "0 ok, 1 warn, 2 error.", SCOPE_GROUP, .value = group_severity},
    {"lagtop_group_cause", "The cause of the group's trouble, in a label.", SCOPE_GROUP,
     .labels = cause_label},
    {"lagtop_group_incident", "The incident that the group is in, or downstream of, in a label.", SCOPE_GROUP,
     .labels = incident_label, .when_unread = true},
    {"lagtop_group_since_timestamp_seconds", "When the group's trouble began.", SCOPE_GROUP,
     .value = group_since_ms, .from_ms = true},
    {"lagtop_group_read_timestamp_seconds", "When the group's figures were read.", SCOPE_GROUP,
     .value = group_read_ms, .from_ms = true, .when_unread = true},
    {"lagtop_group_muted_until_timestamp_seconds", "When the group's mute ends.", SCOPE_GROUP,
     .value = group_muted_until_ms, .from_ms = true, .when_unread = true},
    {"lagtop_group_members", "Members of the group.", SCOPE_GROUP, .value = metric_group_members},
    {"lagtop_group_lag", "The sum of the known lags of the group's partitions.", GROUP(lag)},
    {"lagtop_group_lag_complete", "0 if some partition's lag is unknown.", GROUP(lag_complete)},
    {"lagtop_group_lag_seconds", "The age of the oldest unread record.", GROUP(lag_seconds)},
    {"lagtop_group_in_rate", "Offsets produced per second.", GROUP(in_rate)},
    {"lagtop_group_out_rate", "Offsets committed per second.", GROUP(out_rate)},
    {"lagtop_group_catch_up_seconds", "Until the slowest partition has caught up.", GROUP(eta_seconds)},
    {"lagtop_group_loss_in_seconds", "Until retention reaches an unread record, or the commits expire.",
     GROUP(loss_in_seconds)},
    {"lagtop_group_lost_records", "Offsets that were deleted unread.", GROUP(lost_records)},
    {"lagtop_group_dropped_records", "Records that a share group gave up after their last delivery.",
     GROUP(dropped_records)},
    {"lagtop_group_redelivery_rate", "Records per second that a share group must deliver again.",
     GROUP(redelivery_rate)},
    {"lagtop_group_connector", "A sink's connector and its state, in labels.", SCOPE_GROUP,
     .labels = connector_labels},
    {"lagtop_group_failed_tasks", "Tasks of a sink's connector that have failed.", SCOPE_GROUP,
     .value = failed_tasks},
    {"lagtop_group_uncommitted", "Offsets retained on partitions that have no commit.", GROUP(uncommitted)},
    {"lagtop_group_read_lag", "The lag that the group's consumers report.", GROUP(read_lag)},
    {"lagtop_group_read_lag_max", "The largest records-lag-max among them.", GROUP(read_lag_max)},
    {"lagtop_group_reading", "What the read lag says beside the committed lag, in a label.", SCOPE_GROUP,
     .labels = client_lag_state_label},

    {"lagtop_partition_status", "The verdict of a partition in trouble, in labels.", SCOPE_PARTITION,
     .labels = troubled_partition_labels},
    {"lagtop_partition_transaction_since_timestamp_seconds",
     "When the transaction that blocks a partition began.", SCOPE_PARTITION, .labels = transaction_label,
     .value = transaction_since_ms, .from_ms = true},
    {"lagtop_partition_read_lag", "The lag that the partition's consumer reports.", SCOPE_PARTITION,
     FIGURE(partition_view, read_lag)},
    {0},
};

const struct metric_dialect lagtop_dialect = {"cluster", "group", .families = families};

static double probe_up(const struct metric_subject *subject)
{
    return subject->cluster->probe->error[0] == '\0';
}

/* `at` gives the scope and the figure. */
// clang-format off
#define LATENCIES(name, help, at, latency)                                                                   \
    {name "_p50_seconds", help ": the median.", at(latency.p50_ms), .from_ms = true},                        \
    {name "_p99_seconds", help ": the 99th percentile.", at(latency.p99_ms), .from_ms = true},               \
    {name "_max_seconds", help ": the longest.", at(latency.max_ms), .from_ms = true}

#define PROBE_FIGURES(prefix, at)                                                                            \
    {prefix "produced_total", "Probe records acknowledged.", at(produced), .kind = "counter"},               \
    {prefix "consumed_total", "Probe records read back.", at(consumed), .kind = "counter"},                  \
    {prefix "lost_total", "Probe records acknowledged but never read.", at(lost), .kind = "counter"},        \
    {prefix "duplicated_total", "Probe records read twice.", at(duplicated), .kind = "counter"},             \
    {prefix "late_total", "Probe records read back late.", at(late), .kind = "counter"},                     \
    {prefix "failed_total", "Probe records not acknowledged in time.", at(failed), .kind = "counter"},       \
    {prefix "pending", "Probe records neither read back nor given up.", at(pending)},                        \
    {prefix "produce_availability", "The share of recent writes that succeeded.", at(produce_availability)}, \
    {prefix "consume_availability", "The share of recent records read in time.", at(consume_availability)},  \
    LATENCIES(prefix "ack", "From sending to acknowledgement", at, ack),                                     \
    LATENCIES(prefix "round_trip", "From sending to reading back", at, round_trip)
// clang-format on

#define REPORT(member) SCOPE_PROBE, FIGURE(probe_report, member)
#define OVERALL(member) REPORT(overall.member)
#define BROKER(member) SCOPE_PROBE_BROKER, FIGURE(probe_broker, member)
#define PER_BROKER(member) BROKER(figures.member)

static const struct metric_family probe_families[] = {
    {"lagtop_probe_up", "1 if the probe is running.", SCOPE_PROBE, .value = probe_up},
    PROBE_FIGURES("lagtop_probe_", OVERALL),
    {"lagtop_probe_commits_total", "The probe's commits.", REPORT(commits), .kind = "counter"},
    {"lagtop_probe_commits_failed_total", "The probe's commits that failed.", REPORT(commits_failed),
     .kind = "counter"},
    LATENCIES("lagtop_probe_commit", "The time that a commit takes", REPORT, commit),
    {"lagtop_probe_broker_partitions", "Partitions of the probe's topic that it leads.", BROKER(partitions)},
    {"lagtop_probe_broker_sick", "1 if the broker is failing or very slow.", BROKER(sick)},
    PROBE_FIGURES("lagtop_probe_broker_", PER_BROKER),
    {0},
};

const struct metric_dialect probe_dialect = {"cluster", .families = probe_families};
