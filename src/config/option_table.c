#include "config/option_table.h"

#include "base/moment.h"
#include "base/nearest.h"
#include "base/regex.h"
#include "base/units.h"
#include "config/command.h"
#include "config/connection/connection.h"

#include <string.h>

#define LIVE (IN(DASHBOARD) | IN(SNAPSHOT) | IN(CHECK) | IN(WAIT) | IN(REPORT) | IN(SERVE))
#define STORING (LIVE & ~IN(WAIT))
#define ATTACHING (LIVE & ~IN(SERVE))
#define CONNECTED (LIVE | IN(PEEK) | IN(DOCTOR) | IN(PROBE))
#define JUDGING (LIVE | IN(DEMO) | IN(REPLAY))
#define FILTERED (JUDGING | IN(DOCTOR))
#define ANYWHERE (CONNECTED | JUDGING)

#define CLUSTER(name) offsetof(struct cluster_options, name)
#define CONNECTION(name) offsetof(struct connection, name)
#define RULE(name) offsetof(struct filter_rules, name)
#define PROGRAM(name) offsetof(struct options, name)

static const struct option_spec connection_table[] = {
    {"bootstrap-server", 'b', OPTION_TEXT, CLUSTER(bootstrap), CONNECTED, "HOSTS",
     .help = "brokers to start from: HOST:PORT,...", .check = address_check_list},
    {"command-config", 'F', OPTION_PATH, CLUSTER(command_config), CONNECTED, "FILE",
     .help = "Java, kcat or librdkafka client properties"},
    {"attach", 0, OPTION_TEXT, CLUSTER(attach.url), ATTACHING, "URL",
     .help = "read from this `lagtop serve`, not from Kafka"},
    {"attach-token-file", 0, OPTION_PATH, CLUSTER(attach.token_file), ATTACHING, "FILE",
     .help = "the token that `serve` requires", .advanced = true},
    {"attach-ca", 0, OPTION_PATH, CLUSTER(attach.ca_file), ATTACHING, "FILE",
     .help = "trust this CA for --attach", .advanced = true},
    {"timeout", 0, OPTION_DURATION, CLUSTER(timeout_ms), ANYWHERE, "DURATION", "10s",
     "how long to wait for a cluster", .least = 100, .most = HOUR_MS},
    {0},
};

static const struct option_spec credentials_table[] = {
    {"property", 'X', OPTION_LIST, CONNECTION(given_properties), CONNECTED, "KEY=VALUE",
     .help = "one client property", .secret = true, .check = property_check_pair},
    {"map-address", 0, OPTION_LIST, CONNECTION(given_routes), CONNECTED, "FROM=TO",
     .help = "reach an advertised HOST:PORT at another", .check = address_check_route},
    {"ask-password", 0, OPTION_FLAG, CONNECTION(ask_password), CONNECTED, .help = "ask for the SASL password",
     .advanced = true},
    {"token-command", 0, OPTION_TEXT, CONNECTION(token_command), CONNECTED, "COMMAND",
     .help = "prints an OAUTHBEARER token", .secret = true, .advanced = true},
    {"aws-profile", 0, OPTION_TEXT, CONNECTION(aws_profile), CONNECTED, "NAME",
     .help = "the profile for MSK IAM", .advanced = true},
    {"aws-region", 0, OPTION_TEXT, CONNECTION(aws_region), CONNECTED, "NAME",
     .help = "the region for MSK IAM", .advanced = true},
    {0},
};

static const struct option_spec filter_table[] = {
    {"group", 0, OPTION_LIST, RULE(named_groups), FILTERED | IN(PEEK), "NAME",
     .help = "this group, even if it is not listed"},
    {"groups", 0, OPTION_LIST, RULE(groups), FILTERED, "REGEX", .help = "groups that match",
     .check = regex_check},
    {"exclude-groups", 0, OPTION_LIST, RULE(excluded_groups), FILTERED, "REGEX",
     .help = "not the groups that match", .check = regex_check},
    {"topics", 0, OPTION_LIST, RULE(topics), FILTERED, "REGEX", .help = "topics that match",
     .check = regex_check},
    {"exclude-topics", 0, OPTION_LIST, RULE(excluded_topics), FILTERED, "REGEX",
     .help = "not the topics that match", .check = regex_check},
    {0},
};

static const struct option_spec polling_table[] = {
    {"interval", 0, OPTION_DURATION, CLUSTER(interval_ms), LIVE | IN(DEMO), "DURATION", "2s",
     "how often to poll", .least = 100, .most = HOUR_MS},
    {"history", 0, OPTION_DURATION, CLUSTER(history_ms), LIVE, "DURATION", "1h",
     "the past to rebuild at launch; 0 is off", .most = DAY_MS},
    {"history-bytes", 0, OPTION_BYTES, CLUSTER(history_bytes), LIVE, "SIZE", "64MB",
     "the most to read for --history", .advanced = true},
    {"history-requests", 0, OPTION_NUMBER, CLUSTER(history_requests), LIVE, "N", "2000",
     "the most requests for --history", .most = 10000000, .advanced = true},
    {"request-budget", 0, OPTION_NUMBER, CLUSTER(request_budget), LIVE, "N",
     .help = "requests a second while watching; 0 is automatic", .most = 1000000, .advanced = true},
    {"connect-status-topic", 0, OPTION_LIST, CLUSTER(connect_status_topics), LIVE | IN(DOCTOR), "NAME",
     .help = "Connect's status topic, if its name is unusual", .advanced = true},
    {"no-follow", 0, OPTION_FLAG, CLUSTER(no_follow), LIVE,
     .help = "poll for commits; do not follow __consumer_offsets", .advanced = true},
    {"no-peek", 0, OPTION_FLAG, CLUSTER(no_peek), JUDGING | IN(PEEK),
     .help = "never read a record, even on a key press"},
    {"inactive-after", 0, OPTION_DURATION, CLUSTER(inactive_after_ms), JUDGING, "DURATION",
     .help = "unowned and this far behind is INACTIVE (24h)", .least = SECOND_MS, .advanced = true},
    {"delay-floor", 0, OPTION_DURATION, CLUSTER(delay_floor_ms), JUDGING, "DURATION",
     .help = "growth below this delay is no warning (45s)", .least = 1, .advanced = true},
    {0},
};

static bool check_time(const char *text, struct error *error)
{
    return moment_parse(text, &(struct moment){0}, error);
}

static const char *const alert_on_names[] = {
    [ALERT_ON_GROUPS] = "groups", [ALERT_ON_INCIDENTS] = "incidents", NULL};

static const struct option_spec program_table[] = {
    {"config", 0, OPTION_PATH, PROGRAM(config), ANYWHERE, "FILE",
     .help = "in place of ~/.config/lagtop/config.ini", .flag_only = true},
    {"cluster", 0, OPTION_LIST, PROGRAM(wanted_clusters), CONNECTED, "NAME",
     .help = "only this cluster of the config file"},
    {"output", 'o', OPTION_CHOICE, PROGRAM(format),
     IN(SNAPSHOT) | IN(DEMO) | IN(REPLAY) | IN(REPORT) | IN(PEEK) | IN(PROBE), "FORMAT", .help = "print as",
     .choices = format_names},
    {"alert-on", 0, OPTION_CHOICE, PROGRAM(alert_on), IN(CHECK) | IN(SERVE), "WHAT", "groups",
     "groups, or incidents: one alert per cause", .choices = alert_on_names},
    {"watch", 0, OPTION_DURATION, PROGRAM(watch_ms), IN(SNAPSHOT) | IN(CHECK) | IN(DEMO) | IN(PROBE),
     "DURATION", .help = "run for this long before printing"},
    {"at", 0, OPTION_TEXT, PROGRAM(at), IN(SNAPSHOT) | IN(REPLAY), "TIME",
     .help = "print the state at -10m, 09:40 or an ISO 8601 time", .flag_only = true, .check = check_time},
    {"since", 0, OPTION_TEXT, PROGRAM(since), IN(REPORT), "TIME",
     .help = "from -3h, 09:40 or an ISO 8601 time", .flag_only = true, .check = check_time},
    {"until", 0, OPTION_TEXT, PROGRAM(until), IN(REPORT), "TIME", .help = "up to this time",
     .flag_only = true, .check = check_time},
    {"incident", 0, OPTION_TEXT, PROGRAM(incident), IN(REPORT), "ID", .help = "only this incident",
     .flag_only = true},
    {"demo", 0, OPTION_FLAG, PROGRAM(demo), IN(REPORT), .help = "of the simulated clusters of `lagtop demo`",
     .flag_only = true},
    {"with-history", 0, OPTION_FLAG, PROGRAM(with_history), IN(SNAPSHOT) | IN(DEMO) | IN(REPLAY),
     .help = "add each group's history to JSON"},
    {"what-if-members", 0, OPTION_NUMBER, PROGRAM(what_if_members), IN(SNAPSHOT) | IN(DEMO) | IN(REPLAY), "N",
     .help = "add the time to catch up with N members", .least = 1, .most = 100000, .flag_only = true},
    {"record", 0, OPTION_PATH, PROGRAM(record), STORING & ~IN(REPORT), "FILE",
     .help = "append what is seen, for `lagtop replay`"},
    /* The config file's `record` is for watching real clusters: the others take only the flag. */
    {"record", 0, OPTION_PATH, PROGRAM(record), IN(DEMO) | IN(REPORT), "FILE",
     .help = "append what is seen, for `lagtop replay`", .flag_only = true},
    {"record", 0, OPTION_PATH, PROGRAM(record), IN(REPLAY), "FILE", .help = "append what passes the filters",
     .advanced = true, .flag_only = true},
    {"store", 0, OPTION_PATH, PROGRAM(store.folder), STORING, "DIR", .help = "where what is seen is kept"},
    {"store", 0, OPTION_PATH, PROGRAM(store.folder), IN(REPLAY), "DIR",
     .help = "add the recording to this store", .advanced = true, .flag_only = true},
    {"no-store", 0, OPTION_FLAG, PROGRAM(store.is_off), STORING, .help = "keep nothing on disk",
     .advanced = true},
    {"keep", 0, OPTION_DURATION, PROGRAM(store.keep_ms), STORING | IN(REPLAY), "DURATION", "30d",
     "how far back the store goes", .least = HOUR_MS, .most = 3660 * DAY_MS, .advanced = true},
    {"store-bytes", 0, OPTION_BYTES, PROGRAM(store.most_bytes), STORING | IN(REPLAY), "SIZE", "2GB",
     "the most that the store takes", .least = 1000000, .advanced = true},
    {"speed", 0, OPTION_NUMBER, PROGRAM(speed), IN(REPLAY), "N",
     .help = "play from the start, at N times real time", .most = 100000},
    {"crowd", 0, OPTION_NUMBER, PROGRAM(demo_groups), IN(DEMO), "N",
     .help = "add N healthy groups of 50 partitions", .most = 20000},
    {"help", 'h', OPTION_FLAG, PROGRAM(help), ANYWHERE, .help = "the common options", .advanced = true,
     .flag_only = true},
    {"help-all", 0, OPTION_FLAG, PROGRAM(help_all), ANYWHERE, .help = "every option", .advanced = true,
     .flag_only = true},
    {"version", 'V', OPTION_FLAG, PROGRAM(version), ANYWHERE, .help = "the versions of lagtop and librdkafka",
     .advanced = true, .flag_only = true},
    {0},
};

static const struct option_spec *const tables[AREA_COUNT] = {
    [AREA_CONNECTION] = connection_table, [AREA_CREDENTIALS] = credentials_table,
    [AREA_FILTERS] = filter_table,        [AREA_POLLING] = polling_table,
    [AREA_PROBE] = probe_option_table,    [AREA_PROGRAM] = program_table,
    [AREA_UI] = ui_option_table,          [AREA_SERVE] = serve_option_table,
    [AREA_SCHEMAS] = schema_option_table, [AREA_PEEK] = peek_option_table,
    [AREA_WAIT] = wait_option_table,
};

bool option_step(struct option_row *row)
{
    row->spec = row->spec ? row->spec + 1 : tables[row->area];
    while (!row->spec->name) {
        if (++row->area == AREA_COUNT)
            return false;
        row->spec = tables[row->area];
    }
    return true;
}

static struct option_row find(const char *name, char letter, enum command command)
{
    struct option_row found = {0};
    for (struct option_row row = {0}; option_step(&row);) {
        bool matches = name ? strcmp(row.spec->name, name) == 0 : row.spec->letter == letter;
        if (matches && (!found.spec || option_is_in(row.spec, command)))
            found = row;
    }
    return found;
}

struct option_row option_find(const char *name, enum command command)
{
    return find(name, 0, command);
}

struct option_row option_find_letter(char letter, enum command command)
{
    return find(NULL, letter, command);
}

const char *option_nearest(const char *typed, unsigned commands)
{
    struct nearest nearest = {.typed = typed};
    for (struct option_row row = {0}; option_step(&row);)
        if (row.spec->commands & commands)
            nearest_offer(&nearest, row.spec->name);
    return nearest.word;
}

void *option_base(struct option_row row, struct options *options, struct cluster_options *cluster)
{
    void *const bases[AREA_COUNT] = {
        [AREA_CONNECTION] = cluster,        [AREA_CREDENTIALS] = cluster->connection,
        [AREA_FILTERS] = &cluster->rules,   [AREA_POLLING] = cluster,
        [AREA_PROBE] = &cluster->probe,     [AREA_PROGRAM] = options,
        [AREA_UI] = &options->ui,           [AREA_SERVE] = &options->serve,
        [AREA_SCHEMAS] = &cluster->schemas, [AREA_PEEK] = &options->peek,
        [AREA_WAIT] = &options->wait,
    };
    return bases[row.area];
}
