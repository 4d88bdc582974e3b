/* A group's members at one time: a shared block, so that views and last owners outlive a rebalance. */
#pragma once

#include "core/sample.h"
#include "core/snapshot.h"

struct roster {
    size_t count;
    struct member_view members[]; /* by client id, then id */
};

const struct roster *roster_new(const struct sample_membership *membership);
/* NULL if that member is not on it. `roster` may be NULL. */
const struct member_view *roster_find(const struct roster *roster, const char *client_id, const char *id);
/* The same members with the same numbers of partitions. `roster` may be NULL. */
bool roster_matches(const struct roster *roster, const struct sample_membership *membership);
/* How many of its members `other` lacks, and the first of them. */
size_t roster_count_missing(const struct roster *roster, const struct roster *other,
                            const struct member_view **first);
