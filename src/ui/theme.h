/* The colours of each role, from a file in the format of docs/dashboard.md. Plain values. */
#pragma once

#include "base/error.h"
#include "ui/colour.h"
#include "ui/role.h"

struct style {
    struct colour foreground, background;
    bool bold, dim, underline, reverse;
};

struct theme {
    struct style full[ROLE_COUNT];  /* with 256 colours or more */
    struct style basic[ROLE_COUNT]; /* with 8 or 16 */
};

/* `name` is a built-in theme, a file, or NULL for the default. What it leaves out is the default's. */
bool theme_load(struct theme *theme, const char *name, struct error *error);
/* Whether it tells things apart without colour. */
bool theme_is_colourless(const struct theme *theme);
/* The built-in themes in turn; NULL past the last. */
const char *theme_builtin_name(size_t index);
