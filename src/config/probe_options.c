#include "config/probe_options.h"

#include "base/units.h"

#define FIELD(name) offsetof(struct probe_options, name)
#define PROBERS (IN(DASHBOARD) | IN(SERVE) | IN(PROBE))
#define WATCHERS (IN(DASHBOARD) | IN(SNAPSHOT) | IN(CHECK) | IN(SERVE))

const struct option_spec probe_option_table[] = {
    {"topic", 0, OPTION_TEXT, FIELD(command_topic), IN(PROBE), "NAME", .help = "the topic to write to",
     .flag_only = true},
    {"create", 0, OPTION_FLAG, FIELD(create), IN(PROBE),
     .help = "create the topic, a partition on each broker", .flag_only = true},
    {"probe-topic", 0, OPTION_TEXT, FIELD(topic), PROBERS, "NAME",
     .help = "run the probe, which WRITES to this topic", .advanced = true},
    {"probe-interval", 0, OPTION_DURATION, FIELD(interval_ms), PROBERS, "DURATION", "100ms",
     "between records, on each partition", .least = 10, .most = MINUTE_MS, .advanced = true},
    {"probe-ack-timeout", 0, OPTION_DURATION, FIELD(ack_timeout_ms), PROBERS, "DURATION", "5s",
     "an unacknowledged record fails", .least = SECOND_MS, .most = MINUTE_MS, .advanced = true},
    {"probe-late-after", 0, OPTION_DURATION, FIELD(late_ms), PROBERS, "DURATION", "20s",
     "a record not read back is late", .least = 1, .most = 5 * MINUTE_MS, .advanced = true},
    {"probe-commit-group", 0, OPTION_TEXT, FIELD(commit_group), PROBERS, "NAME",
     .help = "also time commits, made as this group", .advanced = true},
    {"client-metrics", 0, OPTION_LIST, FIELD(client_metrics), WATCHERS, "URL",
     .help = "consumers' own lag: Prometheus text or Jolokia", .secret = true, .advanced = true},
    {0},
};
