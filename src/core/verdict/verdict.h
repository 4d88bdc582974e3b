/* From a group's history to its view. docs/verdicts.md gives the rules in words. */
#pragma once

#include "core/cluster.h"

/* The one judge, of the present and of any earlier time (see core/past.h). It is pure: the view and `next`
 * depend only on the history and on `before`, the state from the judgement before, which may be zeroed. The
 * view has no trend yet. The caller releases it. */
struct group_view *verdict_judge(const struct cluster *cluster, const struct group *group, int64_t now_ms,
                                 const struct verdict_state *before, struct verdict_state *next);

/* Adds the trend, and the history if the style wants it. Only the group's cache of its trend changes. */
void verdict_add_charts(struct group_view *view, struct group *group, int64_t now_ms,
                        const struct view_style *style);

/* The group's last view again, with its trend over another span. */
const struct group_view *verdict_restyle(struct group *group, int64_t now_ms, const struct view_style *style);
