/* Simulated clusters, with an hour of past and incidents under way. */
#pragma once

#include "config/options.h"
#include "source/source.h"

struct source *demo_open(const struct source_host *host, const struct options *options);
