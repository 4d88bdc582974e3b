#include "output/exposition.h"

#include "base/text.h"
#include "output/fields.h"
#include "output/phrases.h"

#include <math.h>
#include <string.h>

/* One family on its way through a snapshot. Each level adds its labels to `series` and takes them off
 * again, so a name is escaped once, not once for every partition under it. */
struct metric_walk {
    struct buffer *out;
    const struct metric_dialect *dialect;
    const struct metric_family *family;
    struct buffer series;
    struct metric_subject subject;
};

static bool is_plain(char c)
{
    return c >= ' ' && c <= '~' && c != '"' && c != '\\';
}

/* The format has escapes for the quote, the backslash and the newline alone. Other controls and invalid
 * UTF-8, which would fail the whole scrape, are spelled out as they are on screen. */
static size_t put_special(struct buffer *series, const char *text)
{
    if (*text == '"' || *text == '\\' || *text == '\n') {
        buffer_putc(series, '\\');
        buffer_putc(series, *text == '\n' ? 'n' : *text);
        return 1;
    }
    const size_t longest_character = 4;
    struct glyph glyph;
    size_t length = text_glyph(text, strnlen(text, longest_character), false, &glyph);
    for (const char *c = glyph.shown; *c; c++)
        buffer_repeat(series, *c, *c == '\\' ? 2 : 1);
    return length;
}

static void open_label(struct buffer *series, const char *name)
{
    buffer_putc(series, series->data[series->length - 1] == '"' ? ',' : '{');
    buffer_puts(series, name);
    buffer_append(series, "=\"", 2);
}

bool exposition_label(struct buffer *series, const char *name, const char *value)
{
    if (!value)
        return false;
    open_label(series, name);
    while (*value) {
        size_t length = 0;
        while (is_plain(value[length]))
            length++;
        buffer_append(series, value, length);
        value += length;
        if (*value)
            value += put_special(series, value);
    }
    buffer_putc(series, '"');
    return true;
}

static void put_number_label(struct buffer *series, const char *name, int64_t value)
{
    open_label(series, name);
    buffer_put_int(series, value);
    buffer_putc(series, '"');
}

void exposition_header(struct buffer *out, const char *name, const char *help, const char *kind)
{
    buffer_printf(out, "# HELP %s %s\n# TYPE %s %s\n", name, help, name, kind ? kind : "gauge");
}

void exposition_sample(struct buffer *out, const struct buffer *series, double value)
{
    buffer_append(out, series->data, series->length);
    buffer_puts(out, series->data[series->length - 1] == '"' ? "} " : " ");
    if (value < (double)INT64_MAX && value == (double)(int64_t)value)
        buffer_put_int(out, (int64_t)value);
    else
        field_put_real(out, value);
    buffer_putc(out, '\n');
}

static double read_figure(const struct metric_family *family, const void *row)
{
    const void *figure = (const char *)row + family->offset;
    switch (family->type) {
    case FIGURE_FLAG:
        return *(const bool *)figure;
    case FIGURE_INT16:
        return *(const int16_t *)figure;
    case FIGURE_INT32:
        return *(const int32_t *)figure;
    case FIGURE_INT64:
        return (double)*(const int64_t *)figure;
    case FIGURE_SIZE:
        return (double)*(const size_t *)figure;
    case FIGURE_FLOAT:
        return *(const float *)figure;
    case FIGURE_DOUBLE:
        return *(const double *)figure;
    case FIGURE_ONE:
        break;
    }
    return 1;
}

/* Writes the series for `row`, with one last label unless `label` is NULL. */
static void visit(struct metric_walk *walk, const void *row, const char *label, int64_t number)
{
    const struct metric_family *family = walk->family;
    walk->subject.row = row;
    double value = family->value ? family->value(&walk->subject) : read_figure(family, row);
    if (!isfinite(value) || value < 0)
        return;
    size_t mark = walk->series.length;
    if (label)
        put_number_label(&walk->series, label, number);
    if (!family->labels || family->labels(&walk->series, &walk->subject))
        exposition_sample(walk->out, &walk->series, family->from_ms ? value / 1000 : value);
    buffer_truncate(&walk->series, mark);
}

/* A view keeps its last figures. Prometheus would take them for new, so stale ones are left out. */
static bool is_current(const struct partition_view *partition)
{
    static const bool unread[REASON_COUNT] = {[REASON_NO_LEADER] = true,
                                              [REASON_DENIED] = true,
                                              [REASON_UNREADABLE] = true,
                                              [REASON_STALE] = true,
                                              [REASON_GONE] = true};
    return !unread[partition->reason];
}

static bool any_is_current(const struct group_view *group)
{
    for (size_t i = 0; i < group->partition_count; i++)
        if (is_current(&group->partitions[i]))
            return true;
    return !group->partition_count;
}

static void walk_group_topics(struct metric_walk *walk, const struct group_view *group)
{
    size_t mark = walk->series.length;
    for (size_t first = 0, next = 0; first < group->partition_count; first = next) {
        const struct partition_view *partitions = group->partitions;
        while (next < group->partition_count && partitions[next].topic == partitions[first].topic)
            next++;
        exposition_label(&walk->series, "topic", partitions[first].topic);
        walk->subject.partition = &partitions[first];
        walk->subject.partition_count = next - first;
        if (walk->family->scope == SCOPE_GROUP_TOPIC)
            visit(walk, &partitions[first], NULL, 0);
        for (size_t i = first; walk->family->scope == SCOPE_PARTITION && i < next; i++) {
            walk->subject.partition = &partitions[i];
            if (is_current(&partitions[i]))
                visit(walk, &partitions[i], "partition", partitions[i].partition);
        }
        buffer_truncate(&walk->series, mark);
    }
}

static void walk_groups(struct metric_walk *walk, const struct cluster_view *cluster)
{
    size_t mark = walk->series.length;
    for (size_t i = 0; i < cluster->group_count; i++) {
        const struct group_view *group = walk->subject.group = cluster->groups[i];
        if (!walk->family->when_unread && !any_is_current(group))
            continue;
        exposition_label(&walk->series, walk->dialect->group_label, group->name);
        if (walk->family->scope == SCOPE_GROUP)
            visit(walk, group, NULL, 0);
        else
            walk_group_topics(walk, group);
        buffer_truncate(&walk->series, mark);
    }
}

static void walk_topics(struct metric_walk *walk, const struct cluster_view *cluster)
{
    size_t mark = walk->series.length;
    for (size_t i = 0; i < cluster->topic_count; i++) {
        const struct topic_view *topic = cluster->topics[i];
        exposition_label(&walk->series, "topic", topic->name);
        if (walk->family->scope == SCOPE_TOPIC)
            visit(walk, topic, NULL, 0);
        for (size_t p = 0; walk->family->scope == SCOPE_LOG && p < topic->partition_count; p++)
            visit(walk, &topic->partitions[p], "partition", (int64_t)p);
        buffer_truncate(&walk->series, mark);
    }
}

static void walk_brokers(struct metric_walk *walk, const struct cluster_view *cluster)
{
    for (size_t i = 0; i < cluster->broker_count; i++)
        visit(walk, &cluster->brokers[i], "id", cluster->brokers[i].id);
}

static void walk_incidents(struct metric_walk *walk, const struct cluster_view *cluster)
{
    size_t mark = walk->series.length;
    for (size_t i = 0; i < cluster->incident_count && !cluster->incidents[i]->until_ms; i++) {
        exposition_label(&walk->series, "incident", cluster->incidents[i]->id.text);
        visit(walk, cluster->incidents[i], NULL, 0);
        buffer_truncate(&walk->series, mark);
    }
}

static void walk_probe(struct metric_walk *walk, const struct cluster_view *cluster)
{
    const struct probe_report *probe = cluster->probe;
    if (probe && walk->family->scope == SCOPE_PROBE)
        visit(walk, probe, NULL, 0);
    for (size_t i = 0; probe && walk->family->scope == SCOPE_PROBE_BROKER && i < probe->broker_count; i++)
        visit(walk, &probe->brokers[i], "broker", probe->brokers[i].id);
}

static void walk_cluster(struct metric_walk *walk, const struct cluster_view *cluster)
{
    visit(walk, cluster, NULL, 0);
}

static void write_family(struct metric_walk *walk, const struct snapshot *snapshot)
{
    static void (*const walkers[SCOPE_COUNT])(struct metric_walk *, const struct cluster_view *) = {
        [SCOPE_CLUSTER] = walk_cluster,    [SCOPE_BROKER] = walk_brokers, [SCOPE_TOPIC] = walk_topics,
        [SCOPE_LOG] = walk_topics,         [SCOPE_GROUP] = walk_groups,   [SCOPE_GROUP_TOPIC] = walk_groups,
        [SCOPE_PARTITION] = walk_groups,   [SCOPE_PROBE] = walk_probe,    [SCOPE_PROBE_BROKER] = walk_probe,
        [SCOPE_INCIDENT] = walk_incidents,
    };
    const struct metric_family *family = walk->family;
    size_t start = walk->out->length;
    exposition_header(walk->out, family->name, family->help, family->kind);
    size_t first_sample = walk->out->length;
    for (size_t i = 0; i < snapshot->cluster_count; i++) {
        const struct cluster_view *cluster = snapshot->clusters[i];
        bool is_polled =
            family->scope != SCOPE_CLUSTER && family->scope != SCOPE_INCIDENT && family->scope < SCOPE_PROBE;
        if (is_polled && !family->when_unread && !cluster_is_read(cluster))
            continue;
        walk->subject = (struct metric_subject){.cluster = cluster};
        buffer_truncate(&walk->series, 0);
        buffer_puts(&walk->series, family->name);
        if (!walk->dialect->cluster_implied || snapshot->cluster_count > 1)
            exposition_label(&walk->series, walk->dialect->cluster_label, cluster->name);
        walkers[family->scope](walk, cluster);
    }
    if (walk->out->length == first_sample)
        buffer_truncate(walk->out, start);
}

void exposition_write(struct buffer *out, const struct snapshot *snapshot,
                      const struct metric_dialect *dialect, bool per_partition)
{
    struct metric_walk walk = {.out = out, .dialect = dialect};
    for (walk.family = dialect->families; walk.family->name; walk.family++)
        if (per_partition || (walk.family->scope != SCOPE_LOG && walk.family->scope != SCOPE_PARTITION))
            write_family(&walk, snapshot);
    buffer_free(&walk.series);
}
