/* Rewrites a POSIX extended expression so that PCRE2 finds it in the same texts. The two differ in a
 * backslash within brackets, in most escaped letters, in \< and \>, in {,3}, and in a repeat of a repeat.
 * pcre2_pattern_convert does not know the last three. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

/* Most mistakes are left in, for PCRE2 to name. */
bool regex_syntax_translate(const char *pattern, struct buffer *out, struct error *error);
