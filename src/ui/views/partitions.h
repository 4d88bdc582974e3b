/* For a view whose rows' items are the partitions of its page's group. */
#pragma once

#include "ui/page.h"

extern const struct table_column *const partition_columns[];
/* A bar for a row's share of the group's lag. */
extern const struct table_column column_share;

/* Adds a partition to the page's list, if its filters admit it. */
void partitions_add(struct view_page *page, const struct partition_view *partition);
struct figures partitions_figures(const struct row *row);
/* The culprit first, then the worst. */
int partitions_compare(const struct row *a, const struct row *b);

/* "orders/2", shortened in the topic. */
void partitions_write_name(struct pen *pen, enum role role, const char *topic, int32_t partition, int cells);
/* The ruler of the partition that a page is about, in a panel. */
void partitions_draw_ruler(struct ui *ui, const struct view_page *page, struct rect area);
