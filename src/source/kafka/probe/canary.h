/* One probe of one topic, on threads of its own, so that neither a busy engine nor a silent broker
 * distorts its timings. One finds the topic and keeps track of its leaders; the other sends and reads. */
#pragma once

#include "base/log.h"
#include "config/options.h"
#include "source/kafka/probe/books.h"

struct canary;

struct canary_plan {
    const char *topic;
    bool create;
    bool persists; /* after a failure it starts again, until it is closed */
};

/* Does not block, and fails only on settings that cannot work. It keeps no pointer but the log. */
struct canary *canary_open(const struct cluster_options *cluster, const struct canary_plan *plan,
                           struct log *log, struct error *error);
/* Returns whether its threads ended within `wait_ms`. If not, they end later, and use the log until then. */
bool canary_close(struct canary *canary, int64_t wait_ms);

/* Valid until it is closed. */
struct books *canary_books(struct canary *canary);
