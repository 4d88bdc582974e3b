#include "config/config_file.h"

#include "base/nearest.h"
#include "base/regex.h"
#include "config/connection/properties.h"
#include "config/ini_file.h"
#include "config/option_value.h"
#include "config/text_file.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

enum section_kind {
    SECTION_DEFAULTS,
    SECTION_KEYS,
    SECTION_CLUSTER, /* this one and those after it have a name */
    SECTION_GROUP,
    SECTION_GROUPS,
    SECTION_COUNT
};

static const char *const section_words[SECTION_COUNT] = {"defaults", "keys", "cluster", "group", "groups"};

static bool check_topic(const char *name, struct error *error)
{
    const char *const allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-";
    return !name[strspn(name, allowed)] ||
           error_set(error,
                     "'%s' is not a topic's name, which has only letters, digits, '.', '_' and '-'; "
                     "repeat the key for each topic",
                     name);
}

/* It becomes a link in reports and messages, so no other scheme is taken. */
static bool check_runbook(const char *url, struct error *error)
{
    bool is_web = strncasecmp(url, "https://", 8) == 0 || strncasecmp(url, "http://", 7) == 0;
    return is_web || error_set(error, "'%s' is not a URL; begin it with https:// or http://", url);
}

static const struct option_spec group_table[] = {
    {"grace", 0, OPTION_DURATION, offsetof(struct group_section, options.grace_ms), .argument = "DURATION"},
    {"objective", 0, OPTION_DURATION, offsetof(struct group_section, options.objective_ms),
     .argument = "DURATION"},
    {"schedule", 0, OPTION_DURATION, offsetof(struct group_section, options.schedule_ms),
     .argument = "DURATION"},
    {"ignore", 0, OPTION_FLAG, .offset = offsetof(struct group_section, options.ignore)},
    {"writes", 0, OPTION_LIST, offsetof(struct group_section, options.writes), .argument = "TOPIC",
     .check = check_topic},
    {"team", 0, OPTION_TEXT, offsetof(struct group_section, options.team), .argument = "TEXT"},
    {"runbook", 0, OPTION_TEXT, offsetof(struct group_section, options.runbook), .argument = "URL",
     .check = check_runbook},
    {"cluster", 0, OPTION_LIST, offsetof(struct group_section, clusters), .argument = "NAME"},
    {0},
};

struct config_reader {
    struct config_file *file;
    enum command command;
    enum section_kind kind;
    struct settings *settings; /* of the present section, unless it is a group's */
};

struct cluster_section *config_file_cluster(const struct config_file *file, const char *name)
{
    vec_each(section, &file->clusters)
        if (strcmp(section->name, name) == 0)
            return section;
    return NULL;
}

/* "--Exclude_Groups" is exclude-groups. The caller frees the result. */
static char *canonical_key(const char *key)
{
    char *canonical = mem_strdup(key + strspn(key, "-"));
    for (char *at = canonical; *at; at++)
        *at = *at == '_' ? '-' : (char)tolower((unsigned char)*at);
    return canonical;
}

static bool find_section_kind(const char *word, enum section_kind *kind, struct error *error)
{
    struct nearest nearest = {.typed = word};
    for (*kind = 0; *kind < SECTION_COUNT; ++*kind) {
        if (strcmp(word, section_words[*kind]) == 0)
            return true;
        nearest_offer(&nearest, section_words[*kind]);
    }
    if (nearest.distance <= 2)
        return error_set(error, "unknown section '%s'; did you mean '%s'?", word, nearest.word);
    return error_set(error,
                     "unknown section '%s'; there are [cluster NAME], [group NAME], [groups REGEX], "
                     "[keys] and [defaults]",
                     word);
}

static bool enter_section(struct config_reader *reader, const char *name, struct error *error)
{
    struct config_file *file = reader->file;
    const char *word = section_words[reader->kind];
    if (reader->kind < SECTION_CLUSTER) {
        reader->settings = &file->defaults;
        return !*name || error_set(error, "[%s] takes no name", word);
    }
    if (!*name)
        return error_set(error, "the section needs a name: [%s NAME]", word);
    if (reader->kind == SECTION_CLUSTER) {
        if (!config_file_cluster(file, name))
            vec_push(&file->clusters, (struct cluster_section){mem_strdup(name), {.file = file->path}});
        reader->settings = &config_file_cluster(file, name)->settings;
        return true;
    }
    bool is_regex = reader->kind == SECTION_GROUPS;
    vec_push(&file->groups, (struct group_section){.options = {mem_strdup(name), .is_regex = is_regex}});
    return !is_regex || regex_check(name, error);
}

static bool open_section(struct config_reader *reader, const char *title, struct error *error)
{
    char *copy = mem_strdup(title), *name = copy + strcspn(copy, " \t");
    if (*name)
        *name++ = '\0';
    char *word = canonical_key(copy);
    bool ok = find_section_kind(word, &reader->kind, error) &&
              enter_section(reader, text_unquote(text_trim(name)), error);
    free(word);
    free(copy);
    return ok;
}

static void add_setting(struct config_reader *reader, const struct ini_entry *entry, struct option_row row,
                        const char *value)
{
    bool names_itself = row.spec->letter == 'X';
    char *origin = names_itself ? mem_format("%s:%d", entry->file, entry->line)
                                : mem_format("%s:%d: %s", entry->file, entry->line, entry->key);
    settings_add(reader->settings, row, value, origin);
    free(origin);
}

/* A secret or a command may hold anything; elsewhere ` # ...` is a comment. The caller frees the result. */
static char *value_of(const struct ini_entry *entry, bool secret)
{
    return secret || entry->quoted ? mem_strdup(entry->value) : ini_file_without_comment(entry->value);
}

/* Adds the line as one value of a KEY=VALUE option. */
static bool take_pair(struct config_reader *reader, const struct ini_entry *entry, const char *option,
                      bool secret)
{
    char *value = value_of(entry, secret), *pair = mem_format("%s=%s", entry->key, value);
    add_setting(reader, entry, option_find(option, reader->command), pair);
    free(pair);
    free(value);
    return true;
}

static const struct option_spec *find_group_key(const char *key)
{
    for (const struct option_spec *spec = group_table; spec->name; spec++)
        if (strcmp(spec->name, key) == 0)
            return spec;
    return NULL;
}

static bool take_group_key(struct config_reader *reader, const struct ini_entry *entry, const char *key,
                           struct error *error)
{
    const struct option_spec *spec = find_group_key(key);
    if (!spec) {
        struct nearest nearest = {.typed = key};
        for (spec = group_table; spec->name; spec++)
            nearest_offer(&nearest, spec->name);
        return error_set(error, "unknown key '%s' in a group's section; did you mean '%s'?", entry->key,
                         nearest.word);
    }
    char *value = value_of(entry, false);
    bool ok =
        option_value_set(spec, &reader->file->groups.items[reader->file->groups.count - 1], value, error);
    free(value);
    return ok || error_set(error, "%s: %s", key, error->text);
}

static bool refuse_key(const char *typed, const char *key, struct option_row row, struct error *error)
{
    if (find_group_key(key))
        return error_set(error, "'%s' belongs in a [group NAME] or [groups REGEX] section", key);
    struct nearest nearest = {.typed = key};
    for (struct option_row other = {0}; option_step(&other);)
        if (!other.spec->flag_only)
            nearest_offer(&nearest, other.spec->name);
    if (row.spec)
        return error_set(error, "--%s is only a flag, not a key; did you mean '%s'?", key, nearest.word);
    return error_set(error, "unknown key '%s'; did you mean '%s'?", typed, nearest.word);
}

/* An option may be flag-only for this command, and a config key for other commands. */
static struct option_row find_key(const char *key, enum command command)
{
    struct option_row row = option_find(key, command);
    for (struct option_row other = {0}; row.spec && row.spec->flag_only && option_step(&other);)
        if (!other.spec->flag_only && strcmp(other.spec->name, key) == 0)
            return other;
    return row;
}

static bool take_option(struct config_reader *reader, const struct ini_entry *entry, const char *key,
                        struct error *error)
{
    struct option_row row = find_key(key, reader->command);
    if (!row.spec || row.spec->flag_only)
        return refuse_key(entry->key, key, row, error);
    if (reader->kind == SECTION_CLUSTER && !option_is_per_cluster(row))
        return error_set(error, "'%s' holds for all clusters: move it above the first section", key);
    char *value = value_of(entry, row.spec->secret);
    add_setting(reader, entry, row, value);
    free(value);
    return true;
}

static bool visit(void *context, const struct ini_entry *entry, struct error *error)
{
    struct config_reader *reader = context;
    if (!entry->key)
        return open_section(reader, entry->section, error);
    if (reader->kind == SECTION_KEYS)
        return take_pair(reader, entry, "bind", strncasecmp(entry->value, "run ", strlen("run ")) == 0);

    char *key = canonical_key(entry->key);
    bool ok = reader->kind >= SECTION_GROUP ? take_group_key(reader, entry, key, error)
              : strchr(key, '.')            ? take_pair(reader, entry, "property", property_is_secret(key))
                                            : take_option(reader, entry, key, error);
    free(key);
    return ok;
}

/* NULL if there is no file in the usual place. */
static char *find_file(void)
{
    const char *named = getenv("LAGTOP_CONFIG"), *folder = getenv("XDG_CONFIG_HOME");
    if (named && *named)
        return option_value_path(named);
    char *path = folder && *folder ? mem_format("%s/lagtop/config.ini", folder)
                                   : option_value_path("~/.config/lagtop/config.ini");
    if (access(path, F_OK) != 0)
        mem_replace(&path, NULL);
    return path;
}

static bool check_group_sections(const struct config_file *file, struct error *error)
{
    vec_each(section, &file->groups)
        vec_each(name, &section->clusters)
            if (!config_file_cluster(file, *name))
                return error_set(error,
                                 "%s: the section for '%s' names the cluster '%s', which has no section",
                                 file->path, section->options.pattern, *name);
    return true;
}

bool config_file_read(struct config_file *file, const char *path, enum command command, struct error *error)
{
    *file = (struct config_file){.path = path ? mem_strdup(path) : find_file()};
    file->defaults.file = file->path;
    struct config_reader reader = {file, command, SECTION_DEFAULTS, &file->defaults};
    return !file->path ||
           (ini_file_read(file->path, visit, &reader, error) && check_group_sections(file, error));
}

void config_file_free(struct config_file *file)
{
    settings_free(&file->defaults);
    vec_each(section, &file->clusters) {
        free(section->name);
        settings_free(&section->settings);
    }
    vec_each(section, &file->groups) {
        group_options_free(&section->options);
        strings_free(&section->clusters);
    }
    vec_free(&file->clusters);
    vec_free(&file->groups);
    free(file->path);
}
