/* Applies the layers of settings, each overriding the last: built-in defaults, the config file, a cluster's
 * section, then the flags. */
#include "config/options.h"

#include "base/clock.h"
#include "base/moment.h"
#include "base/nearest.h"
#include "base/shared.h"
#include "base/text.h"
#include "base/units.h"
#include "config/command.h"
#include "config/command_line.h"
#include "config/config_file.h"
#include "config/connection/connection.h"
#include "config/connection/merge.h"
#include "config/connection/password.h"
#include "config/option_value.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

struct options_loader {
    struct options *options;
    const struct options *old; /* when loading again */
    struct settings initial, flags;
    struct config_file file;
    struct properties flag_properties; /* read once for all clusters, since -F may name a pipe */
    struct error *error;
};

static void add_overrides(struct cluster_options *cluster, const struct config_file *file, const char *name)
{
    vec_each(section, &file->groups) {
        bool applies = section->clusters.count == 0;
        vec_each(limit, &section->clusters)
            applies |= text_equal(*limit, name);
        if (!applies)
            continue;
        struct group_options copy = section->options;
        copy.pattern = mem_strdup(copy.pattern);
        copy.team = mem_strdup(copy.team);
        copy.runbook = mem_strdup(copy.runbook);
        copy.writes = (struct strings){0};
        vec_each(topic, &section->options.writes)
            strings_add(&copy.writes, *topic);
        vec_push(&cluster->groups, copy);
    }
}

static bool apply_layers(struct options_loader *loader, struct cluster_options *cluster,
                         const struct settings *section)
{
    cluster->connection = connection_new();
    cluster->every_topic = loader->options->command == COMMAND_SERVE;
    const struct settings *layers[] = {&loader->initial, &loader->file.defaults, section, &loader->flags};
    for (size_t i = 0; i < COUNT_OF(layers); i++)
        if (!settings_apply_to_cluster(layers[i], loader->options, cluster, loader->error))
            return false;
    add_overrides(cluster, &loader->file, cluster->name);
    cluster->filter = filter_new(&cluster->rules, loader->error);
    return cluster->filter;
}

static bool load_connection(struct options_loader *loader, struct cluster_options *cluster,
                            const struct settings *section)
{
    /* Only the highest layer's file of properties is read. */
    bool section_file = !settings_find(&loader->flags, "command-config");
    bool default_file = section_file && !settings_find(section, "command-config");
    struct connection *connection = cluster->connection;
    if (!merge_properties(&loader->file.defaults, default_file, &connection->properties, loader->error) ||
        !merge_properties(section, section_file, &connection->properties, loader->error))
        return false;
    map_each(walk, &loader->flag_properties.by_key)
        properties_add(&connection->properties, walk.value);
    struct properties of_registry = schema_options_take_properties(&connection->properties);
    const bool ok =
        connection_resolve(connection, loader->error) &&
        (!option_is_in(schema_option_table, loader->options->command) ||
         schema_options_resolve(&cluster->schemas, &of_registry, &connection->properties, loader->error));
    properties_free(&of_registry);
    if (!ok)
        return false;

    mem_replace(&cluster->bootstrap, properties_value(&connection->properties, "bootstrap.servers"));
    if (!cluster->name)
        cluster->name = mem_strndup(cluster->bootstrap, strcspn(cluster->bootstrap, ","));
    return password_complete(cluster, loader->old, loader->error);
}

static bool gives_address(const struct options_loader *loader)
{
    return properties_value(&loader->flag_properties, "bootstrap.servers");
}

/* The highest layer that names a source decides. Where one names both, the address is for `serve`. */
static bool is_attached(const struct options_loader *loader, const struct cluster_options *cluster,
                        const struct settings *section)
{
    if (!cluster->attach.url || gives_address(loader) || loader->options->store.is_only_source ||
        !option_is_in(option_find("attach", loader->options->command).spec, loader->options->command))
        return false;
    return settings_find(&loader->flags, "attach") || settings_find(section, "attach") ||
           !merge_may_give_address(section);
}

static size_t count_sections_with(const struct options_loader *loader, const struct setting *attach)
{
    size_t count = 0;
    vec_each(section, &loader->file.clusters) {
        const struct setting *other = settings_find(&section->settings, "attach");
        count += other && text_equal(other->value, attach->value);
    }
    return count;
}

static bool load_source(struct options_loader *loader, struct cluster_options *cluster,
                        const struct settings *section)
{
    if (!is_attached(loader, cluster, section)) {
        mem_replace(&cluster->attach.url, NULL);
        if (!loader->options->store.is_only_source || (gives_address(loader) && !cluster->name))
            return load_connection(loader, cluster, section);
        cluster->stands_for_all = !cluster->name;
        cluster->name = cluster->name ? cluster->name : mem_strdup("");
        return true;
    }
    if (!attach_options_load(&cluster->attach, loader->error))
        return false;
    const struct setting *key = settings_find(section, "attach");
    cluster->stands_for_all = !cluster->name;
    cluster->attach.takes_only_cluster =
        key && !settings_find(&loader->flags, "attach") && count_sections_with(loader, key) == 1;
    if (!cluster->name)
        cluster->name = mem_strdup(attach_options_address(&cluster->attach));
    return true;
}

static bool check_status_topics(const struct cluster_options *cluster, struct error *error)
{
    vec_each(topic, &cluster->connect_status_topics)
        if (filter_may_be_connect_config(*topic))
            return error_set(
                error,
                "--connect-status-topic %s looks like Connect's config topic, which holds secrets: "
                "give the workers' status.storage.topic",
                *topic);
    return true;
}

/* `name` may be NULL, or have no section. */
static bool open_cluster(struct options_loader *loader, const char *name)
{
    static const struct settings no_settings;
    const struct cluster_section *found = name ? config_file_cluster(&loader->file, name) : NULL;
    const struct settings *section = found ? &found->settings : &no_settings;

    struct options *options = loader->options;
    vec_each(open, &options->clusters)
        if (text_equal(open->name, name))
            return true;
    vec_push(&options->clusters, (struct cluster_options){.name = mem_strdup(name), .has_section = found});
    struct cluster_options *cluster = &options->clusters.items[options->clusters.count - 1];
    if (apply_layers(loader, cluster, section) && check_status_topics(cluster, loader->error) &&
        load_source(loader, cluster, section))
        return true;
    return found && error_set(loader->error, "%s (cluster %s)", loader->error->text, name);
}

static bool refuse_cluster(const struct options_loader *loader, const char *name)
{
    struct nearest nearest = {.typed = name};
    vec_each(section, &loader->file.clusters)
        nearest_offer(&nearest, section->name);
    if (nearest.word)
        return error_set(loader->error, "%s has no cluster '%s'; did you mean '%s'?", loader->file.path, name,
                         nearest.word);
    return error_set(loader->error, "no cluster '%s' is configured: add [cluster %s] to %s", name, name,
                     loader->file.path ? loader->file.path : "~/.config/lagtop/config.ini");
}

static bool open_wanted_clusters(struct options_loader *loader, bool has_address)
{
    const struct strings *wanted = &loader->options->wanted_clusters;
    if (has_address && wanted->count > 1)
        return error_set(loader->error, "an address on the command line fits one --cluster, not several");
    /* With no sections to mistake it for, --cluster gives a name to the address. */
    bool only_names = (has_address && loader->file.clusters.count == 0) ||
                      loader->options->defaults.attach.url || loader->options->store.is_only_source;
    vec_each(name, wanted) {
        if (!only_names && !config_file_cluster(&loader->file, *name))
            return refuse_cluster(loader, *name);
        if (!open_cluster(loader, *name))
            return false;
    }
    return true;
}

/* In kcat's own order; it was once called kafkacat. NULL if there is none. */
static char *find_kcat_file(void)
{
    const char *places[] = {getenv("KCAT_CONFIG"), getenv("KAFKACAT_CONFIG"), "~/.config/kcat.conf",
                            "~/.config/kafkacat.conf"};
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        if (!places[i] || !*places[i])
            continue;
        char *path = option_value_path(places[i]);
        if (access(path, F_OK) == 0)
            return path;
        free(path);
        if (*places[i] != '~') /* a file that was named is the only choice */
            break;
    }
    return NULL;
}

/* kcat's file is a last resort: its credentials are never sent to an address that came from elsewhere. */
static bool open_default_cluster(struct options_loader *loader)
{
    if (loader->options->defaults.attach.url || merge_may_give_address(&loader->file.defaults) ||
        settings_find(&loader->flags, "command-config"))
        return open_cluster(loader, NULL);
    char *path = find_kcat_file();
    if (!path)
        return connection_refuse_no_address(loader->error);
    settings_add(&loader->file.defaults, option_find("command-config", loader->options->command), path,
                 "kcat");
    free(path);
    return open_cluster(loader, NULL);
}

static bool open_clusters(struct options_loader *loader)
{
    if (!merge_properties(&loader->flags, true, &loader->flag_properties, loader->error))
        return false;
    bool has_address = gives_address(loader), attaches = settings_find(&loader->flags, "attach");
    if (has_address && attaches)
        return error_set(loader->error,
                         "--attach takes the place of a connection: give it or an address, not both");
    if (attaches && settings_find(&loader->flags, "store"))
        return error_set(loader->error, "an attached lagtop reads the store of `serve`: leave out --store");
    if ((has_address || attaches || loader->options->store.is_only_source) &&
        !settings_find(&loader->flags, "cluster"))
        return open_cluster(loader, NULL);
    if (loader->options->wanted_clusters.count)
        return open_wanted_clusters(loader, has_address);
    vec_each(section, &loader->file.clusters)
        if (!open_cluster(loader, section->name))
            return false;
    return loader->file.clusters.count || open_default_cluster(loader);
}

/* The core has one clock, and an attached one follows that of its `serve`. */
static bool check_one_serve(const struct options *options, struct error *error)
{
    const struct cluster_options *first = options->clusters.items;
    vec_each(cluster, &options->clusters)
        if (!text_equal(cluster->attach.url, first->attach.url))
            return error_set(
                error,
                "cluster %s is read from %s and cluster %s from %s, but one run reads either Kafka or one "
                "`serve`: choose with --cluster",
                first->name, first->attach.url ? first->attach.url : "Kafka", cluster->name,
                cluster->attach.url ? cluster->attach.url : "Kafka");
    return true;
}

/* `doctor` checks their `groups=`. They stay unexpanded, since only `serve` need have the secret in a URL. */
static void list_webhooks(struct options_loader *loader)
{
    vec_each(setting, &loader->file.defaults)
        if (text_equal(setting->row.spec->name, "webhook"))
            strings_add(&loader->options->serve.webhooks, setting->value);
}

static bool load_program(struct options_loader *loader)
{
    struct options *options = loader->options;
    if (!config_file_read(&loader->file, options->config, options->command, loader->error))
        return false;
    const struct settings *layers[] = {&loader->initial, &loader->file.defaults, &loader->flags};
    for (size_t i = 0; i < COUNT_OF(layers); i++)
        if (!settings_apply_to_program(layers[i], options, loader->error))
            return false;
    if (options->command == COMMAND_DOCTOR)
        list_webhooks(loader);
    mem_replace(&options->config, loader->file.path);
    options->serve.config = options->config;
    /* The file's format is for the commands that have it. */
    if (!(command_table[options->command].formats & (1U << options->format)))
        options->format = FORMAT_DEFAULT;
    return true;
}

/* What decides whether the config file is read, and which. */
static bool read_flags(struct options_loader *loader)
{
    struct options *options = loader->options;
    if (!command_line_read(options, &loader->flags, loader->error))
        return false;
    vec_each(flag, &loader->flags)
        if (flag->row.area == AREA_PROGRAM && flag->row.spec->flag_only &&
            !option_value_set(flag->row.spec, options, flag->value, loader->error))
            return error_set(loader->error, "%s: %s", flag->origin, loader->error->text);
    options->help |= options->help_all;
    return true;
}

static const char *absolute_path_in(const char *variable)
{
    const char *value = getenv(variable);
    return value && *value == '/' ? value : NULL;
}

/* systemd's variable may list several folders. */
static void choose_store(struct options *options)
{
    const char *unit = absolute_path_in("STATE_DIRECTORY"), *state = absolute_path_in("XDG_STATE_HOME"),
               *home = absolute_path_in("HOME");
    struct store_options *store = &options->store;
    if (store->is_off || options_attach(options) ||
        (!options->clusters.count && options->command != COMMAND_REPLAY))
        mem_replace(&store->folder, NULL);
    else if (!store->folder && (1U << options->command & (IN(DASHBOARD) | IN(SERVE) | IN(REPORT))))
        store->folder = unit    ? mem_strndup(unit, strcspn(unit, ":"))
                        : state ? mem_format("%s/lagtop", state)
                        : home  ? mem_format("%s/.local/state/lagtop", home)
                                : NULL;
}

static bool time_ago(const char *text, int64_t *ago_ms, struct error *error)
{
    struct moment moment;
    if (!moment_parse(text, &moment, error))
        return false;
    int64_t now_ms = clock_wall_ms();
    *ago_ms = now_ms - moment_resolve(moment, now_ms);
    return true;
}

/* The past is rebuilt that far back, and for a while before it, on which a verdict rests. */
static void extend_history(struct options *options, int64_t ago_ms)
{
    const int64_t lead_ms = 30 * MINUTE_MS;
    vec_each(cluster, &options->clusters)
        cluster->history_ms = max64(cluster->history_ms, min64(ago_ms + lead_ms, DAY_MS));
}

static bool reach_back(struct options *options, struct error *error)
{
    const char *earliest = options->at ? options->at : options->since ? options->since : options->until;
    int64_t ago_ms = 0;
    if (!earliest)
        return true;
    if (!time_ago(earliest, &ago_ms, error))
        return false;
    if (options->at &&
        (ago_ms < 0 || (ago_ms > DAY_MS && !options->store.folder && !options_attach(options))))
        return error_set(error, "--at %s is %s", options->at,
                         ago_ms < 0 ? "in the future"
                                    : "over a day ago, which only a recording, --store or --attach can show");
    extend_history(options, ago_ms);
    return true;
}

/* A report has one source. The config file's clusters are not meant if another is named. */
static bool check_one_source(const struct options_loader *loader)
{
    const struct options *options = loader->options;
    const char *named = options->file ? "a recording" : options->demo ? "--demo" : NULL;
    if (options->file && options->demo)
        return error_set(loader->error, "give a recording or --demo, not both");
    vec_each(flag, &loader->flags) {
        bool connects =
            option_is_in(flag->row.spec, COMMAND_PROBE) && !option_is_in(flag->row.spec, COMMAND_REPLAY);
        if (named && text_equal(flag->row.spec->name, "store"))
            return error_set(loader->error, "give %s or --store, not both", named);
        if (named && (connects || text_equal(flag->row.spec->name, "attach")))
            return error_set(loader->error, "%s is for a connection to a cluster, and does not go with %s",
                             flag->origin, named);
    }
    return true;
}

static bool load(struct options_loader *loader)
{
    struct options *options = loader->options;
    if (!read_flags(loader))
        return false;
    if (options->help || options->version)
        return true;
    if (options->command == COMMAND_REPLAY && !options->file)
        return error_set(loader->error, "replay needs a recording: lagtop replay FILE");
    if (options->command == COMMAND_REPORT && !check_one_source(loader))
        return false;
    if (options->command == COMMAND_PEEK &&
        !peek_options_check_flags(&options->peek, &loader->flags, loader->error))
        return false;

    for (struct option_row row = {0}; option_step(&row);)
        if (row.spec->initial && option_find(row.spec->name, options->command).spec == row.spec)
            settings_add(&loader->initial, row, row.spec->initial, row.spec->name);
    if (!load_program(loader) || !apply_layers(loader, &options->defaults, &(struct settings){0}))
        return false;
    options->store.is_only_source = options->command == COMMAND_REPORT && !options->store.is_off &&
                                    settings_find(&loader->flags, "store");
    bool needs_none = options->file || options->demo || options->command == COMMAND_DEMO ||
                      options->serve.test_notification;
    if (!needs_none && !(open_clusters(loader) && check_one_serve(options, loader->error)))
        return false;
    choose_store(options);
    return needs_none || reach_back(options, loader->error);
}

static bool load_arguments(struct options *options, size_t argc, char *const argv[],
                           const struct options *old, struct error *error)
{
    *options = (struct options){0};
    for (size_t i = 0; i < argc; i++)
        strings_add(&options->arguments, argv[i]);
    struct options_loader loader = {.options = options, .old = old, .error = error};
    bool loaded = load(&loader);
    settings_free(&loader.initial);
    settings_free(&loader.flags);
    config_file_free(&loader.file);
    properties_free(&loader.flag_properties);
    return loaded;
}

bool options_load(struct options *options, size_t argc, char *const argv[], struct error *error)
{
    return load_arguments(options, argc, argv, NULL, error);
}

/* A pipe would seem to hold no settings the second time, and so no token and no login; or it would block. */
static bool can_read_again(const char *path, struct error *error)
{
    struct stat status;
    return !path || stat(path, &status) != 0 || !S_ISFIFO(status.st_mode) ||
           error_set(error, "%s is a pipe, which cannot be read again: restart, or use a file", path);
}

bool options_reload(struct options *options, const struct options *old, struct error *error)
{
    *options = (struct options){0};
    if (!can_read_again(old->config, error) || !can_read_again(old->serve.token_file, error))
        return false;
    vec_each(cluster, &old->clusters)
        if (!can_read_again(cluster->command_config, error))
            return false;
    return load_arguments(options, old->arguments.count, old->arguments.items, old, error);
}

static void free_cluster(struct options *options, struct cluster_options *cluster)
{
    /* The connection frees its own fields, once the last client has let go of it. */
    for (struct option_row row = {0}; option_step(&row);)
        if (option_is_per_cluster(row) && row.area != AREA_CREDENTIALS)
            option_value_clear(row.spec, option_base(row, options, cluster));
    shared_release(cluster->connection);
    filter_free(cluster->filter);
    free(cluster->attach.token);
    shared_release(cluster->schemas.registry);
    vec_each(group, &cluster->groups)
        group_options_free(group);
    vec_free(&cluster->groups);
    free(cluster->name);
}

void options_free(struct options *options)
{
    for (struct option_row row = {0}; option_step(&row);)
        if (!option_is_per_cluster(row))
            option_value_clear(row.spec, option_base(row, options, &options->defaults));
    vec_each(cluster, &options->clusters)
        free_cluster(options, cluster);
    vec_free(&options->clusters);
    free_cluster(options, &options->defaults);
    free(options->file);
    strings_free(&options->arguments);
    *options = (struct options){0};
}

const struct attach_options *options_attach(const struct options *options)
{
    return options->clusters.count && options->clusters.items->attach.url ? &options->clusters.items->attach
                                                                          : NULL;
}

const struct cluster_options *options_of_cluster(const struct options *options, const char *name)
{
    vec_each(cluster, &options->clusters)
        if (text_equal(cluster->name, name) || cluster->stands_for_all)
            return cluster;
    return NULL;
}
