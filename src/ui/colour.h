/* A colour as a theme writes it, and the nearest that a terminal has. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Zeroed, it is the terminal's own foreground or background. */
struct colour {
    enum {
        COLOUR_DEFAULT,
        COLOUR_INDEXED,
        COLOUR_RGB
    } kind;
    uint32_t value;
};

/* #rrggbb, 0 to 255, default, red, bright-red. */
bool colour_parse(const char *text, struct colour *colour);
/* `share` of the way from one to the other. Only RGB colours mix; of others it gives the nearer. */
struct colour colour_mix(struct colour from, struct colour to, double share);
/* The number by which a terminal with `colours` of them knows it; -1 for the default. */
int colour_number(struct colour colour, int colours);
