/* A partition's log as a bar, from its start to its end, with where the group stands in it. */
#pragma once

#include "core/snapshot.h"
#include "ui/pen.h"

enum {
    RULER_LINES = 4
};

void ruler_draw(struct grid *grid, struct rect area, const struct partition_view *partition);
