/* Keeps the core's warnings of settings that match nothing (config/unmatched.h) up to date. A zeroed check
 * is ready, and is due. */
#pragma once

#include "config/options.h"
#include "core/core.h"

struct settings_check {
    int64_t due_ms;
    size_t known_clusters;
};

/* After a reload, the groups of a new filter must be listed first. */
void settings_check_postpone(struct settings_check *check, int64_t now_ms);
/* `present` has each group that has been listed. Returns whether the warnings have changed. */
bool settings_check_run(struct settings_check *check, const struct options *options,
                        const struct snapshot *present, struct core *core);
