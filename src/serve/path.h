/* Matches a request's path against a route's pattern, and decodes the names in it. */
#pragma once

#include <stdbool.h>

enum {
    PATH_MAX_NAMES = 2
};

struct path_names {
    char *items[PATH_MAX_NAMES];
};

/* In a pattern, ':' stands for one segment. One '+' may follow, and stands for anything, slashes too, since
 * not every client encodes those. Either way the caller frees the names. */
bool path_match(const char *pattern, const char *path, struct path_names *names);
void path_names_free(struct path_names *names);
