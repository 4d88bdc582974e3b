#include "serve/notify/notice.h"

#include "base/shared.h"
#include "base/text.h"
#include "base/units.h"
#include "output/output.h"

#include <inttypes.h>
#include <math.h>
#include <openssl/sha.h>
#include <stdio.h>

enum {
    HEADLINE_CELLS = 250,
    DIGEST_LINES = 500
};

static void finish_notice(void *block)
{
    const struct notice *notice = block;
    shared_release(notice->cluster);
    shared_release(notice->text);
    shared_release(notice->group);
}

const struct notice *notice_new(const struct notice *draft)
{
    struct notice *notice = shared_new(sizeof *notice, finish_notice);
    *notice = *draft;
    notice->cluster = shared_text(draft->cluster);
    notice->text = shared_text(draft->text);
    shared_retain(draft->group);
    return notice;
}

const struct notice *notice_example(enum notice_event event, const char *cluster, int64_t time_ms)
{
    struct group_view *group = shared_new(sizeof *group, NULL);
    *group = (struct group_view){.name = "lagtop-test", .why = "a test notification"};
    group->status = event == NOTICE_CLOSE ? STATUS_OK : STATUS_UNKNOWN;
    group->severity = event == NOTICE_CLOSE ? SEVERITY_OK : SEVERITY_WARN;
    group->lag = group->live_lag = group->lost_records = group->uncommitted = UNKNOWN;
    group->read_lag = group->read_lag_max = UNKNOWN;
    group->lag_seconds = group->in_rate = group->out_rate = group->eta_seconds = NAN;
    group->loss_in_seconds = group->lag_skew = group->input_skew = NAN;
    const struct notice *notice = notice_new(&(struct notice){
        event, incident_id_of(cluster, group->name, time_ms), time_ms, group->severity, cluster,
        event == NOTICE_CLOSE ? "TEST lagtop-test: the test is over" : "TEST lagtop-test: notifications work",
        group});
    shared_release(group);
    return notice;
}

/* Derived, not drawn, so that every notifier that opens an incident at one tick calls it the same. */
struct incident_id incident_id_of(const char *cluster, const char *group, int64_t opened_ms)
{
    struct buffer key = {0};
    buffer_printf(&key, "%" PRId64 "%c%s%c%s", opened_ms, '\0', cluster, '\0', group ? group : "");
    unsigned char digest[SHA256_DIGEST_LENGTH];
    SHA256((const unsigned char *)key.data, key.length, digest);
    buffer_free(&key);
    struct incident_id id;
    for (size_t i = 0; i < sizeof id.text / 2; i++)
        (void)snprintf(id.text + 2 * i, 3, "%02x", digest[i]);
    return id;
}

const char *notice_event_name(enum notice_event event)
{
    static const char *const names[NOTICE_EVENT_COUNT] = {"open", "update", "close"};
    return names[event];
}

void news_free(struct news *news)
{
    vec_each(notice, news)
        shared_release(*notice);
    vec_free(news);
}

const char *news_event(const struct news *news)
{
    return news->count > 1 ? "digest" : notice_event_name(news->items[0]->event);
}

const struct notice *news_lead(const struct news *news)
{
    const struct notice *lead = news->items[0];
    for (size_t i = 1; i < news->count; i++)
        if (news->items[i]->severity > lead->severity)
            lead = news->items[i];
    return lead;
}

static void put_tally(struct buffer *out, const struct news *news)
{
    static const char *const verbs[NOTICE_EVENT_COUNT] = {"opened", "ongoing", "closed"};
    size_t counts[NOTICE_EVENT_COUNT] = {0}, start = out->length;
    for (size_t i = 0; i < news->count; i++)
        counts[news->items[i]->event]++;
    for (enum notice_event event = 0; event < NOTICE_EVENT_COUNT; event++) {
        if (counts[event] && out->length == start)
            buffer_printf(out, "%zu incident%s %s", counts[event], text_plural(counts[event]), verbs[event]);
        else if (counts[event])
            buffer_printf(out, ", %zu %s", counts[event], verbs[event]);
    }
}

void news_put_headline(struct buffer *out, const struct news *news)
{
    if (news->count > 1) {
        put_tally(out, news);
        buffer_puts(out, ", among them ");
    }
    text_put_fitted(out, news_lead(news)->text, HEADLINE_CELLS, false);
}

static void put_fact(struct buffer *out, const char *title, const char *raw)
{
    buffer_printf(out, "%s: ", title);
    text_put_safe(out, raw);
    buffer_putc(out, '\n');
}

static void put_notice(struct buffer *out, const struct notice *notice)
{
    put_fact(out, "Cluster", notice->cluster);
    if (notice->group) {
        put_fact(out, "Group", notice->group->name);
        if (notice->event != NOTICE_CLOSE)
            output_group_facts(out, notice->group, notice->time_ms);
    }
    buffer_printf(out, "Incident: %s, %s at %s UTC\n", notice->id.text, notice_event_name(notice->event),
                  units_date(notice->time_ms, true).text);
}

/* In order of time, since an incident may open and close within one digest. */
static void put_digest(struct buffer *out, const struct news *news)
{
    for (size_t i = 0; i < news->count && i < DIGEST_LINES; i++) {
        const struct notice *notice = news->items[i];
        buffer_printf(out, "%s UTC  %-6s  ", units_clock(notice->time_ms, true).text,
                      notice_event_name(notice->event));
        text_put_safe(out, notice->cluster);
        put_fact(out, "", notice->text);
    }
    if (news->count > DIGEST_LINES)
        buffer_printf(out, "and %zu more\n", news->count - DIGEST_LINES);
}

void news_put_details(struct buffer *out, const struct news *news)
{
    if (news->count > 1)
        put_digest(out, news);
    else
        put_notice(out, news->items[0]);
}
