#include "ui/list.h"

#include "base/text.h"
#include "base/units.h"

#include <math.h>
#include <string.h>

enum {
    LONGEST_NAME = 200
};

void list_free(struct list *list)
{
    vec_free(&list->rows);
    vec_free(&list->order);
    pattern_set(&list->filter, NULL);
    list_release(list);
}

void list_clear(struct list *list)
{
    list->rows.count = list->unfiltered = 0;
    list->name_cells = list->status_cells = 0;
}

bool list_admits(struct list *list, enum severity severity, const char *text, const char *more,
                 const char *word)
{
    list->unfiltered++;
    if (list->problems_only && severity == SEVERITY_OK)
        return false;
    return pattern_admits(&list->filter, text, more, word);
}

void list_add(struct list *list, struct row row)
{
    list->name_cells = max_int(list->name_cells, (int)strnlen(row.name, LONGEST_NAME));
    vec_push(&list->rows, row);
}

struct sorter {
    const struct ordering *ordering;
    const struct row *rows;
    struct ranked *spare;
};

static bool precedes(const struct sorter *sorter, const struct ranked *a, const struct ranked *b)
{
    const struct ordering *ordering = sorter->ordering;
    if (a->key != b->key)
        return a->key > b->key;
    int order = ordering->compare ? ordering->compare(&sorter->rows[a->row], &sorter->rows[b->row]) : 0;
    if (order)
        return (order < 0) != ordering->inverted;
    return (a->row < b->row) != (ordering->inverted && !ordering->key);
}

/* How many of the sorted `items` go before `other`, in time that grows with the log of the answer. */
static size_t count_preceding(const struct sorter *sorter, const struct ranked *items, size_t count,
                              const struct ranked *other)
{
    size_t low = 0, high = 0;
    while (high < count && precedes(sorter, &items[high], other)) {
        low = high + 1;
        high = 2 * high + 1;
    }
    high = high < count ? high : count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (precedes(sorter, &items[middle], other))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Rows are nearly in order already, and comparing two means fetching two groups from memory. So, unlike
 * qsort, this leaves ordered halves alone and moves whole runs at a time. */
static void merge_sort(const struct sorter *sorter, struct ranked *items, size_t count)
{
    if (count < 2)
        return;
    size_t left_count = count / 2, right_count = count - left_count;
    merge_sort(sorter, items, left_count);
    merge_sort(sorter, items + left_count, right_count);
    const struct ranked *right = items + left_count;
    if (precedes(sorter, right - 1, right))
        return;
    const struct ranked *left = memcpy(sorter->spare, items, left_count * sizeof *items);
    while (left_count) {
        size_t run = right_count ? count_preceding(sorter, left, left_count, right) : left_count;
        memcpy(items, left, run * sizeof *items);
        items += run, left += run, left_count -= run;
        if (!left_count)
            break;
        run = 1 + count_preceding(sorter, right + 1, right_count - 1, left);
        memmove(items, right, run * sizeof *items);
        items += run, right += run, right_count -= run;
    }
}

static double key_of(const struct ordering *ordering, const struct row *row)
{
    if (!ordering->key)
        return 0;
    double key = ordering->key(row, ordering->context);
    return isnan(key) ? -INFINITY : ordering->inverted ? -key : key;
}

static bool is_anchor(const struct list *list, const struct row *row)
{
    return row->number == list->anchor.number && strcmp(row->name, list->anchor.name) == 0 &&
           text_equal(row->cluster ? row->cluster->name : NULL, list->anchor.cluster);
}

static void find_selection(struct list *list)
{
    size_t count = list->order.count;
    if (!list->anchor.set || !count)
        list->cursor = 0;
    if (!list->anchor.set || !count || (list->cursor < count && is_anchor(list, list_selected(list))))
        return;
    for (size_t position = 0; position < count; position++) {
        if (is_anchor(list, list_row(list, position))) {
            list->cursor = position;
            return;
        }
    }
    list->cursor = list->cursor < count ? list->cursor : count - 1;
}

void list_sort(struct list *list, const struct ordering *ordering)
{
    size_t count = list->rows.count;
    /* With as many rows as before, the last order is very likely close to this one. */
    if (list->order.count != count) {
        vec_reserve(&list->order, count);
        list->order.count = count;
        for (size_t i = 0; i < count; i++)
            list->order.items[i].row = i;
    }
    vec_each(ranked, &list->order)
        ranked->key = key_of(ordering, &list->rows.items[ranked->row]);
    struct sorter sorter = {ordering, list->rows.items, mem_array(count / 2, sizeof(struct ranked))};
    merge_sort(&sorter, list->order.items, count);
    free(sorter.spare);
    find_selection(list);
}

const struct row *list_row(const struct list *list, size_t position)
{
    return position < list->order.count ? &list->rows.items[list->order.items[position].row] : NULL;
}

const struct row *list_selected(const struct list *list)
{
    return list_row(list, list->cursor);
}

void list_select(struct list *list, int64_t position)
{
    list->cursor = (size_t)max64(0, min64(position, (int64_t)list->order.count - 1));
    const struct row *row = list_selected(list);
    if (row)
        list_anchor(list, row->cluster ? row->cluster->name : NULL, row->name, row->number);
}

void list_anchor(struct list *list, const char *cluster, const char *name, int64_t number)
{
    list->anchor.set = name != NULL;
    mem_replace(&list->anchor.cluster, cluster);
    mem_replace(&list->anchor.name, name);
    list->anchor.number = number;
}

void list_release(struct list *list)
{
    list_anchor(list, NULL, NULL, 0);
    list->cursor = list->top = 0;
}

void list_show(struct list *list, struct rect area)
{
    int64_t cursor = (int64_t)list->cursor, height = max_int(area.height, 1);
    int64_t top = min64(max64((int64_t)list->top, cursor - height + 1), cursor);
    list->top = (size_t)max64(0, min64(top, (int64_t)list->order.count - height));
    list->shown = area;
}
