/* A cluster's part of a snapshot. */
#pragma once

#include "core/cluster.h"

/* As of its last tick, or with an `at_ms` that is not 0, as it was then. No sample may have come since that
 * tick. The caller releases it. */
const struct cluster_view *cluster_view_new(struct cluster *cluster, int64_t at_ms,
                                            const struct view_style *style);

struct totals totals_empty(void);
void totals_add(struct totals *sum, const struct totals *part);
