/* A group's view while it is being made. */
#pragma once

#include "core/cluster.h"

struct draft {
    struct group_view view; /* first: the draft is the shared block that readers get */
    VEC(const void *) held; /* the shared blocks that the view points into */
    struct partition_view partitions[];
};

/* Names the group and its partitions; every figure is unknown. */
struct draft *draft_new(const struct group *group, const struct roster *roster);
/* Keeps a shared block alive with the view. */
void draft_hold(struct draft *draft, const void *block);
/* Adds the words, the trend and the history. */
const struct group_view *draft_finish(struct draft *draft, struct group *group, int64_t now_ms,
                                      const struct view_style *style);
