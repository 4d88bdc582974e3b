#include "source/kafka/hindsight/coverage.h"

#include <string.h>

struct stretch coverage_add(struct coverage *coverage, struct stretch stretch)
{
    vec_reserve(coverage, coverage->count + 1);
    struct stretch *items = coverage->items;
    size_t first = 0;
    while (first < coverage->count && items[first].to < stretch.from)
        first++;
    size_t beyond = first;
    for (; beyond < coverage->count && items[beyond].from <= stretch.to; beyond++) {
        const struct stretch *other = &items[beyond];
        stretch =
            (struct stretch){min64(stretch.from, other->from), max64(stretch.to, other->to),
                             min64(stretch.from_ms, other->from_ms), max64(stretch.to_ms, other->to_ms)};
    }
    memmove(items + first + 1, items + beyond, (coverage->count - beyond) * sizeof stretch);
    coverage->count = coverage->count + 1 - (beyond - first);
    items[first] = stretch;
    return stretch;
}

const struct stretch *coverage_at(const struct coverage *coverage, int64_t time_ms)
{
    vec_each(stretch, coverage)
        if (stretch->from_ms <= time_ms && time_ms <= stretch->to_ms)
            return stretch;
    return NULL;
}

bool coverage_holds(const struct coverage *coverage, int64_t from_ms, int64_t to_ms)
{
    const struct stretch *stretch = coverage_at(coverage, from_ms);
    return stretch && to_ms <= stretch->to_ms;
}

size_t coverage_count_between(const struct coverage *coverage, int64_t from_ms, int64_t to_ms)
{
    size_t count = 0;
    vec_each(stretch, coverage)
        count += from_ms < stretch->from_ms && stretch->to_ms < to_ms;
    return count;
}
