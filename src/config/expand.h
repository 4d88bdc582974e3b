/* ${env:NAME}, ${file:PATH} and, as Kafka has it, ${file:PATH:KEY}: secrets kept out of a file of settings.
 * Any other `$` stands for itself, and `$${` for `${`. */
#pragma once

#include "config/connection/properties.h"

/* `file`, unless NULL, is where the text stood: a relative path is looked for beside it too. The caller
 * frees the result. */
char *expand_text(const char *text, const char *file, struct error *error);
/* The same for a property's value, with the config providers that `properties` declare as well. */
char *expand_property(const struct properties *properties, const struct property *property,
                      struct error *error);

/* A path as the user wrote it in `file`: with ~ expanded and, if it leads nowhere from the working
 * directory but does from the file's, taken from there. The caller frees it. */
char *expand_path(const char *path, const char *file);
