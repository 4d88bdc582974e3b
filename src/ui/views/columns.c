#include "ui/views/columns.h"

#include "ui/ui.h"
#include "ui/widgets/marks.h"

#include <math.h>
#include <string.h>

enum {
    NOISE_SECONDS = 20,
    LEAST_NOISE = 10,
    LONGEST_CLUSTER = 16,
};

struct figures figures_of_group(const struct group_view *group)
{
    return (struct figures){
        .status = group->status,
        .severity = group->severity,
        .lag = group->lag,
        .read_lag = group->read_lag,
        .lag_complete = group->lag_complete,
        .never_catches_up = group->never_catches_up,
        .lag_seconds = group->lag_seconds,
        .precision = group->precision,
        .in_rate = group->in_rate,
        .out_rate = group->out_rate,
        .eta_seconds = group->eta_seconds,
        .trend = group->trend,
    };
}

struct figures figures_of_partition(const struct partition_view *partition)
{
    return (struct figures){
        .status = partition->status,
        .severity = partition->severity,
        .lag = partition->lag,
        .read_lag = partition->read_lag,
        .lag_complete = partition->lag >= 0,
        .never_catches_up = severity_alarms(partition->severity) && partition->lag > 0 &&
                            isnan(partition->eta_seconds) && partition->in_rate >= partition->out_rate,
        .lag_seconds = partition->lag_seconds,
        .precision = partition->precision,
        .in_rate = partition->in_rate,
        .out_rate = partition->out_rate,
        .eta_seconds = partition->eta_seconds,
    };
}

struct figures figures_none(void)
{
    return (struct figures){.status = STATUS_INACTIVE,
                            .lag = UNKNOWN,
                            .read_lag = UNKNOWN,
                            .lag_complete = true,
                            .lag_seconds = NAN,
                            .in_rate = NAN,
                            .out_rate = NAN,
                            .eta_seconds = NAN};
}

void figures_add(struct figures *sum, const struct figures *part)
{
    if (part->severity > sum->severity || (part->severity == sum->severity && part->status < sum->status)) {
        sum->severity = part->severity;
        sum->status = part->status;
    }
    if (part->lag_seconds > sum->lag_seconds || isnan(sum->lag_seconds)) {
        sum->lag_seconds = part->lag_seconds;
        sum->precision = part->precision;
    }
    sum->lag = add_offsets(sum->lag, part->lag);
    sum->read_lag = add_offsets(sum->read_lag, part->read_lag);
    sum->lag_complete &= part->lag_complete;
    sum->in_rate = add_reals(sum->in_rate, part->in_rate);
    sum->out_rate = add_reals(sum->out_rate, part->out_rate);
    sum->never_catches_up |= part->never_catches_up;
    if (sum->never_catches_up)
        sum->eta_seconds = NAN;
    else if (part->eta_seconds > sum->eta_seconds || isnan(sum->eta_seconds))
        sum->eta_seconds = part->eta_seconds;
}

double figures_noise(const struct figures *figures)
{
    return fmax(severity_alarms(figures->severity) ? 0 : figures->in_rate * NOISE_SECONDS, LEAST_NOISE);
}

int figures_compare(const struct figures *a, const struct figures *b)
{
    if (a->severity != b->severity)
        return (int)b->severity - (int)a->severity;
    if (a->status != b->status || !severity_alarms(a->severity))
        return (int)a->status - (int)b->status;
    return (a->lag < b->lag) - (a->lag > b->lag);
}

double columns_key(int64_t count)
{
    return count < 0 ? NAN : (double)count;
}

void columns_draw_name(struct pen *pen, const struct entry *entry)
{
    pen_name(pen, severity_alarms(entry->figures.severity) ? ROLE_STRONG : ROLE_TEXT, entry->row->name,
             pen_room(pen));
}

int columns_compare_names(const struct row *a, const struct row *b)
{
    return strcmp(a->name, b->name);
}

void columns_fit_status(struct list *list, enum status status)
{
    if (status == STATUS_REBALANCING || status == STATUS_INACTIVE)
        list->status_cells = max_int(list->status_cells, marks_badge_width(status) - 1);
}

static int measure_status(const struct ui *ui, const struct page *page)
{
    (void)ui;
    return max_int(page->list.status_cells, marks_badge_width(STATUS_STALLED));
}

static void draw_status(struct pen *pen, const struct entry *entry)
{
    if (entry->row == list_selected(&entry->page->list))
        marks_badge(pen, entry->figures.status, entry->figures.severity, pen_room(pen));
    else
        marks_status(pen, entry->figures.status, entry->figures.severity);
}

const struct column column_status = {" STATUS", .natural = true, .draw = draw_status,
                                     .measure = measure_status};

static int measure_cluster(const struct ui *ui, const struct page *page)
{
    int cells = (int)strlen(column_cluster.title) + 1;
    for (size_t i = 0; i < ui->snapshot->cluster_count; i++)
        cells = max_int(cells, (int)strnlen(ui->snapshot->clusters[i]->name, LONGEST_CLUSTER));
    return ui_cluster(ui) || page->cluster ? 0 : cells;
}

static void draw_cluster(struct pen *pen, const struct entry *entry)
{
    pen_name(pen, ROLE_DIM, entry->row->cluster->name, pen_room(pen));
}

static int compare_clusters(const struct row *a, const struct row *b)
{
    return a->cluster == b->cluster ? 0 : strcmp(a->cluster->name, b->cluster->name);
}

const struct column column_cluster = {"CLUSTER", .priority = 5, .draw = draw_cluster,
                                      .measure = measure_cluster, .compare = compare_clusters};

static void draw_lag(struct pen *pen, const struct entry *entry)
{
    const struct figures *figures = &entry->figures;
    pen_right(pen,
              figures->lag <= 0                    ? ROLE_DIM
              : severity_alarms(figures->severity) ? ROLE_STRONG
                                                   : ROLE_TEXT,
              marks_lag(figures->lag, figures->lag_complete).text);
}

static double key_lag(const struct entry *entry)
{
    return columns_key(entry->figures.lag);
}

const struct column column_lag = {"LAG", 5, 6, .right = true, .draw = draw_lag, .key = key_lag};

static int measure_read_lag(const struct ui *ui, const struct page *page)
{
    (void)ui;
    return page->group && page->group->reading != READING_NONE ? column_read_lag.width : 0;
}

static void draw_read_lag(struct pen *pen, const struct entry *entry)
{
    pen_right(pen, entry->figures.read_lag < 0 ? ROLE_DIM : ROLE_INFO,
              units_count(entry->figures.read_lag).text);
}

static double key_read_lag(const struct entry *entry)
{
    return columns_key(entry->figures.read_lag);
}

const struct column column_read_lag = {
    "READ LAG",         9, .priority = 2, .right = true, .draw = draw_read_lag, .measure = measure_read_lag,
    .key = key_read_lag};

static void draw_trend(struct pen *pen, const struct entry *entry)
{
    const struct figures *figures = &entry->figures;
    pen->x++;
    marks_sparkline(pen, marks_status_role(figures->status, figures->severity), figures->trend, TREND_POINTS,
                    figures_noise(figures));
}

static double key_trend(const struct entry *entry)
{
    const float *trend = entry->figures.trend;
    size_t first = 0;
    while (first + 1 < TREND_POINTS && isnan(trend[first]))
        first++;
    return trend[TREND_POINTS - 1] - trend[first];
}

const struct column column_trend = {" TREND",        7, TREND_POINTS + 1, .priority = 3, .draw = draw_trend,
                                    .key = key_trend};

static void draw_behind(struct pen *pen, const struct entry *entry)
{
    const struct figures *figures = &entry->figures;
    pen_right(pen, role_of_alarm(figures->severity, figures->lag_seconds >= 1 ? ROLE_TEXT : ROLE_DIM),
              phrase_behind(figures->lag_seconds, figures->precision).text);
}

static double key_behind(const struct entry *entry)
{
    return entry->figures.lag_seconds;
}

const struct column column_behind = {"BEHIND",         7, .priority = 1, .right = true, .draw = draw_behind,
                                     .key = key_behind};

static void draw_rate(struct pen *pen, double rate)
{
    pen_right(pen, rate > 0 ? ROLE_TEXT : ROLE_DIM, units_rate(rate).text);
}

static void draw_in_rate(struct pen *pen, const struct entry *entry)
{
    draw_rate(pen, entry->figures.in_rate);
}

static double key_in_rate(const struct entry *entry)
{
    return entry->figures.in_rate;
}

const struct column column_in_rate = {
    "IN/s", 5, .priority = 6, .right = true, .draw = draw_in_rate, .key = key_in_rate};

static void draw_out_rate(struct pen *pen, const struct entry *entry)
{
    draw_rate(pen, entry->figures.out_rate);
}

static double key_out_rate(const struct entry *entry)
{
    return entry->figures.out_rate;
}

const struct column column_out_rate = {
    "OUT/s", 6, .priority = 6, .right = true, .draw = draw_out_rate, .key = key_out_rate};

static void draw_catch_up(struct pen *pen, const struct entry *entry)
{
    const struct figures *figures = &entry->figures;
    enum role role = figures->eta_seconds >= 0 ? ROLE_INFO : figures->never_catches_up ? ROLE_TEXT : ROLE_DIM;
    pen_right(pen, role, marks_catch_up(figures->eta_seconds, figures->never_catches_up).text);
}

static double key_catch_up(const struct entry *entry)
{
    return entry->figures.never_catches_up ? INFINITY : entry->figures.eta_seconds;
}

const struct column column_catch_up = {
    "CATCH-UP", 9, .priority = 7, .right = true, .draw = draw_catch_up, .key = key_catch_up};
