#include "config/settings.h"

#include "config/option_value.h"

#include <string.h>

void settings_add(struct settings *settings, struct option_row row, const char *value, const char *origin)
{
    vec_push(settings, (struct setting){row, mem_strdup(value), mem_strdup(origin)});
}

const struct setting *settings_find(const struct settings *settings, const char *name)
{
    const struct setting *last = NULL;
    for (struct setting *setting = settings->items; setting != settings->items + settings->count; setting++)
        if (strcmp(setting->row.spec->name, name) == 0)
            last = setting;
    return last;
}

void settings_free(struct settings *settings)
{
    for (struct setting *setting = settings->items; setting != settings->items + settings->count; setting++) {
        free(setting->value);
        free(setting->origin);
    }
    vec_free(settings);
}

static bool replaces_a_list(const struct option_spec *spec)
{
    return spec->type == OPTION_LIST && !strchr(spec->argument, '=');
}

/* `cluster` is NULL for the program. */
static bool concerns(const struct setting *setting, const struct options *options,
                     const struct cluster_options *cluster)
{
    if (option_is_per_cluster(setting->row))
        return cluster;
    return !cluster && option_is_in(setting->row.spec, options->command);
}

static bool apply(const struct settings *settings, struct options *options, struct cluster_options *cluster,
                  struct error *error)
{
    struct cluster_options *target = cluster ? cluster : &options->defaults;
    for (struct setting *setting = settings->items; setting != settings->items + settings->count; setting++)
        if (concerns(setting, options, cluster) && replaces_a_list(setting->row.spec))
            option_value_clear(setting->row.spec, option_base(setting->row, options, target));

    for (struct setting *setting = settings->items; setting != settings->items + settings->count; setting++) {
        if (!concerns(setting, options, cluster))
            continue;
        if (!option_value_set(setting->row.spec, option_base(setting->row, options, target), setting->value,
                              error))
            return error_set(error, "%s: %s", setting->origin, error->text);
    }
    return true;
}

bool settings_apply_to_cluster(const struct settings *settings, struct options *options,
                               struct cluster_options *cluster, struct error *error)
{
    /* Names and patterns are one choice of groups: --group alone means only that group. */
    if (settings_find(settings, "group") || settings_find(settings, "groups")) {
        strings_free(&cluster->rules.named_groups);
        strings_free(&cluster->rules.groups);
    }
    return apply(settings, options, cluster, error);
}

bool settings_apply_to_program(const struct settings *settings, struct options *options, struct error *error)
{
    return apply(settings, options, NULL, error);
}
