#include "output/json.h"

#include "base/text.h"
#include "base/units.h"
#include "core/explain.h"
#include "core/what_if.h"
#include "output/incident_names.h"
#include "output/output.h"
#include "output/phrases.h"
#include "output/ranking.h"

enum {
    MOST_NOTIFIED_TASKS = 5
};

static void write_member(struct buffer *out, const char *name, const struct member_view *member)
{
    if (!member) {
        json_stream_null(out, name);
        return;
    }
    json_stream_open(out, name, '{');
    json_stream_text(out, "id", member->id);
    json_stream_text(out, "client_id", member->client_id);
    json_stream_text(out, "host", member->host);
    json_stream_close(out, '}');
}

static void write_transaction(struct buffer *out, const struct transaction *transaction)
{
    if (!transaction) {
        json_stream_null(out, "transaction");
        return;
    }
    json_stream_open(out, "transaction", '{');
    json_stream_text(out, "id", transaction->id);
    json_stream_count(out, "producer_id", transaction->producer_id);
    json_stream_count(out, "since_ms", transaction->since_ms);
    json_stream_count(out, "timeout_ms", transaction->timeout_ms);
    json_stream_close(out, '}');
}

static void write_connector_state(struct buffer *out, const struct connector_task *task)
{
    json_stream_text(out, "state", task->state);
    json_stream_text(out, "worker", task->worker);
    json_stream_text(out, "trace", task->trace);
}

/* A notification has only the first few tasks that do not run, since each may have a trace. */
static void write_connector(struct buffer *out, const struct connector *connector, enum group_detail detail)
{
    if (!connector) {
        json_stream_null(out, "connector");
        return;
    }
    json_stream_open(out, "connector", '{');
    json_stream_text(out, "name", connector->name);
    write_connector_state(out, &connector->own);
    json_stream_open(out, "tasks", '[');
    for (size_t i = 0, left = MOST_NOTIFIED_TASKS; i < connector->task_count && left; i++) {
        if (detail != DETAIL_WHOLE && text_equal(connector->tasks[i].state, "RUNNING"))
            continue;
        left -= detail != DETAIL_WHOLE;
        json_stream_open(out, NULL, '{');
        json_stream_count(out, "id", connector->tasks[i].id);
        write_connector_state(out, &connector->tasks[i]);
        json_stream_close(out, '}');
    }
    json_stream_close(out, ']');
    json_stream_close(out, '}');
}

static void write_partition(struct buffer *out, const struct partition_view *partition)
{
    struct fields fields = fields_of_partition(partition);
    json_stream_open(out, NULL, '{');
    fields_write_json(out, &fields);
    write_member(out, "owner", partition->owner);
    if (!partition->owner)
        write_member(out, "last_owner", partition->last_owner);
    write_transaction(out, partition->transaction);
    json_stream_close(out, '}');
}

static void write_worst(struct buffer *out, const struct partition_view *worst)
{
    if (!worst) {
        json_stream_null(out, "worst");
        return;
    }
    json_stream_open(out, "worst", '{');
    json_stream_text(out, "topic", worst->topic);
    json_stream_count(out, "partition", worst->partition);
    json_stream_close(out, '}');
}

static void write_explanation(struct buffer *out, const struct group_view *group, int64_t now_ms)
{
    static const struct {
        const char *name;
        void (*describe)(struct buffer *out, const struct explanation *explanation);
    } parts[] = {
        {"evidence", explain_evidence},
        {"outlook", explain_outlook},
        {"advice", explain_advice},
        {"reading_note", explain_client_lag},
    };
    struct explanation explanation = {group, now_ms, .utc = true};
    bool has_explanation = group->severity != SEVERITY_OK || group->client_lag_state > CLIENT_LAG_AGREES;
    struct buffer sentences = {0};
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        if (has_explanation)
            parts[i].describe(&sentences, &explanation);
        json_stream_text(out, parts[i].name, sentences.length ? sentences.data : NULL);
        buffer_free(&sentences);
    }
}

static void write_history(struct buffer *out, const struct group_view *group)
{
    json_stream_open(out, "history", '[');
    for (size_t i = 0; i < group->history_count; i++) {
        json_stream_open(out, NULL, '[');
        json_stream_count(out, NULL, group->history[i].time_ms);
        json_stream_count(out, NULL, group->history[i].lag);
        json_stream_close(out, ']');
    }
    json_stream_close(out, ']');
}

static void write_usual(struct buffer *out, const struct usual *usual)
{
    json_stream_open(out, "usual", '{');
    field_write_json(out, field_real("in_rate_yesterday", usual->days[YESTERDAY].in_rate));
    field_write_json(out, field_real("in_rate_last_week", usual->days[LAST_WEEK].in_rate));
    json_stream_count(out, "lag_yesterday", round_offset(fmax(usual->days[YESTERDAY].lag, UNKNOWN)));
    json_stream_count(out, "lag_last_week", round_offset(fmax(usual->days[LAST_WEEK].lag, UNKNOWN)));
    json_stream_close(out, '}');
}

static void write_mute(struct buffer *out, const char *name, const struct mute *mute)
{
    if (!mute) {
        json_stream_null(out, name);
        return;
    }
    json_stream_open(out, name, '{');
    json_stream_text(out, "group", mute->group);
    json_stream_text(out, "incident", mute->group ? NULL : mute->incident.text);
    json_stream_text(out, "reason", mute->reason);
    json_stream_count(out, "since_ms", mute->since_ms);
    json_stream_count(out, "until_ms", mute->until_ms);
    json_stream_close(out, '}');
}

static void write_group_fields(struct buffer *out, const struct group_view *group, int64_t now_ms,
                               enum group_detail detail)
{
    struct fields fields = fields_of_group(group);
    fields_write_json(out, &fields);
    write_worst(out, group->worst);
    write_explanation(out, group, now_ms);
    write_usual(out, &group->usual);
    write_connector(out, group->connector, detail);
    if (detail == DETAIL_WHOLE && group->history)
        write_history(out, group);
    json_stream_open(out, "partitions", '[');
    for (size_t i = 0; i < group->partition_count; i++)
        if (detail == DETAIL_WHOLE || group->partitions[i].severity != SEVERITY_OK)
            write_partition(out, &group->partitions[i]);
    json_stream_close(out, ']');
}

void output_json_group(struct buffer *out, const char *name, const struct group_view *group, int64_t now_ms,
                       enum group_detail detail)
{
    json_stream_open(out, name, '{');
    write_group_fields(out, group, now_ms, detail);
    json_stream_close(out, '}');
}

static void write_texts(struct buffer *out, const char *name, const char *const *texts, size_t count)
{
    json_stream_open(out, name, '[');
    for (size_t i = 0; i < count; i++)
        json_stream_text(out, NULL, texts[i]);
    json_stream_close(out, ']');
}

static void write_incident_figures(struct buffer *out, const struct incident *incident)
{
    struct fields fields = fields_of_incident(incident);
    struct buffer evidence = {0}, advice = {0};
    incident_put_evidence(&evidence, incident, true);
    incident_put_advice(&advice, incident, true);
    fields_write_json(out, &fields);
    json_stream_text(out, "evidence", buffer_text(&evidence));
    json_stream_text(out, "advice", buffer_text(&advice));
    buffer_free(&evidence);
    buffer_free(&advice);
}

void output_json_incident_fields(struct buffer *out, const struct incident *incident)
{
    write_incident_figures(out, incident);
    json_stream_open(out, "groups", '[');
    for (size_t i = 0; i < incident->group_count; i++)
        json_stream_text(out, NULL, incident->groups[i].name);
    json_stream_close(out, ']');
    json_stream_open(out, "downstream", '[');
    for (size_t i = 0; i < incident->downstream_count; i++)
        json_stream_text(out, NULL, incident->downstream[i].name);
    json_stream_close(out, ']');
}

void output_json_incident_brief(struct buffer *out, const char *name, const struct incident *incident)
{
    static const char *const lists[] = {[NAMES_GROUPS] = "groups",
                                        [NAMES_DOWNSTREAM] = "downstream",
                                        [NAMES_TEAMS] = "teams",
                                        [NAMES_RUNBOOKS] = "runbooks"};
    json_stream_open(out, name, '{');
    write_incident_figures(out, incident);
    json_stream_count(out, "group_count", (int64_t)incident->group_count);
    json_stream_count(out, "downstream_count", (int64_t)incident->downstream_count);
    for (enum name_list list = 0; list < COUNT_OF(lists); list++) {
        struct incident_names names = incident_names(incident, list);
        write_texts(out, lists[list], names.first, names.count);
    }
    json_stream_close(out, '}');
}

void output_json_incident_list(struct buffer *out, const struct snapshot *snapshot,
                               const struct incident_ranking *ranking)
{
    buffer_putc(out, '{');
    json_stream_count(out, "schema", SCHEMA_VERSION);
    field_write_json(out, field_time("time_ms", snapshot->time_ms));
    json_stream_open(out, "unread_clusters", '[');
    for (size_t i = 0; i < snapshot->cluster_count; i++)
        if (!cluster_is_read(snapshot->clusters[i]))
            json_stream_text(out, NULL, snapshot->clusters[i]->name);
    json_stream_close(out, ']');
    json_stream_open(out, "incidents", '[');
    vec_each(entry, ranking) {
        json_stream_open(out, NULL, '{');
        json_stream_text(out, "cluster", entry->cluster->name);
        output_json_incident_fields(out, entry->incident);
        write_mute(out, "mute", mute_of_incident(entry->cluster, entry->incident));
        json_stream_close(out, '}');
    }
    buffer_puts(out, "]}\n");
}

/* "incidents": the open ones, and those that ended in the last hour. */
static void write_recent_incidents(struct buffer *out, const struct cluster_view *cluster, int64_t now_ms)
{
    json_stream_open(out, "incidents", '[');
    for (size_t i = 0; i < cluster->incident_count; i++) {
        const struct incident *incident = cluster->incidents[i];
        if (incident->until_ms && now_ms - incident->until_ms > HOUR_MS)
            break;
        json_stream_open(out, NULL, '{');
        output_json_incident_fields(out, incident);
        write_mute(out, "mute", mute_of_incident(cluster, incident));
        json_stream_close(out, '}');
    }
    json_stream_close(out, ']');
}

static void write_mutes(struct buffer *out, const struct cluster_view *cluster)
{
    json_stream_open(out, "mutes", '[');
    for (size_t i = 0; i < cluster->mute_count; i++)
        write_mute(out, NULL, cluster->mutes[i]);
    json_stream_close(out, ']');
}

static void write_links(struct buffer *out, const struct cluster_view *cluster)
{
    json_stream_open(out, "links", '[');
    for (size_t i = 0; i < cluster->link_count; i++) {
        json_stream_open(out, NULL, '{');
        json_stream_text(out, "group", cluster->links[i].group);
        json_stream_text(out, "writes", cluster->links[i].topic);
        json_stream_text(out, "kind", link_kind_name(cluster->links[i].kind));
        json_stream_close(out, '}');
    }
    json_stream_close(out, ']');
}

static void write_latency(struct buffer *out, const char *name, const struct latency *latency)
{
    json_stream_open(out, name, '{');
    field_write_json(out, field_real("p50", latency->p50_ms));
    field_write_json(out, field_real("p99", latency->p99_ms));
    field_write_json(out, field_real("max", latency->max_ms));
    json_stream_close(out, '}');
}

static void write_probe_figures(struct buffer *out, const struct probe_figures *figures)
{
    json_stream_count(out, "produced", figures->produced);
    json_stream_count(out, "consumed", figures->consumed);
    json_stream_count(out, "lost", figures->lost);
    json_stream_count(out, "duplicated", figures->duplicated);
    json_stream_count(out, "late", figures->late);
    json_stream_count(out, "failed", figures->failed);
    json_stream_count(out, "pending", figures->pending);
    field_write_json(out, field_real("produce_availability", figures->produce_availability));
    field_write_json(out, field_real("consume_availability", figures->consume_availability));
    write_latency(out, "latency_ms", &figures->round_trip);
    write_latency(out, "ack_latency_ms", &figures->ack);
}

void output_json_probe(struct buffer *out, const struct probe_report *probe)
{
    json_stream_text(out, "topic", probe->topic);
    write_probe_figures(out, &probe->overall);
    json_stream_count(out, "commits", probe->commits);
    json_stream_count(out, "commits_failed", probe->commits_failed);
    write_latency(out, "commit_latency_ms", &probe->commit);
    json_stream_count(out, "window_ms", probe->window_ms);
    json_stream_text(out, "error", probe->error[0] ? probe->error : NULL);
    json_stream_open(out, "brokers", '[');
    for (size_t i = 0; i < probe->broker_count; i++) {
        const struct probe_broker *broker = &probe->brokers[i];
        json_stream_open(out, NULL, '{');
        json_stream_count(out, "id", broker->id);
        json_stream_count(out, "partitions", broker->partitions);
        field_write_json(out, field_flag("sick", broker->sick));
        write_probe_figures(out, &broker->figures);
        json_stream_close(out, '}');
    }
    json_stream_close(out, ']');
}

static void write_totals(struct buffer *out, const struct totals *totals)
{
    json_stream_open(out, "totals", '{');
    json_stream_count(out, "groups", (int64_t)totals->groups);
    json_stream_count(out, "partitions", (int64_t)totals->partitions);
    for (enum severity severity = 0; severity < SEVERITY_COUNT; severity++)
        json_stream_count(out, severity_name(severity), (int64_t)totals->by_severity[severity]);
    json_stream_count(out, "inactive", (int64_t)totals->inactive);
    json_stream_count(out, "lag", totals->lag);
    field_write_json(out, field_flag("lag_complete", totals->lag_complete));
    field_write_json(out, field_real("lag_seconds", totals->lag_seconds));
    json_stream_text(out, "lag_seconds_kind", precision_name(totals->precision));
    field_write_json(out, field_real("in_rate", totals->in_rate));
    field_write_json(out, field_real("out_rate", totals->out_rate));
    json_stream_close(out, '}');
}

static void write_events(struct buffer *out, const struct cluster_view *cluster)
{
    json_stream_open(out, "events", '[');
    for (size_t i = 0; i < cluster->event_count; i++) {
        const struct event *event = cluster->events[i];
        json_stream_open(out, NULL, '{');
        json_stream_count(out, "time_ms", event->time_ms);
        json_stream_text(out, "kind", event_kind_name(event->kind));
        json_stream_text(out, "severity", severity_name(event->severity));
        json_stream_text(out, "group", event->group);
        json_stream_text(out, "topic", event->topic);
        json_stream_count(out, "partition", event->partition);
        json_stream_text(out, "text", event->text);
        json_stream_close(out, '}');
    }
    json_stream_close(out, ']');
}

static void write_brokers(struct buffer *out, const struct cluster_view *cluster)
{
    json_stream_open(out, "brokers", '[');
    for (size_t i = 0; i < cluster->broker_count; i++) {
        json_stream_open(out, NULL, '{');
        json_stream_count(out, "id", cluster->brokers[i].id);
        json_stream_text(out, "address", cluster->brokers[i].address);
        json_stream_text(out, "error", cluster->brokers[i].error);
        field_write_json(out, field_time("down_since_ms", outage_lasts(&cluster->brokers[i].outage)
                                                              ? cluster->brokers[i].outage.since_ms
                                                              : 0));
        json_stream_close(out, '}');
    }
    json_stream_close(out, ']');
}

static void write_what_if(struct buffer *out, const struct group_view *group, size_t members)
{
    struct what_if answer = what_if_members(group, members);
    json_stream_open(out, "what_if", '{');
    json_stream_count(out, "members", (int64_t)answer.members);
    json_stream_count(out, "idle_members", answer.useful_members ? (int64_t)answer.idle_members : UNKNOWN);
    field_write_json(out, field_real("eta_seconds", answer.eta_seconds));
    json_stream_text(out, "outcome", what_if_outcome_name(answer.outcome));
    json_stream_close(out, '}');
}

static void write_groups(struct buffer *out, const struct cluster_view *cluster, int64_t now_ms,
                         size_t what_if_count)
{
    struct ranking ranking = ranking_of_cluster(cluster);
    json_stream_open(out, "groups", '[');
    vec_each(entry, &ranking) {
        json_stream_open(out, NULL, '{');
        write_group_fields(out, entry->group, now_ms, DETAIL_WHOLE);
        write_mute(out, "mute", mute_of_group(cluster, entry->group));
        if (what_if_count)
            write_what_if(out, entry->group, what_if_count);
        json_stream_close(out, '}');
    }
    json_stream_close(out, ']');
    vec_free(&ranking);
}

static void write_cluster(struct buffer *out, const struct cluster_view *cluster, int64_t now_ms,
                          size_t what_if_count)
{
    json_stream_open(out, NULL, '{');
    json_stream_text(out, "name", cluster->name);
    json_stream_text(out, "state", cluster_state_name(cluster->state));
    write_texts(out, "errors", cluster->errors, cluster->error_count);
    write_texts(out, "warnings", cluster->warnings, cluster->warning_count);
    field_write_json(out, field_time("read_ms", cluster->read_ms));
    write_totals(out, &cluster->totals);
    json_stream_count(out, "untracked_groups", (int64_t)cluster->untracked_groups);
    json_stream_text(out, "hindsight_note", cluster->hindsight_note);
    write_brokers(out, cluster);
    if (cluster->probe) {
        json_stream_open(out, "probe", '{');
        output_json_probe(out, cluster->probe);
        json_stream_close(out, '}');
    } else {
        json_stream_null(out, "probe");
    }
    write_recent_incidents(out, cluster, now_ms);
    write_mutes(out, cluster);
    write_links(out, cluster);
    write_groups(out, cluster, now_ms, what_if_count);
    write_events(out, cluster);
    json_stream_close(out, '}');
}

void output_json_what_if(struct buffer *out, const struct snapshot *snapshot, size_t members)
{
    buffer_putc(out, '{');
    json_stream_count(out, "schema", SCHEMA_VERSION);
    field_write_json(out, field_time("time_ms", snapshot->time_ms));
    json_stream_text(out, "notice", snapshot->notice);
    json_stream_open(out, "clusters", '[');
    for (size_t i = 0; i < snapshot->cluster_count; i++)
        write_cluster(out, snapshot->clusters[i], snapshot->time_ms, members);
    buffer_puts(out, "]}\n");
}

void output_json(struct buffer *out, const struct snapshot *snapshot)
{
    output_json_what_if(out, snapshot, 0);
}
