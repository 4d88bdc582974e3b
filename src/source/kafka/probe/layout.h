/* Where the probe's topic lives. A zeroed layout is empty. */
#pragma once

#include "base/vec.h"

#include <stdbool.h>
#include <stdint.h>

struct placement {
    int32_t broker; /* its leader; failing that, its first replica; failing that, UNKNOWN */
    bool led;
};

struct layout {
    VEC(int32_t) brokers; /* the live ones, whether or not they hold the topic */
    VEC(struct placement) partitions;
};

static inline void layout_free(struct layout *layout)
{
    vec_free(&layout->brokers);
    vec_free(&layout->partitions);
}
