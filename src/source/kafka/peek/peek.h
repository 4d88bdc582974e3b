/* Reads a few records of one cluster when the user asks, and connects no earlier. */
#pragma once

#include "config/options.h"
#include "source/source.h"

/* `cluster` outlives the source. */
struct source *peek_open(const struct source_host *host, const struct cluster_options *cluster,
                         struct error *error);
