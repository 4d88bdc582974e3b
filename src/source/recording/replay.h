/* A recording as a source. It is settled at the end; what is wrong with the file goes to the log. */
#pragma once

#include "base/error.h"
#include "source/source.h"

/* At `speed` times real time, or with 0 as fast as it can. `path` outlives the source; "-" is standard input.
 */
struct source *replay_open(const struct source_host *host, const char *path, int64_t speed,
                           struct error *error);
