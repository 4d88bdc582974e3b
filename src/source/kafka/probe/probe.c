#include "source/kafka/probe/probe.h"

#include "source/kafka/probe/canary.h"

#include <string.h>

enum {
    REPORT_EVERY_MS = 1000
};

struct probe {
    struct source source;
    const struct source_host *host;
    const char *cluster;
    struct canary *canary;
    uv_timer_t timer;
    struct probe_report report;
    struct probe_troubles troubles;
};

static bool was_unprobed(const struct probe_report *report, int32_t id)
{
    for (size_t i = 0; i < report->broker_count; i++)
        if (report->brokers[i].id == id)
            return !report->brokers[i].partitions;
    return false;
}

static void log_trouble(const struct probe *probe, const char *prefix, const struct error *now,
                        const struct error *before)
{
    if (now->text[0] && strcmp(now->text, before->text) != 0)
        log_add(probe->host->log, LEVEL_WARNING, "%s: %s%s", probe->cluster, prefix, now->text);
}

static void log_news(const struct probe *probe, const struct probe_report *report,
                     const struct probe_troubles *troubles)
{
    log_trouble(probe, "", &troubles->fatal, &probe->troubles.fatal);
    log_trouble(probe, "a record of the probe failed: ", &troubles->send, &probe->troubles.send);
    log_trouble(probe, "a commit of the probe failed: ", &troubles->commit, &probe->troubles.commit);
    for (size_t i = 0; i < report->broker_count; i++) {
        const struct probe_broker *broker = &report->brokers[i];
        if (!broker->partitions && !was_unprobed(&probe->report, broker->id))
            log_add(probe->host->log, LEVEL_WARNING,
                    "%s: broker %d leads no partition of %s, so it is not probed", probe->cluster, broker->id,
                    report->topic);
    }
}

static void on_timer(uv_timer_t *timer)
{
    struct probe *probe = timer->data;
    struct probe_report report = {0};
    struct probe_troubles troubles;
    enum probe_state state = books_report(canary_books(probe->canary), SPAN_LAST_MINUTE, &report, &troubles);
    if (state == PROBE_STARTING && !report.error[0])
        return;
    log_news(probe, &report, &troubles);
    probe->report = report;
    probe->troubles = troubles;
    source_emit(probe->host, &(struct sample){.kind = SAMPLE_PROBE,
                                              .time_ms = clock_now_ms(&probe->host->clock),
                                              .cluster = probe->cluster,
                                              .probe = &probe->report});
}

static void on_closed(uv_handle_t *timer)
{
    free(timer->data);
}

static void close_probe(struct source *source)
{
    struct probe *probe = (struct probe *)source;
    canary_close(probe->canary);
    uv_close((uv_handle_t *)&probe->timer, on_closed);
}

struct source *probe_open(const struct source_host *host, const struct cluster_options *cluster,
                          struct error *error)
{
    static const struct source_ops ops = {.close = close_probe};
    struct canary_plan plan = {.topic = cluster->probe.topic, .persists = true};
    struct canary *canary = canary_open(cluster, &plan, host->log, error);
    if (!canary)
        return NULL;
    struct probe *probe = mem_alloc(sizeof *probe);
    probe->source = (struct source){.ops = &ops, .progress = SOURCE_SETTLED};
    probe->host = host;
    probe->cluster = cluster->name;
    probe->canary = canary;
    uv_timer_init(host->loop, &probe->timer);
    probe->timer.data = probe;
    uv_timer_start(&probe->timer, on_timer, REPORT_EVERY_MS, REPORT_EVERY_MS);
    return &probe->source;
}
