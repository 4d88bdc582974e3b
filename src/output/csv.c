#include "base/text.h"
#include "output/fields.h"
#include "output/output.h"
#include "output/ranking.h"

#include <math.h>
#include <string.h>

/* A row is these three lists, one after another. */
struct row {
    struct fields parts[3];
};

static struct row row_of(const struct ranked *entry, const struct partition_view *partition)
{
    static const struct member_view nobody = {0};
    const struct member_view *owner = partition->owner ? partition->owner : &nobody;
    const struct group_view *group = entry->group;
    return (struct row){{
        {{field_text("cluster", entry->cluster->name), field_text("group", group->name)}},
        fields_of_partition(partition),
        {{
            field_text("owner", owner->id),
            field_text("client_id", owner->client_id),
            field_text("host", owner->host),
            field_text("state", group_state_name(group->state)),
            field_text("group_status", status_name(group->status)),
            field_text("cause", cause_name(group->cause)),
            field_text("why", group->why),
        }},
    }};
}

/* Stands in for the partitions of a group that has none, so that the group still gets a row. */
static struct partition_view no_partition(const struct group_view *group)
{
    struct partition_view none = {.status = group->status, .severity = group->severity};
    none.reason = group->reason;
    none.start = none.committed = none.stable = none.end = none.lag = none.read_lag = UNKNOWN;
    none.partition = none.leader = UNKNOWN;
    none.lag_seconds = none.in_rate = none.out_rate = none.eta_seconds = none.loss_in_seconds = NAN;
    return none;
}

/* Spreadsheets run a cell that begins with one of these, unless an apostrophe comes first. */
static bool looks_like_formula(const char *text)
{
    text += strspn(text, " ");
    return *text && strchr("=+-@", *text);
}

static void put_text(struct buffer *out, const char *text)
{
    size_t start = out->length;
    if (looks_like_formula(text))
        buffer_putc(out, '\'');
    text_put_safe(out, text);
    /* A semicolon separates cells in many locales' spreadsheets. */
    if (!strpbrk(text, "\",;"))
        return;
    char *bare = mem_strdup(out->data + start);
    buffer_truncate(out, start);
    buffer_putc(out, '"');
    for (const char *c = bare; *c; c++)
        buffer_repeat(out, *c, *c == '"' ? 2 : 1);
    buffer_putc(out, '"');
    free(bare);
}

static void put_name(struct buffer *out, const struct field *field)
{
    buffer_puts(out, field->name);
}

static void put_value(struct buffer *out, const struct field *field)
{
    if (field->kind == FIELD_TEXT)
        put_text(out, field->text);
    else
        field_put(out, field);
}

static void put_row(struct buffer *out, const struct ranked *entry, const struct partition_view *partition,
                    void (*put_cell)(struct buffer *out, const struct field *field))
{
    struct row row = row_of(entry, partition);
    for (size_t part = 0; part < COUNT_OF(row.parts); part++) {
        for (const struct field *field = row.parts[part].list; field->name; field++) {
            put_cell(out, field);
            buffer_putc(out, ',');
        }
    }
    buffer_truncate(out, out->length - 1);
    buffer_puts(out, "\r\n");
}

void output_csv(struct buffer *out, const struct snapshot *snapshot)
{
    struct ranked blank = {&(struct cluster_view){0}, &(struct group_view){0}};
    put_row(out, &blank, &(struct partition_view){0}, put_name);

    struct ranking ranking = ranking_of_snapshot(snapshot);
    vec_each(entry, &ranking) {
        for (size_t i = 0; i < entry->group->partition_count; i++)
            put_row(out, entry, &entry->group->partitions[i], put_value);
        if (!entry->group->partition_count) {
            struct partition_view none = no_partition(entry->group);
            put_row(out, entry, &none, put_value);
        }
    }
    vec_free(&ranking);
}
