#include "output/json.h"

#include "core/story.h"
#include "output/output.h"
#include "output/ranking.h"

static void write_member(struct buffer *out, const char *name, const struct member_view *member)
{
    if (!member) {
        write_null(out, name);
        return;
    }
    write_open(out, name, '{');
    write_text(out, "id", member->id);
    write_text(out, "client_id", member->client_id);
    write_text(out, "host", member->host);
    write_close(out, '}');
}

static void write_partition(struct buffer *out, const struct partition_view *partition)
{
    struct fields fields = fields_of_partition(partition);
    write_open(out, NULL, '{');
    write_fields(out, &fields);
    write_member(out, "owner", partition->owner);
    if (!partition->owner)
        write_member(out, "last_owner", partition->last_owner);
    write_close(out, '}');
}

static void write_worst(struct buffer *out, const struct partition_view *worst)
{
    if (!worst) {
        write_null(out, "worst");
        return;
    }
    write_open(out, "worst", '{');
    write_text(out, "topic", worst->topic);
    write_count(out, "partition", worst->partition);
    write_close(out, '}');
}

static void write_story(struct buffer *out, const struct group_view *group, int64_t now_ms)
{
    static const struct {
        const char *name;
        void (*tell)(struct buffer *out, const struct story *story);
    } parts[] = {
        {"evidence", story_evidence},
        {"outlook", story_outlook},
        {"advice", story_advice},
        {"reading_note", story_reading},
    };
    struct story story = {group, now_ms, .utc = true};
    bool has_story = group->severity != SEVERITY_OK || group->reading > READING_AGREES;
    struct buffer sentences = {0};
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        if (has_story)
            parts[i].tell(&sentences, &story);
        write_text(out, parts[i].name, sentences.length ? sentences.data : NULL);
        buffer_free(&sentences);
    }
}

static void write_history(struct buffer *out, const struct group_view *group)
{
    write_open(out, "history", '[');
    for (size_t i = 0; i < group->history_count; i++) {
        write_open(out, NULL, '[');
        write_count(out, NULL, group->history[i].time_ms);
        write_count(out, NULL, group->history[i].lag);
        write_close(out, ']');
    }
    write_close(out, ']');
}

void write_group(struct buffer *out, const char *name, const struct group_view *group, int64_t now_ms,
                 enum group_detail detail)
{
    struct fields fields = fields_of_group(group);
    write_open(out, name, '{');
    write_fields(out, &fields);
    write_worst(out, group->worst);
    write_story(out, group, now_ms);
    if (detail == DETAIL_WHOLE && group->history)
        write_history(out, group);
    write_open(out, "partitions", '[');
    for (size_t i = 0; i < group->partition_count; i++)
        if (detail == DETAIL_WHOLE || group->partitions[i].severity != SEVERITY_OK)
            write_partition(out, &group->partitions[i]);
    write_close(out, ']');
    write_close(out, '}');
}

static void write_latency(struct buffer *out, const char *name, const struct latency *latency)
{
    write_open(out, name, '{');
    write_field(out, field_real("p50", latency->p50_ms));
    write_field(out, field_real("p99", latency->p99_ms));
    write_field(out, field_real("max", latency->max_ms));
    write_close(out, '}');
}

static void write_probe_figures(struct buffer *out, const struct probe_figures *figures)
{
    write_count(out, "produced", figures->produced);
    write_count(out, "consumed", figures->consumed);
    write_count(out, "lost", figures->lost);
    write_count(out, "duplicated", figures->duplicated);
    write_count(out, "late", figures->late);
    write_count(out, "failed", figures->failed);
    write_count(out, "pending", figures->pending);
    write_field(out, field_real("produce_availability", figures->produce_availability));
    write_field(out, field_real("consume_availability", figures->consume_availability));
    write_latency(out, "latency_ms", &figures->round_trip);
    write_latency(out, "ack_latency_ms", &figures->ack);
}

void write_probe(struct buffer *out, const struct probe_report *probe)
{
    write_text(out, "topic", probe->topic);
    write_probe_figures(out, &probe->overall);
    write_count(out, "commits", probe->commits);
    write_count(out, "commits_failed", probe->commits_failed);
    write_latency(out, "commit_latency_ms", &probe->commit);
    write_count(out, "window_ms", probe->window_ms);
    write_text(out, "error", probe->error[0] ? probe->error : NULL);
    write_open(out, "brokers", '[');
    for (size_t i = 0; i < probe->broker_count; i++) {
        const struct probe_broker *broker = &probe->brokers[i];
        write_open(out, NULL, '{');
        write_count(out, "id", broker->id);
        write_count(out, "partitions", broker->partitions);
        write_field(out, field_flag("sick", broker->sick));
        write_probe_figures(out, &broker->figures);
        write_close(out, '}');
    }
    write_close(out, ']');
}

static void write_totals(struct buffer *out, const struct totals *totals)
{
    write_open(out, "totals", '{');
    write_count(out, "groups", (int64_t)totals->groups);
    write_count(out, "partitions", (int64_t)totals->partitions);
    for (enum severity severity = 0; severity < SEVERITY_COUNT; severity++)
        write_count(out, severity_name(severity), (int64_t)totals->by_severity[severity]);
    write_count(out, "inactive", (int64_t)totals->inactive);
    write_count(out, "lag", totals->lag);
    write_field(out, field_flag("lag_complete", totals->lag_complete));
    write_field(out, field_real("lag_seconds", totals->lag_seconds));
    write_text(out, "lag_seconds_kind", precision_name(totals->precision));
    write_field(out, field_real("in_rate", totals->in_rate));
    write_field(out, field_real("out_rate", totals->out_rate));
    write_close(out, '}');
}

static void write_events(struct buffer *out, const struct cluster_view *cluster)
{
    write_open(out, "events", '[');
    for (size_t i = 0; i < cluster->event_count; i++) {
        const struct event *event = cluster->events[i];
        write_open(out, NULL, '{');
        write_count(out, "time_ms", event->time_ms);
        write_text(out, "kind", event_kind_name(event->kind));
        write_text(out, "severity", severity_name(event->severity));
        write_text(out, "group", event->group);
        write_text(out, "topic", event->topic);
        write_count(out, "partition", event->partition);
        write_text(out, "text", event->text);
        write_close(out, '}');
    }
    write_close(out, ']');
}

static void write_brokers(struct buffer *out, const struct cluster_view *cluster)
{
    write_open(out, "brokers", '[');
    for (size_t i = 0; i < cluster->broker_count; i++) {
        write_open(out, NULL, '{');
        write_count(out, "id", cluster->brokers[i].id);
        write_text(out, "address", cluster->brokers[i].address);
        write_text(out, "error", cluster->brokers[i].error);
        write_close(out, '}');
    }
    write_close(out, ']');
}

static void write_groups(struct buffer *out, const struct cluster_view *cluster, int64_t now_ms)
{
    struct ranking ranking = ranking_of_cluster(cluster);
    write_open(out, "groups", '[');
    vec_each(entry, &ranking)
        write_group(out, NULL, entry->group, now_ms, DETAIL_WHOLE);
    write_close(out, ']');
    vec_free(&ranking);
}

static void write_cluster(struct buffer *out, const struct cluster_view *cluster, int64_t now_ms)
{
    write_open(out, NULL, '{');
    write_text(out, "name", cluster->name);
    write_text(out, "state", cluster_state_name(cluster->state));
    write_open(out, "errors", '[');
    for (size_t i = 0; i < cluster->error_count; i++)
        write_text(out, NULL, cluster->errors[i]);
    write_close(out, ']');
    write_field(out, field_time("read_ms", cluster->read_ms));
    write_totals(out, &cluster->totals);
    write_count(out, "untracked_groups", (int64_t)cluster->untracked_groups);
    write_text(out, "hindsight_note", cluster->hindsight_note);
    write_brokers(out, cluster);
    if (cluster->probe) {
        write_open(out, "probe", '{');
        write_probe(out, cluster->probe);
        write_close(out, '}');
    } else {
        write_null(out, "probe");
    }
    write_groups(out, cluster, now_ms);
    write_events(out, cluster);
    write_close(out, '}');
}

void output_json(struct buffer *out, const struct snapshot *snapshot)
{
    buffer_putc(out, '{');
    write_count(out, "schema", SCHEMA_VERSION);
    write_field(out, field_time("time_ms", snapshot->time_ms));
    write_text(out, "notice", snapshot->notice);
    write_open(out, "clusters", '[');
    for (size_t i = 0; i < snapshot->cluster_count; i++)
        write_cluster(out, snapshot->clusters[i], snapshot->time_ms);
    buffer_puts(out, "]}\n");
}
