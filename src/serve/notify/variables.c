#include "serve/notify/variables.h"

#include "base/text.h"
#include "output/json.h"

#include <ctype.h>
#include <string.h>

enum {
    DETAILS_BYTES = 12000, /* in JSON. With the rest of a template, that fits the 28 KB of Teams. */
    SHORT_KEY_BYTES = 255, /* PagerDuty's limit */
};

/* Slack acts on <!channel>, <@user>, <#channel> and <scheme:link|label>, and shows &lt; as the bracket. */
static bool begins_chat_markup(const char *text)
{
    if (*text++ != '<')
        return false;
    size_t letters = 0;
    while (isalpha((unsigned char)text[letters]))
        letters++;
    return letters ? text[letters] == ':' : *text && strchr("!@#", *text);
}

static char *for_chat(void (*put)(struct buffer *out, const struct alert_batch *batch),
                      const struct alert_batch *batch)
{
    struct buffer plain = {0}, inert = {0};
    put(&plain, batch);
    for (const char *c = buffer_text(&plain); *c; c++) {
        if (begins_chat_markup(c))
            buffer_puts(&inert, "&lt;");
        else
            buffer_putc(&inert, *c);
    }
    buffer_free(&plain);
    return buffer_take(&inert);
}

/* Whole lines, as many as fit. */
static void put_first_details(struct buffer *out, const struct alert_batch *batch)
{
    struct buffer all = {0}, json = {0};
    alert_batch_put_details(&all, batch);
    for (char *rest = all.data, *line; (line = strsep(&rest, "\n")) && rest;) {
        text_put_json(&json, line);
        if (json.length > DETAILS_BYTES) {
            buffer_puts(out, "and more than fits one message: see the dashboard, or /api/v1/incidents\n");
            break;
        }
        buffer_printf(out, "%s\n", line);
    }
    buffer_free(&json);
    buffer_free(&all);
}

static char *shorten_key(const char *key)
{
    return strlen(key) <= SHORT_KEY_BYTES ? mem_strdup(key)
                                          : mem_format("lagtop/%s", alert_id_of(key, NULL, 0).text);
}

void variables_init(struct webhook_variables *variables, const struct alert_batch *batch)
{
    const struct alert *worst = alert_batch_most_severe(batch), *only = batch->count == 1 ? worst : NULL;
    *variables = (struct webhook_variables){
        .only = only,
        .key = alert_key(worst),
        .text = for_chat(alert_batch_put_headline, batch),
        .details = for_chat(put_first_details, batch),
    };
    variables->short_key = shorten_key(variables->key);
    variables->top = (struct fields){{
        field_text("event", alert_batch_event(batch)),
        field_text("id", worst->id.text),
        field_time("time_ms", batch->items[batch->count - 1]->time_ms),
        field_text("cluster", worst->cluster),
        field_text("severity", severity_name(worst->severity)),
        field_text("text", variables->text),
        field_text("details", variables->details),
        field_text("key", variables->key),
        field_text("short_key", variables->short_key),
        field_text("outcome", only ? alert_outcome_name(only->outcome) : NULL),
        field_time("until_ms", only ? only->until_ms : 0),
    }};
    if (only && only->group)
        variables->group = fields_of_group(only->group);
    if (only && only->incident)
        variables->incident = fields_of_incident(only->incident);
}

void variables_free(struct webhook_variables *variables)
{
    free(variables->key);
    free(variables->short_key);
    free(variables->text);
    free(variables->details);
}

const struct fields *variables_scope(const struct webhook_variables *variables, const char *name)
{
    if (text_starts_with(name, "group."))
        return &variables->group;
    return text_starts_with(name, "incident.") ? &variables->incident : &variables->top;
}

const struct field *variables_find(const struct webhook_variables *variables, const char *name)
{
    const struct fields *scope = variables_scope(variables, name);
    const char *own_name = scope == &variables->top ? name : strchr(name, '.') + 1;
    for (const struct field *field = scope->list; field->name; field++)
        if (text_equal(field->name, own_name))
            return field;
    return NULL;
}

void variables_write_group(struct buffer *out, const char *name, const struct webhook_variables *variables)
{
    const struct alert *only = variables->only;
    if (only && only->group)
        output_json_group(out, name, only->group, only->time_ms, DETAIL_TROUBLE);
    else
        json_stream_null(out, name);
}

void variables_write_incident(struct buffer *out, const char *name, const struct webhook_variables *variables)
{
    if (variables->only && variables->only->incident)
        output_json_incident_brief(out, name, variables->only->incident);
    else
        json_stream_null(out, name);
}

static void write_digest(struct buffer *out, const struct alert_batch *batch)
{
    json_stream_open(out, "incidents", '[');
    for (size_t i = 0; i < batch->count; i++) {
        const struct alert *alert = batch->items[i];
        json_stream_open(out, NULL, '{');
        json_stream_text(out, "event", alert_event_name(alert->event));
        json_stream_text(out, "id", alert->id.text);
        json_stream_text(out, "cluster", alert->cluster);
        json_stream_text(out, "name", alert->group ? alert->group->name : NULL);
        json_stream_text(out, "severity", severity_name(alert->severity));
        json_stream_text(out, "outcome", alert_outcome_name(alert->outcome));
        json_stream_text(out, "team", alert->group ? alert->group->team : NULL);
        json_stream_text(out, "runbook", alert->group ? alert->group->runbook : NULL);
        json_stream_close(out, '}');
    }
    json_stream_close(out, ']');
}

void variables_write_all(struct buffer *out, const struct webhook_variables *variables,
                         const struct alert_batch *batch)
{
    buffer_putc(out, '{');
    json_stream_count(out, "schema", SCHEMA_VERSION);
    fields_write_json(out, &variables->top);
    variables_write_group(out, "group", variables);
    variables_write_incident(out, "incident", variables);
    if (batch->count > 1)
        write_digest(out, batch);
    json_stream_close(out, '}');
}
