/* The subcommands, a file each. They run on the main thread and return the process's exit code. */
#pragma once

#include "config/options.h"

enum {
    EXIT_DONE = 0,
    EXIT_FAILED = 1,
    EXIT_USAGE = 2,
    EXIT_CHECK_UNKNOWN = 3
};

int cmd_dashboard(const struct options *options);
int cmd_snapshot(const struct options *options);
int cmd_check(const struct options *options);
int cmd_replay(const struct options *options);
int cmd_serve(const struct options *options);
int cmd_doctor(const struct options *options);
int cmd_probe(const struct options *options);
