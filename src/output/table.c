#include "base/text.h"
#include "output/output.h"
#include "output/phrases.h"
#include "output/ranking.h"

#include <inttypes.h>
#include <string.h>

enum {
    GUTTER = 2,
    MAX_COLUMNS = 14,
    /* A longer cell is shown whole, but widens only its own row. */
    MAX_COLUMN_WIDTH = 80
};

struct column {
    const char *title;
    bool figures; /* set flush right */
};

static const struct column group_columns[] = {
    {"CLUSTER", false}, {"STATUS", false}, {"GROUP", false}, {"MEMBERS", true},  {"LAG", true},
    {"BEHIND", true},   {"IN/s", true},    {"OUT/s", true},  {"CATCH-UP", true}, {"WHY", false},
};

static const struct column partition_columns[] = {
    {"CLUSTER", false},  {"STATUS", false},   {"GROUP", false}, {"TOPIC", false},
    {"PARTITION", true}, {"COMMITTED", true}, {"END", true},    {"LAG", true},
    {"BEHIND", true},    {"OWNER", false},    {"HOST", false},  {"WHY", false},
};

/* The cells, row after row, each ending in a NUL. */
struct table {
    const struct column *columns;
    size_t column_count, cell_count;
    size_t first_column; /* 1 hides the cluster */
    size_t widths[MAX_COLUMNS];
    struct buffer cells;
};

static void add_cell(struct table *table, const char *text)
{
    size_t column = table->cell_count++ % table->column_count;
    if (!text || (!*text && column + 1 < table->column_count))
        text = "-";
    size_t width = text_width(text);
    if (width > table->widths[column] && width <= MAX_COLUMN_WIDTH)
        table->widths[column] = width;
    buffer_append(&table->cells, text, strlen(text) + 1);
}

/* Without separators, so that it can be pasted into a command. */
static void add_number(struct table *table, const char *mark, int64_t number)
{
    add_cell(table, number < 0 ? NULL : units_label("%s%" PRId64, mark, number).text);
}

static void add_group_row(struct table *table, const struct ranked *entry)
{
    const struct group_view *group = entry->group;
    add_cell(table, entry->cluster->name);
    add_cell(table, status_name(group->status));
    add_cell(table, group->name);
    add_number(table, "", group->members_known ? (int64_t)group->member_count : UNKNOWN);
    add_number(table, group->lag_complete ? "" : ">=", group->lag);
    add_cell(table, phrase_behind(group->lag_seconds, group->precision).text);
    add_cell(table, units_rate(group->in_rate).text);
    add_cell(table, units_rate(group->out_rate).text);
    add_cell(table, phrase_catch_up(group).text);
    add_cell(table, phrase_why(group));
}

static void add_partition_row(struct table *table, const struct ranked *entry,
                              const struct partition_view *partition)
{
    const struct group_view *group = entry->group;
    bool is_culprit = partition == group->worst && severity_alarms(group->severity);
    add_cell(table, entry->cluster->name);
    add_cell(table, status_name(partition->status));
    add_cell(table, group->name);
    add_cell(table, partition->topic);
    add_number(table, "", partition->partition);
    add_number(table, "", partition->committed);
    add_number(table, "", partition->end);
    add_number(table, "", partition->lag);
    add_cell(table, phrase_behind(partition->lag_seconds, partition->precision).text);
    add_cell(table, partition->owner ? member_view_name(partition->owner) : NULL);
    add_cell(table, partition->owner ? partition->owner->host : NULL);
    add_cell(table, is_culprit ? phrase_why(group) : reason_phrase(partition->reason));
}

static void add_partition_rows(struct table *table, const struct ranked *entry)
{
    const struct group_view *group = entry->group;
    for (size_t i = 0; i < group->partition_count; i++)
        add_partition_row(table, entry, &group->partitions[i]);
    if (group->partition_count)
        return;
    add_cell(table, entry->cluster->name);
    add_cell(table, status_name(group->status));
    add_cell(table, group->name);
    while ((table->cell_count + 1) % table->column_count)
        add_cell(table, NULL);
    add_cell(table, phrase_why(group));
}

static void put_table(struct buffer *out, const struct table *table)
{
    const char *cell = table->cells.data;
    size_t spaces = 0; /* held back until text follows, so that no line ends in them */
    for (size_t i = 0; i < table->cell_count; i++, cell += strlen(cell) + 1) {
        size_t column = i % table->column_count;
        if (column < table->first_column)
            continue;
        size_t width = text_width(cell);
        size_t padding = table->widths[column] > width ? table->widths[column] - width : 0;
        bool figures = table->columns[column].figures;
        if (*cell)
            buffer_repeat(out, ' ', spaces + (figures ? padding : 0));
        text_put_safe(out, cell);
        spaces = GUTTER + (figures ? 0 : padding);
        if (column + 1 == table->column_count) {
            buffer_putc(out, '\n');
            spaces = 0;
        }
    }
}

/* What the rows cannot say: that there are none, or that some are missing. */
static void put_remark(struct buffer *out, const struct cluster_view *cluster)
{
    struct buffer remark = {0};
    if (cluster->state != CLUSTER_OK)
        phrase_cluster_trouble(&remark, cluster);
    else if (!cluster->group_count)
        buffer_printf(&remark, "%s has no groups, or none that the filters and this user's ACLs let through",
                      cluster->name);
    else if (cluster->untracked_groups)
        buffer_printf(&remark, "%s has %zu more group%s than lagtop tracks; narrow them with --groups",
                      cluster->name, cluster->untracked_groups, text_plural(cluster->untracked_groups));
    if (remark.length) {
        text_put_safe(out, remark.data);
        buffer_putc(out, '\n');
    }
    buffer_free(&remark);
}

void output_table(struct buffer *out, const struct snapshot *snapshot, bool partitions)
{
    struct table table = {
        .columns = partitions ? partition_columns : group_columns,
        .column_count = partitions ? COUNT_OF(partition_columns) : COUNT_OF(group_columns),
        .first_column = snapshot->cluster_count > 1 ? 0 : 1,
    };
    struct ranking ranking = ranking_of_snapshot(snapshot);
    for (size_t i = 0; ranking.count && i < table.column_count; i++)
        add_cell(&table, table.columns[i].title);
    vec_each(entry, &ranking)
        (partitions ? add_partition_rows : add_group_row)(&table, entry);
    put_table(out, &table);
    for (size_t i = 0; i < snapshot->cluster_count; i++)
        put_remark(out, snapshot->clusters[i]);
    buffer_free(&table.cells);
    vec_free(&ranking);
}
