/* POSIX extended expressions, with a guard: regcomp writes each repeat out in full, so that a few nested
 * ones take minutes and gigabytes. */
#pragma once

#include "base/error.h"

#include <regex.h>

/* How many times the most repeated part is written out. Anything over a million counts as just over. */
long regex_copies(const char *pattern);
/* For matching only. On success the caller has a regex to `regfree`. */
bool regex_compile(regex_t *regex, const char *pattern, struct error *error);
/* Whether it would compile. */
bool regex_check(const char *pattern, struct error *error);
