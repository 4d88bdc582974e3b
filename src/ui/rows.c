#include "ui/rows.h"

#include "base/mem.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

struct row_sorter {
    const struct row_ordering *ordering;
    const struct row *rows;
    struct row_rank *spare;
};

/* An integer that rises as the key falls. */
static uint64_t key_of(const struct row_ordering *ordering, const struct row *row)
{
    static const uint64_t sign = UINT64_C(1) << 63;
    double key = ordering->key(row, ordering->context);
    if (isnan(key))
        return UINT64_MAX;
    key = (ordering->inverted ? key : -key) + 0.0; /* adding 0.0 turns -0.0 into 0.0 */
    uint64_t bits = 0;
    memcpy(&bits, &key, sizeof bits);
    return bits & sign ? ~bits : bits | sign;
}

static int compare_keys(const void *left, const void *right)
{
    const struct row_rank *a = left, *b = right;
    if (a->key != b->key)
        return a->key < b->key ? -1 : 1;
    return (a->row > b->row) - (a->row < b->row);
}

static bool precedes(const struct row_sorter *sorter, const struct row_rank *a, const struct row_rank *b)
{
    const struct row *first = &sorter->rows[a->row], *second = &sorter->rows[b->row];
    bool as_added = a->key && a->key == b->key && first->cluster == second->cluster;
    int order = as_added ? 0 : sorter->ordering->compare(first, second);
    return order ? order < 0 : a->row < b->row;
}

/* How many of the sorted `items` go before `other`, in time that grows with the log of the answer. */
static size_t count_preceding(const struct row_sorter *sorter, const struct row_rank *items, size_t count,
                              const struct row_rank *other)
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

/* After bucketing, the rows are nearly in order, and each comparison loads two groups from memory. So, unlike
 * qsort, this skips halves that are in order and moves whole runs at a time. With 50,000 groups,
 * bench/paint.c takes 18 ms for a key with qsort here, and 10 ms with this. */
static void merge_sort(const struct row_sorter *sorter, struct row_rank *items, size_t count)
{
    if (count < 2)
        return;
    size_t left_count = count / 2, right_count = count - left_count;
    merge_sort(sorter, items, left_count);
    merge_sort(sorter, items + left_count, right_count);
    const struct row_rank *right = items + left_count;
    if (precedes(sorter, right - 1, right))
        return;
    const struct row_rank *left = memcpy(sorter->spare, items, left_count * sizeof *items);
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

void rows_sort(const struct row *rows, size_t count, const struct row_ordering *ordering,
               struct row_rank *order)
{
    for (size_t i = 0; i < count; i++) {
        uint64_t bucket = ordering->bucketed ? (uint64_t)rows[i].bucket : 0;
        order[i] = (struct row_rank){ordering->key ? key_of(ordering, &rows[i]) : bucket, i};
    }
    struct row_sorter sorter = {ordering, rows, mem_resize(NULL, count + 1, sizeof *order)};
    if (count)
        qsort(order, count, sizeof *order, compare_keys);
    if (!ordering->key && ordering->compare)
        merge_sort(&sorter, order, count);
    free(sorter.spare);
    for (size_t i = 0; !ordering->key && ordering->inverted && i < count / 2; i++) {
        struct row_rank early = order[i];
        order[i] = order[count - 1 - i];
        order[count - 1 - i] = early;
    }
}
