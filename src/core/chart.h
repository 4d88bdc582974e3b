/* A group's past as curves, worked out from its partitions' histories when asked for. */
#pragma once

#include "core/group.h"
#include "core/request.h"

/* `view` is the group's at `now_ms`. All but the last point are kept with the group, and used again. */
void chart_trend(struct group *group, const struct group_view *view, int64_t now_ms, int64_t span_ms,
                 float trend[TREND_POINTS]);
/* At the moments that were sampled. The caller frees it. */
struct lag_point *chart_history(const struct group *group, const struct group_view *view, size_t *count);
/* NULL if the focus names a partition that the group lacks. The caller releases it. */
const struct chart *chart_new(const struct group *group, const struct group_view *view,
                              const struct focus *focus, int64_t until_ms, int64_t span_ms);
