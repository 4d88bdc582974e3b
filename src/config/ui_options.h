/* The settings of the dashboard. */
#pragma once

#include "base/vec.h"
#include "config/option.h"

struct ui_options {
    char *theme;
    bool ascii;
    bool no_peek;
    struct strings
        bindings; /* "KEY=ACTION": from --bind, and from the config file's [keys] as KEY = ACTION */
};

extern const struct option_spec ui_option_table[];
