/* One cluster's settings for the probe and for client metrics. */
#pragma once

#include "base/vec.h"
#include "config/option.h"

struct probe_options {
    char *topic; /* --probe-topic: the dashboard and `serve` run the probe if, and only if, this is set */
    int64_t interval_ms, ack_timeout_ms, late_ms;
    char *commit_group; /* NULL: commits are not measured */

    /* Flags of `lagtop probe` alone. */
    char *command_topic;
    bool create;

    struct strings client_metrics;
};

extern const struct option_spec probe_option_table[];
