#include "config/ui_options.h"

#define FIELD(name) offsetof(struct ui_options, name)
#define SCREENS (IN(DASHBOARD) | IN(DEMO) | IN(REPLAY))

const struct option_spec ui_option_table[] = {
    {"theme", 0, OPTION_PATH, FIELD(theme), SCREENS, "NAME|FILE", .help = "colours: default, light and more"},
    {"ascii", 0, OPTION_FLAG, FIELD(ascii), SCREENS, .help = "draw with ASCII alone"},
    {"no-peek", 0, OPTION_FLAG, FIELD(no_peek), SCREENS, .help = "never read a record"},
    {"bind", 0, OPTION_LIST, FIELD(bindings), SCREENS, "KEY=ACTION", .help = "bind a key"},
    {0},
};
