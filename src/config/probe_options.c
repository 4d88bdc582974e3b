#include "config/probe_options.h"

#define FIELD(name) offsetof(struct probe_options, name)
#define WATCHERS (IN(DASHBOARD) | IN(SNAPSHOT) | IN(CHECK) | IN(SERVE))

const struct option_spec probe_option_table[] = {
    {"topic", 0, OPTION_TEXT, FIELD(topic), IN(PROBE), "NAME", .help = "the topic to write to"},
    {"client-metrics", 0, OPTION_LIST, FIELD(client_metrics), WATCHERS, "URL",
     .help = "consumers' own metrics"},
    {0},
};
