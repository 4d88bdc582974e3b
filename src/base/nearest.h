/* Finds the word that a mistyped one was meant to be. Start with `{.typed = word}` and offer candidates. */
#pragma once

#include <stddef.h>

struct nearest {
    const char *typed;
    const char *word; /* the best so far, or NULL */
    size_t distance;
};

void nearest_offer(struct nearest *nearest, const char *candidate);
/* For names from a cluster, of which none need be meant: the best if it could be a slip, or else NULL. */
const char *nearest_likely(const struct nearest *nearest);
