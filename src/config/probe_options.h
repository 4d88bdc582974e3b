/* One cluster's settings for the probe and for client metrics. */
#pragma once

#include "base/vec.h"
#include "config/option.h"

struct probe_options {
    char *topic; /* the probe runs if, and only if, this is set */
    struct strings client_metrics;
};

extern const struct option_spec probe_option_table[];
