#include "ui/views/partitions.h"

#include "ui/ui.h"
#include "ui/views/columns.h"
#include "ui/widgets/inline_widgets.h"
#include "ui/widgets/panel.h"
#include "ui/widgets/ruler.h"

#include <math.h>
#include <string.h>

enum {
    NUMBER_CELLS = 4, /* "/999" */
    LEAST_OFFSET_CELLS = 10,
    HOST_NEEDS_COLUMNS = 150,
};

static const struct partition_view *partition_of(const struct table_entry *entry)
{
    return entry->row->partition;
}

void partitions_add(struct view_page *page, const struct partition_view *partition)
{
    char *name = page->list.filter.text ? mem_format("%s/%d", partition->topic, partition->partition) : NULL;
    const char *owner = partition->owner ? member_view_name(partition->owner) : NULL;
    if (list_admits(&page->list, partition->severity, name, owner, status_name(partition->status))) {
        columns_fit_status(&page->list, partition->status);
        list_add(&page->list, (struct row){page->cluster, page->group, partition, partition->topic,
                                           .number = partition->partition, .partition = partition});
    }
    free(name);
}

struct figures partitions_figures(const struct row *row)
{
    return figures_of_partition(row->item);
}

static bool is_healthy(const struct partition_view *partition)
{
    return partition->severity == SEVERITY_OK && !(partition->lag_seconds >= SMALL_DELAY_SECONDS);
}

int partitions_compare(const struct row *a, const struct row *b)
{
    /* Among healthy partitions, the one that is furthest behind changes with every poll. */
    const struct partition_view *culprit = severity_alarms(a->group->severity) ? a->group->worst : NULL;
    int order = (b->item == culprit) - (a->item == culprit);
    const struct partition_view *first = a->item, *second = b->item;
    if (order || (first->status == second->status && is_healthy(first) && is_healthy(second)))
        return order;
    return partition_view_compare(first, second);
}

void partitions_write_name(struct pen *pen, enum role role, const char *topic, int32_t partition, int cells)
{
    struct label number = units_label("/%d", partition);
    pen_name(pen, role, topic, cells - (int)strlen(number.text));
    pen_put(pen, role, number.text);
}

/* What there is to say beyond its status; perhaps nothing. */
static void write_remark(struct pen *pen, const struct partition_view *partition, int64_t now_ms)
{
    enum role role = partition->severity == SEVERITY_OK ? ROLE_DIM : role_of_severity(partition->severity);
    struct buffer text = {0};
    if (partition_view_lost(partition) > 0)
        buffer_printf(&text, "%s deleted unread", units_count(partition_view_lost(partition)).text);
    else if (partition_view_uncommitted(partition) > 0)
        buffer_printf(&text, "no commit; %s retained",
                      units_count(partition_view_uncommitted(partition)).text);
    else if (partition->reason != REASON_NONE)
        buffer_puts(&text, reason_phrase(partition->reason));
    else if (partition->since_ms && severity_alarms(partition->severity))
        buffer_printf(&text, "for %s", units_roughly(units_seconds(now_ms - partition->since_ms)).text);
    if (partition->loss_in_seconds > 0)
        buffer_printf(&text, "%sloss in ~%s", text.length ? "; " : "",
                      units_roughly(partition->loss_in_seconds).text);
    pen_phrase(pen, role, buffer_text(&text));
    buffer_free(&text);
}

void partitions_draw_ruler(struct ui *ui, const struct view_page *page, struct rect area)
{
    const struct partition_view *partition = page->partition;
    struct panel panel = panel_draw(&ui->grid, area, NULL);
    inline_badge(&panel.title, partition->status, partition->severity, 0);
    pen_put(&panel.title, ROLE_TEXT, severity_alarms(partition->severity) ? " " : "");
    partitions_write_name(&panel.title, ROLE_STRONG, partition->topic, partition->partition,
                          pen_room(&panel.title) - 1);
    pen_put(&panel.title, ROLE_TEXT, " ");
    int before = panel.title.x;
    write_remark(&panel.title, partition, ui->snapshot->time_ms);
    pen_put(&panel.title, ROLE_TEXT, panel.title.x > before ? " " : "");
    int64_t stale_ms = ui_staleness_ms(ui, page->cluster, page->group->read_ms);
    if (stale_ms)
        panel_note(&panel, ROLE_WARN, "read %s ago", units_roughly(units_seconds(stale_ms)).text);
    ruler_draw(&ui->grid, panel.inside, partition);
}

static void draw_name(struct pen *pen, const struct table_entry *entry)
{
    const struct partition_view *partition = partition_of(entry);
    partitions_write_name(pen, severity_alarms(partition->severity) ? ROLE_STRONG : ROLE_TEXT,
                          partition->topic, partition->partition, pen_room(pen));
}

static int compare_names(const struct row *a, const struct row *b)
{
    return (a->item > b->item) - (a->item < b->item); /* a group keeps them in that order */
}

static void draw_share(struct pen *pen, const struct table_entry *entry)
{
    const struct figures *figures = &entry->figures;
    struct figures group = figures_of_group(entry->page->group);
    double whole = fmax((double)group.lag, figures_noise(&group));
    pen->x++;
    inline_bar(pen, inline_status_role(figures->status, figures->severity), (double)figures->lag / whole,
               pen_room(pen));
}

/* Offsets are exact, so their columns are as wide as the largest on screen could be. */
static int measure_offset(const struct ui *ui, const struct view_page *page)
{
    (void)ui;
    int64_t largest = 0;
    for (size_t i = 0; page->group && i < page->group->partition_count; i++)
        largest = max64(largest, max64(page->group->partitions[i].end, page->group->partitions[i].committed));
    return max_int(LEAST_OFFSET_CELLS, (int)strlen(units_exact(largest).text) + 1);
}

static enum role role_offset(const struct table_entry *entry)
{
    (void)entry;
    return ROLE_TEXT;
}

static void draw_leader(struct pen *pen, const struct table_entry *entry)
{
    const struct partition_view *partition = partition_of(entry);
    pen_right(pen, partition->in_sync < partition->replicas ? ROLE_WARN : ROLE_DIM,
              partition->leader < 0 ? "-" : units_label("%d", partition->leader).text);
}

static double key_leader(const struct table_entry *entry)
{
    return -columns_key(partition_of(entry)->leader);
}

/* With the host too, if the screen is wide. */
static int measure_owner(const struct ui *ui, const struct view_page *page)
{
    size_t cells = strlen(spec_owner.title) + 1;
    for (size_t i = 0; page->group && i < page->group->partition_count; i++) {
        const struct partition_view *partition = &page->group->partitions[i];
        const struct member_view *member = partition->owner ? partition->owner : partition->last_owner;
        size_t wanted =
            member ? strlen(member_view_name(member)) + (partition->owner ? 0 : strlen("was ")) : 0;
        if (member && ui->grid.width >= HOST_NEEDS_COLUMNS)
            wanted += strlen(member_view_host(member)) + 1;
        cells = wanted > cells ? wanted : cells;
    }
    return 1 + (int)min64((int64_t)cells, ui->grid.width / 4);
}

static void draw_owner(struct pen *pen, const struct table_entry *entry)
{
    const struct partition_view *partition = partition_of(entry);
    const struct member_view *member = partition->owner ? partition->owner : partition->last_owner;
    pen_put(pen, ROLE_DIM, partition->owner ? " " : member ? " was " : " -");
    if (!member)
        return;
    pen_name(pen, partition->owner ? ROLE_TEXT : ROLE_DIM, member_view_name(member), pen_room(pen));
    if (pen_width(pen, member_view_host(member)) < pen_room(pen))
        pen_printf(pen, ROLE_DIM, " %s", member_view_host(member));
}

static int compare_owners(const struct row *a, const struct row *b)
{
    const struct partition_view *first = a->item, *second = b->item;
    if (!first->owner || !second->owner)
        return !first->owner - !second->owner;
    return (first->owner > second->owner) - (first->owner < second->owner);
}

static void draw_remark(struct pen *pen, const struct table_entry *entry)
{
    pen->x++;
    write_remark(pen, partition_of(entry), entry->ui->snapshot->time_ms);
}

const struct table_column column_share = {" SHARE", 9, 21, .priority = 8, .draw = draw_share};

static const struct table_column column_name = {
    "PARTITION", 6, NUMBER_CELLS, .sizing = SIZING_NAME, .draw = draw_name, .compare = compare_names};
static const struct table_column column_committed = {
    .spec = &spec_committed, .priority = 10, .role = role_offset, .measure = measure_offset};
static const struct table_column column_end = {
    .spec = &spec_end, .priority = 12, .role = role_offset, .measure = measure_offset};
static const struct table_column column_leader = {
    "LEADER", 7, .priority = 11, .right = true, .draw = draw_leader, .key = key_leader};
static const struct table_column column_owner = {.spec = &spec_owner,
                                                 .indented = true,
                                                 .priority = 3,
                                                 .draw = draw_owner,
                                                 .measure = measure_owner,
                                                 .compare = compare_owners};
static const struct table_column column_remark = {
    " NOTE", 20, 36, .priority = 9, .sizing = SIZING_FILL, .draw = draw_remark};

const struct table_column *const partition_columns[] = {
    &column_status, &column_name,    &column_lag,      &column_read_lag, &column_share,
    &column_behind, &column_in_rate, &column_out_rate, &column_catch_up, &column_committed,
    &column_end,    &column_leader,  &column_owner,    &column_remark,   NULL,
};
