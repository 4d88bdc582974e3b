#include "config/serve_options.h"

#define FIELD(name) offsetof(struct serve_options, name)

const struct option_spec serve_option_table[] = {
    {"listen", 0, OPTION_TEXT, FIELD(listen), IN(SERVE), "HOST:PORT", .help = "the address to serve on"},
    {0},
};
