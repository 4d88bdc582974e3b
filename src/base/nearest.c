#include "base/nearest.h"

#include "base/text.h"

#include <string.h>

enum {
    SHORTEST_ABBREVIATION = 3
};

void nearest_offer(struct nearest *nearest, const char *candidate)
{
    size_t distance = text_distance(nearest->typed, candidate);
    /* A candidate that contains the typed word counts as two typing mistakes away. */
    if (distance > 2 && strlen(nearest->typed) >= SHORTEST_ABBREVIATION && strstr(candidate, nearest->typed))
        distance = 2;
    if (!nearest->word || distance < nearest->distance) {
        nearest->word = candidate;
        nearest->distance = distance;
    }
}

const char *nearest_likely(const struct nearest *nearest)
{
    return nearest->distance <= strlen(nearest->typed) / 4 + 1 ? nearest->word : NULL;
}
