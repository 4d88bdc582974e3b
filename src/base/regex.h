/* POSIX extended expressions with GNU's escapes, as `grep -E` reads them, matched by PCRE2 within limits.
 * What has no meaning there has PCRE2's, such as \d and (?i). Any thread may match. */
#pragma once

#include "base/error.h"

struct regex;

/* NULL on failure, with the reason alone. */
struct regex *regex_new(const char *pattern, bool any_case, struct error *error);
void regex_free(struct regex *regex);
/* Adds the pattern to that reason, and returns false. */
bool regex_explain(const char *pattern, struct error *error);
/* Whether it would compile. The error is explained. */
bool regex_check(const char *pattern, struct error *error);
/* Anywhere in the text. False too if that cannot be decided within the limits. */
bool regex_matches(const struct regex *regex, const char *text);
