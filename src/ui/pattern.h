/* What is typed after `/`: an extended regular expression that ignores case unless it holds a capital,
 * and is negated by a leading `!`. A zeroed pattern matches everything. */
#pragma once

#include <stdbool.h>

struct pattern {
    char *text;       /* as typed; NULL if empty */
    const char *body; /* without the `!` */
    char problem[80]; /* why it does not parse, in which case it matches everything; or "" */
    bool negated, any_case;
    struct regex *regex; /* NULL for plain text */
};

/* NULL or "" clears it, which also frees it. */
void pattern_set(struct pattern *pattern, const char *text);
/* Whether it is found in either text, or is the whole of `word`. The last two may be NULL. */
bool pattern_admits(const struct pattern *pattern, const char *text, const char *more, const char *word);
