/* Standard output and error, for the subcommands. */
#pragma once

#include "base/buffer.h"

#include <stdbool.h>

/* Writes "lagtop: ..." to standard error, made safe to show, and returns `exit_code`. */
int console_complain(int exit_code, const char *format, ...) __attribute__((format(printf, 2, 3)));
/* Writes the buffer to standard output and empties it. Says so if that fails, unless the reader has left. */
bool console_write(struct buffer *out);
