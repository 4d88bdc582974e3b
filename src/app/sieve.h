/* Applies the user's filters to samples that were gathered without them: the demo's, and a recording's. */
#pragma once

#include "base/map.h"
#include "config/filter.h"
#include "core/sample.h"
#include "core/snapshot.h"

/* Ready when zeroed but for `filter`. */
struct sieve {
    const struct filter *filter;
    struct map strangers; /* groups that read none of the topics wanted, by cluster and name */
    VEC(struct sample_offset) offsets;
    VEC(struct sample_member) members;
    VEC(struct sample_partition) assigned;
};

void sieve_free(struct sieve *sieve);
/* Returns false if nothing of the sample is left. Otherwise it may now point into the sieve, until the next
 * call. */
bool sieve_pass(struct sieve *sieve, struct sample *sample);

/* Whether a group that is known already would have passed a filter. */
bool sieve_admits_group(const struct filter *filter, const struct group_view *group);
