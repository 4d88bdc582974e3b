/* POSIX extended expressions, with a guard: regcomp writes each repeat out in full, and follows every way
 * of matching nothing, so that a few nested repeats take minutes and gigabytes. */
#pragma once

#include "base/error.h"

#include <regex.h>

/* The copies of the most repeated atom, or the ways in which a stretch can match nothing if those are more.
 */
double regex_cost(const char *pattern);
/* For matching only. On success the caller has a regex to `regfree`. */
bool regex_compile(regex_t *regex, const char *pattern, struct error *error);
/* Whether it would compile. */
bool regex_check(const char *pattern, struct error *error);
