/* The words of the command line, sorted into a command, its file and settings. */
#pragma once

#include "config/settings.h"

/* Reads `options->arguments`. Sets `command`, even on failure, and `file`. */
bool command_line_read(struct options *options, struct settings *flags, struct error *error);
