/* The commands of Kafka's own tools that would come next for a partition, filled in and quoted for a
 * shell. They are for a person to copy: lagtop never runs them, and none of them changes anything. */
#pragma once

#include "config/options.h"
#include "core/snapshot.h"

struct next_step {
    const char *purpose;
    struct strings words; /* a flag and its value are one; all are safe to show */
};

struct next_steps {
    struct next_step *items;
    size_t count, capacity;
};

/* Replaces the contents, the most useful first. `options` is NULL where there is no real cluster. */
void next_steps_build(struct next_steps *steps, const struct cluster_options *options,
                      const struct group_view *group, const struct partition_view *partition);
void next_steps_free(struct next_steps *steps);
/* On one line. */
void next_step_put(struct buffer *out, const struct next_step *step);
