/* A titled box. On a small screen it is only a rule along the top, which leaves more room for figures. */
#pragma once

#include "ui/pen.h"

struct panel {
    struct rect inside;
    struct pen title; /* just after the title, for more to be added */
};

/* `title` may be NULL, for the caller to write one. */
struct panel panel_draw(struct grid *grid, struct rect area, const char *title);
/* At the right end of the top edge, if there is room. */
void panel_note(struct panel *panel, enum role role, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
/* A headline and an explanation (or NULL), in the middle of an area with nothing else to show. */
void panel_say(struct grid *grid, struct rect area, enum role role, const char *headline, const char *detail);

/* The rows and columns that a panel's edges take. */
int panel_rows(const struct grid *grid);
int panel_columns(const struct grid *grid);
