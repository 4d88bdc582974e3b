#include "source/kafka/collect/health.h"

#include "source/kafka/collect/brokers.h"
#include "source/kafka/collect/topics.h"

#include <string.h>

enum {
    MOST_BROKER_LINES = 5,
    /* Of --timeout: when a cluster that has not answered is called down. One address that is known to
     * fail gets less, for there is no other to wait for. */
    PATIENCE_PERCENT = 80,
    FAILING_ADDRESS_PERCENT = 30,
};

static const int64_t PERIOD_MS = 500;
/* A broker that has not listed its groups in this time is said to be waited for. */
static const int64_t SLOW_LISTING_MS = SECOND_MS;

static const char *plural(size_t count)
{
    return count == 1 ? "" : "s";
}

bool health_has_given_up(const struct collector *collector)
{
    if (collector->metadata.known)
        return false;
    struct client *client = link_client(collector->link);
    struct buffer cause = {0};
    const bool hopeless =
        !strchr(collector->options->bootstrap, ',') && client_diagnose(client, UNKNOWN, &cause);
    buffer_free(&cause);
    const int64_t patience_ms =
        collector->options->timeout_ms * (hopeless ? FAILING_ADDRESS_PERCENT : PATIENCE_PERCENT) / 100;
    return client_is_refused(client) || collector_now_ms(collector) - collector->opened_ms >= patience_ms;
}

/* Appends ": " and the diagnosis, if there is one. */
static bool put_diagnosis(const struct collector *collector, int32_t broker, struct buffer *line)
{
    const size_t length = line->length;
    buffer_puts(line, ": ");
    if (client_diagnose(link_client(collector->link), broker, line))
        return true;
    buffer_truncate(line, length);
    return false;
}

static enum cluster_state report_unconnected(const struct collector *collector, struct strings *lines)
{
    const bool down = health_has_given_up(collector);
    struct buffer line = {0};
    buffer_printf(&line, "%s %s", down ? "cannot connect to" : "waiting for", collector->options->bootstrap);
    if (!put_diagnosis(collector, UNKNOWN, &line) && down)
        buffer_puts(&line, ": it does not answer; `lagtop doctor` tests each step");
    vec_push(lines, buffer_take(&line));
    return down ? CLUSTER_DOWN : CLUSTER_CONNECTING;
}

/* What is wrong with a broker, for the caller to free; or NULL. */
static char *broker_error(const struct collector *collector, const struct broker *broker)
{
    struct buffer error = {0};
    if (!broker->present) {
        buffer_puts(&error, "is down: the cluster no longer lists it");
    } else if (broker->failing) {
        buffer_puts(&error, "does not answer");
        put_diagnosis(collector, broker->id, &error);
    } else if (broker->listing_error) {
        buffer_printf(&error, "cannot list its groups: %s", rd_kafka_err2str(broker->listing_error));
    } else {
        return NULL;
    }
    return buffer_take(&error);
}

static bool is_shown(const struct broker *broker)
{
    return broker->present || broker->has_replicas;
}

/* Returns whether `text` differs from `told`, which takes it over. */
static bool is_news(struct buffer *told, struct buffer *text)
{
    const bool differs = strcmp(buffer_text(told), buffer_text(text)) != 0;
    buffer_free(told);
    *told = *text;
    return differs;
}

static void tell_brokers(struct collector *collector)
{
    VEC(struct sample_broker) brokers = {0};
    struct buffer text = {0};
    vec_each(slot, &collector->brokers) {
        const struct broker *broker = *slot;
        if (!is_shown(broker))
            continue;
        const char *error = broker_error(collector, broker);
        vec_push(&brokers, (struct sample_broker){broker->id, broker->address, error});
        buffer_printf(&text, "%d %s %s\n", broker->id, broker->address, error ? error : "");
    }
    if (is_news(&collector->health.told_brokers, &text))
        collector_emit(collector,
                       (struct sample){.kind = SAMPLE_BROKERS, .brokers = {brokers.items, brokers.count}});
    vec_each(broker, &brokers)
        free((char *)broker->error);
    vec_free(&brokers);
}

static size_t count_leaderless(const struct collector *collector)
{
    size_t count = 0;
    map_each(walk, &collector->topics) {
        const struct topic *topic = walk.value;
        count += topic->announced ? topic->leaderless : 0;
    }
    return count;
}

/* A broker that has left is reported only if it took something with it that others have not taken over. */
static void report_brokers(const struct collector *collector, bool has_orphans, struct strings *lines)
{
    size_t count = 0;
    vec_each(slot, &collector->brokers) {
        const struct broker *broker = *slot;
        char *error =
            broker->present || (is_shown(broker) && has_orphans) ? broker_error(collector, broker) : NULL;
        if (error && ++count <= MOST_BROKER_LINES)
            vec_push(lines, *broker->address
                                ? mem_format("broker %d (%s) %s", broker->id, broker->address, error)
                                : mem_format("broker %d %s", broker->id, error));
        free(error);
    }
    if (count > MOST_BROKER_LINES)
        vec_push(lines, mem_format("%zu more brokers have failed", count - MOST_BROKER_LINES));
}

static size_t count_untracked(const struct collector *collector)
{
    size_t count = 0;
    vec_each(broker, &collector->brokers)
        count += (*broker)->present ? (*broker)->untracked_groups : 0;
    return count;
}

static void report_groups(const struct collector *collector, struct strings *lines)
{
    const size_t denied = collector->health.denied, unreadable = collector->health.unreadable;
    const size_t tracked = collector->workload.groups - collector->health.over_limit;
    const size_t total = collector->workload.groups + count_untracked(collector);
    if (unreadable > 0)
        vec_push(lines, mem_format("%zu group%s could not be read", unreadable, plural(unreadable)));
    if (denied > 0)
        vec_push(lines, mem_format("%zu group%s denied: grant Describe, or leave out with --exclude-groups",
                                   denied, plural(denied)));
    if (tracked < total)
        vec_push(lines, mem_format("watching %s of %s groups, which is the limit: choose with --groups, "
                                   "--exclude-groups or --topics",
                                   units_exact((int64_t)tracked).text, units_exact((int64_t)total).text));
}

/* Returns whether any broker has yet to list its groups. */
static bool report_waiting(const struct collector *collector, bool impatient, struct strings *lines)
{
    const int64_t now_ms = collector_now_ms(collector);
    vec_each(slot, &collector->brokers) {
        const struct broker *broker = *slot;
        if (!broker->present || broker->tried_listing || broker->failing)
            continue;
        if (impatient || (broker->listing && now_ms - broker->listing_ms >= SLOW_LISTING_MS)) {
            struct buffer line = {0};
            buffer_printf(&line, "waiting for the groups of broker %d (%s)", broker->id, broker->address);
            put_diagnosis(collector, broker->id, &line);
            vec_push(lines, buffer_take(&line));
            return true;
        }
    }
    return false;
}

/* Until something shows, or everything is known, an empty list of groups would be a lie. */
static bool has_nothing_to_show(const struct collector *collector)
{
    if (collector->pictured)
        return false;
    map_each(walk, &collector->groups)
        if (((struct group *)walk.value)->announced)
            return false;
    return true;
}

static enum cluster_state report_connected(const struct collector *collector, struct strings *lines)
{
    const struct topic *offsets = topics_offsets_topic(collector);
    const size_t leaderless = count_leaderless(collector), homeless = offsets ? offsets->leaderless : 0;
    const bool connecting = has_nothing_to_show(collector);
    report_brokers(collector, leaderless + homeless > 0, lines);
    if (!brokers_next_usable(collector, NULL))
        return CLUSTER_DOWN;
    if (!report_waiting(collector, connecting, lines) && connecting)
        vec_push(lines, mem_strdup("waiting for the groups' commits"));
    if (leaderless > 0)
        vec_push(lines, mem_format("%zu partition%s without a leader", leaderless, plural(leaderless)));
    if (homeless > 0)
        vec_push(lines, mem_format("groups may be missing: %s has %zu partition%s without a leader",
                                   offsets->name, homeless, plural(homeless)));
    report_groups(collector, lines);
    return connecting ? CLUSTER_CONNECTING : lines->count > 0 ? CLUSTER_PARTIAL : CLUSTER_OK;
}

void health_step(struct collector *collector)
{
    const int64_t now_ms = collector_now_ms(collector);
    if (now_ms < collector->health.next_ms)
        return;
    collector->health.next_ms = now_ms + PERIOD_MS;
    tell_brokers(collector);

    struct strings lines = {0};
    const enum cluster_state state = collector->metadata.known ? report_connected(collector, &lines)
                                                               : report_unconnected(collector, &lines);
    struct buffer text = {0};
    buffer_puts(&text, cluster_state_name(state));
    vec_each(line, &lines)
        buffer_printf(&text, "\n%s", *line);
    const struct sample_health health = {state, (const char *const *)lines.items, lines.count,
                                         count_untracked(collector)};
    if (is_news(&collector->health.told, &text))
        collector_emit(collector, (struct sample){.kind = SAMPLE_CLUSTER, .health = health});
    strings_free(&lines);
}
