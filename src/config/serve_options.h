/* The settings of `lagtop serve`. */
#pragma once

#include "base/vec.h"
#include "config/option.h"

struct serve_options {
    char *listen;
};

extern const struct option_spec serve_option_table[];
