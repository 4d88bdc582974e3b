/* What went wrong, as a sentence for the user that names the cause and the cure. */
#pragma once

#include <stdbool.h>

struct error {
    char text[1024];
};

/* Returns false, so that a failure reads `return error_set(...)`. An argument may be `error->text`. */
bool error_set(struct error *error, const char *format, ...) __attribute__((format(printf, 2, 3)));
