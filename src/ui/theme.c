#include "ui/theme.h"

#include "base/buffer.h"
#include "base/map.h"
#include "base/nearest.h"
#include "base/text.h"
#include "base/vec.h"
#include "config/ini_file.h"

#include <ctype.h>
#include <string.h>
#include <unistd.h>

#define WORD_BREAKS " \t,"

static const struct builtin_theme {
    const char *name, *text;
} builtins[] = {
#include "ui/builtin_themes.inc"
};

static const struct role_name {
    const char *name;
    enum role role;
    int steps; /* of a gradient; else 0 */
} role_names[] = {
    {"text", ROLE_TEXT, 0},
    {"strong", ROLE_STRONG, 0},
    {"dim", ROLE_DIM, 0},
    {"border", ROLE_BORDER, 0},
    {"title", ROLE_TITLE, 0},
    {"heading", ROLE_HEADING, 0},
    {"key", ROLE_KEY, 0},
    {"brand", ROLE_BRAND, 0},
    {"tab", ROLE_TAB, 0},
    {"selection", ROLE_SELECTION, 0},
    {"ok", ROLE_OK, 0},
    {"info", ROLE_INFO, 0},
    {"unknown", ROLE_UNKNOWN, 0},
    {"warn", ROLE_WARN, 0},
    {"error", ROLE_ERROR, 0},
    {"stale", ROLE_STALE, 0},
    {"badge-ok", ROLE_BADGE_OK, 0},
    {"badge-info", ROLE_BADGE_INFO, 0},
    {"badge-warn", ROLE_BADGE_WARN, 0},
    {"badge-error", ROLE_BADGE_ERROR, 0},
    {"input", ROLE_INPUT, 0},
    {"output", ROLE_OUTPUT, 0},
    {"chart", ROLE_CHART, CHART_STEPS},
    {"heat", ROLE_HEAT, HEAT_STEPS},
};

/* A role's line. It is estimated only once every file has been read, so that a theme which changes the
 * palette alone recolours the default's roles. */
struct theme_rule {
    const char *file;
    int line;
    const struct role_name *role;
    bool basic;
    char *value;
};

struct theme_builder {
    const char *file;
    size_t entries;
    struct map palette; /* of struct colour */
    VEC(struct theme_rule) rules;
};

static char *lowered(char *text)
{
    for (char *at = text; *at; at++)
        *at = (char)(*at == '_' ? '-' : tolower((unsigned char)*at));
    return text;
}

static bool find_colour(const struct theme_builder *builder, bool use_palette, const char *word,
                        struct colour *colour, struct error *error)
{
    const struct colour *named = use_palette ? map_get(&builder->palette, word) : NULL;
    if (named)
        *colour = *named;
    return named || colour_parse(word, colour) ||
           error_set(error,
                     "'%s' is not a colour; write #rrggbb, 0 to 255, default, a name like red, or a name "
                     "from [palette]",
                     word);
}

static bool add_colour(struct theme_builder *builder, const char *name, const char *value,
                       struct error *error)
{
    struct colour colour;
    if (!find_colour(builder, true, value, &colour, error))
        return false;
    free(map_remove(&builder->palette, name));
    map_put(&builder->palette, name, mem_copy(&colour, 1, sizeof colour));
    return true;
}

static const struct role_name *find_role(const char *name, struct error *error)
{
    for (size_t i = 0; i < COUNT_OF(role_names); i++)
        if (text_equal(name, role_names[i].name))
            return &role_names[i];
    struct nearest nearest = {.typed = name};
    for (size_t i = 0; i < COUNT_OF(role_names); i++)
        nearest_offer(&nearest, role_names[i].name);
    error_set(error, "there is no role '%.40s'; did you mean '%s'?", name, nearest.word);
    return NULL;
}

static bool add_rule(struct theme_builder *builder, struct theme_rule rule, const char *name,
                     struct error *error)
{
    rule.role = find_role(name, error);
    if (!rule.role)
        return false;
    rule.value = mem_strdup(rule.value);
    vec_push(&builder->rules, rule);
    return true;
}

static bool visit(void *context, const struct ini_entry *entry, struct error *error)
{
    struct theme_builder *builder = context;
    bool palette = strcasecmp(entry->section, "palette") == 0,
         basic = strcasecmp(entry->section, "basic") == 0;
    if (!palette && !basic && strcasecmp(entry->section, "roles") != 0)
        return error_set(error, "a theme's lines belong under [palette], [roles] or [basic]");
    if (!entry->key)
        return true;
    builder->entries++;
    char *name = lowered(mem_strdup(entry->key)), *value = lowered(ini_file_without_comment(entry->value));
    struct theme_rule rule = {.file = builder->file, .line = entry->line, .basic = basic, .value = value};
    bool added = palette ? add_colour(builder, name, value, error) : add_rule(builder, rule, name, error);
    free(name);
    free(value);
    return added;
}

static bool *attribute_of(struct style *style, const char *word)
{
    return text_equal(word, "bold")        ? &style->bold
           : text_equal(word, "dim")       ? &style->dim
           : text_equal(word, "underline") ? &style->underline
           : text_equal(word, "reverse")   ? &style->reverse
                                           : NULL;
}

static bool parse_style(const struct theme_builder *builder, const struct theme_rule *rule,
                        struct style *style, struct error *error)
{
    *style = (struct style){0};
    struct colour *next = &style->foreground;
    char *rest = NULL, *word = strtok_r(rule->value, WORD_BREAKS, &rest);
    if (!word)
        return error_set(error, "%s has no value; write a colour, or default", rule->role->name);
    for (; word; word = strtok_r(NULL, WORD_BREAKS, &rest)) {
        if (attribute_of(style, word))
            *attribute_of(style, word) = true;
        else if (text_equal(word, "on"))
            next = &style->background;
        else if (!next)
            return error_set(error, "'%s' is one word too many; write COLOUR on COLOUR bold", word);
        else if (find_colour(builder, !rule->basic, word, next, error))
            next = NULL;
        else
            return false;
    }
    return next != &style->background || error_set(error, "'on' needs a colour after it");
}

static bool parse_gradient(const struct theme_builder *builder, const struct theme_rule *rule,
                           struct style *styles, struct error *error)
{
    struct colour stops[HEAT_STEPS];
    int count = 0, steps = rule->role->steps;
    char *rest = NULL, *word = strtok_r(rule->value, WORD_BREAKS, &rest);
    for (; word && count < steps; word = strtok_r(NULL, WORD_BREAKS, &rest))
        if (!find_colour(builder, !rule->basic, word, &stops[count++], error))
            return false;
    if (word || !count)
        return error_set(error, "%s takes from 1 to %d colours", rule->role->name, steps);
    for (int step = 0; step < steps; step++) {
        double place = (double)step * (count - 1) / (steps - 1);
        int below = (int)place, above = below + 1 < count ? below + 1 : below;
        styles[step] = (struct style){.foreground = colour_mix(stops[below], stops[above], place - below)};
    }
    return true;
}

static bool apply_rules(struct theme *theme, const struct theme_builder *builder, struct error *error)
{
    vec_each(rule, &builder->rules) {
        struct style *style = (rule->basic ? theme->basic : theme->full) + rule->role->role;
        if (!(rule->role->steps ? parse_gradient : parse_style)(builder, rule, style, error))
            return error_set(error, "%s:%d: %s", rule->file, rule->line, error->text);
    }
    return true;
}

const char *theme_builtin_name(size_t index)
{
    return index < COUNT_OF(builtins) ? builtins[index].name : NULL;
}

static bool refuse_name(const char *name, struct error *error)
{
    struct buffer known = {0};
    for (size_t i = 0; i < COUNT_OF(builtins); i++)
        buffer_printf(&known, "%s%s", i ? ", " : "", builtins[i].name);
    error_set(error, "there is no theme or file '%s'; the built-in themes are %s", name, known.data);
    buffer_free(&known);
    return false;
}

static bool read_theme(struct theme_builder *builder, const char *name, struct error *error)
{
    builder->file = name;
    builder->entries = 0;
    for (size_t i = 0; i < COUNT_OF(builtins); i++)
        if (strcasecmp(name, builtins[i].name) == 0)
            return ini_file_parse(name, builtins[i].text, visit, builder, error);
    if (!strchr(name, '/') && access(name, F_OK) != 0)
        return refuse_name(name, error);
    return ini_file_read(name, visit, builder, error) &&
           (builder->entries || error_set(error, "%s:1: the theme is empty; begin with [palette]", name));
}

bool theme_load(struct theme *theme, const char *name, struct error *error)
{
    *theme = (struct theme){0};
    struct theme_builder builder = {0};
    bool loaded = read_theme(&builder, "default", error) && (!name || read_theme(&builder, name, error)) &&
                  apply_rules(theme, &builder, error);
    /* It must not inherit the default theme's colours through [basic]. */
    if (loaded && theme_is_colourless(theme))
        memcpy(theme->basic, theme->full, sizeof theme->basic);
    vec_each(rule, &builder.rules)
        free(rule->value);
    vec_free(&builder.rules);
    map_free(&builder.palette, free);
    return loaded;
}

bool theme_is_colourless(const struct theme *theme)
{
    for (enum role role = 0; role < ROLE_COUNT; role++)
        if (theme->full[role].foreground.kind || theme->full[role].background.kind)
            return false;
    return true;
}
