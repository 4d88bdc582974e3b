#include "config/options.h"

#include "config/command_line.h"
#include "config/connection.h"
#include "config/option_value.h"

#include <string.h>

static void add_initial_values(struct settings *settings, enum command command)
{
    for (struct option_row row = {0}; option_step(&row);)
        if (row.spec->initial && option_find(row.spec->name, command).spec == row.spec)
            settings_add(settings, row, row.spec->initial, row.spec->name);
}

static bool load_cluster(struct options *options, struct cluster_options *cluster,
                         const struct settings *initial, const struct settings *flags, struct error *error)
{
    cluster->connection = mem_alloc(sizeof *cluster->connection);
    if (!settings_apply_to_cluster(initial, options, cluster, error) ||
        !settings_apply_to_cluster(flags, options, cluster, error))
        return false;
    if (cluster->bootstrap)
        cluster->name = mem_strndup(cluster->bootstrap, strcspn(cluster->bootstrap, ","));
    cluster->filter = filter_new(&cluster->rules, error);
    return cluster->filter;
}

static bool load(struct options *options, const struct settings *initial, const struct settings *flags,
                 struct error *error)
{
    if (!settings_apply_to_program(initial, options, error) ||
        !settings_apply_to_program(flags, options, error))
        return false;
    options->help |= options->help_all;
    if (options->help || options->version)
        return true;
    if (!load_cluster(options, &options->defaults, initial, flags, error))
        return false;
    if (options->command == COMMAND_REPLAY && !options->file)
        return error_set(error, "replay needs a recording: lagtop replay FILE");
    if (options->command == COMMAND_REPLAY || options->command == COMMAND_DEMO)
        return true;
    if (!options->defaults.bootstrap)
        return error_set(error,
                         "no cluster to open: give -b HOST:PORT, or try `lagtop demo`, which needs none");
    vec_push(&options->clusters, (struct cluster_options){0});
    return load_cluster(options, options->clusters.items, initial, flags, error);
}

bool options_load(struct options *options, size_t argc, char *const argv[], struct error *error)
{
    *options = (struct options){0};
    for (size_t i = 0; i < argc; i++)
        strings_add(&options->arguments, argv[i]);
    struct settings initial = {0}, flags = {0};
    bool loaded = command_line_read(options, &flags, error);
    add_initial_values(&initial, options->command);
    loaded = loaded && load(options, &initial, &flags, error);
    settings_free(&initial);
    settings_free(&flags);
    return loaded;
}

static void free_cluster(struct options *options, struct cluster_options *cluster)
{
    if (!cluster->connection)
        return;
    for (struct option_row row = {0}; option_step(&row);)
        if (option_is_per_cluster(row))
            option_value_clear(row.spec, option_base(row, options, cluster));
    free(cluster->name);
    free(cluster->connection);
    filter_free(cluster->filter);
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
