#include "config/option_value.h"

#include "base/buffer.h"
#include "base/units.h"
#include "base/vec.h"

#include <errno.h>
#include <inttypes.h>
#include <strings.h>

bool option_value_parse_flag(const char *text, bool *value, struct error *error)
{
    static const char *const words[] = {"false", "true", "no", "yes", "off", "on", "0", "1"};
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        if (strcasecmp(text, words[i]) == 0) {
            *value = i % 2 == 1;
            return true;
        }
    }
    return error_set(error, "'%s' is neither true nor false", text);
}

char *option_value_path(const char *text)
{
    const char *home = getenv("HOME");
    if (home && text[0] == '~' && (text[1] == '/' || text[1] == '\0'))
        return mem_format("%s%s", home, text + 1);
    return mem_strdup(text);
}

static bool parse_number(const char *text, int64_t *number, struct error *error)
{
    char *end;
    errno = 0;
    *number = strtoll(text, &end, 10);
    if (end == text || *end)
        return error_set(error, "'%s' is not a whole number", text);
    return errno == 0 || error_set(error, "'%s' is out of range", text);
}

/* A limit, as the user could type it. */
static struct label show_limit(enum option_type type, int64_t limit)
{
    static const struct {
        int64_t ms;
        const char *name;
    } units[] = {{HOUR_MS, "h"}, {MINUTE_MS, "m"}, {SECOND_MS, "s"}, {1, "ms"}};

    if (type == OPTION_BYTES)
        return units_bytes(limit);
    if (type == OPTION_NUMBER)
        return units_label("%" PRId64, limit);
    size_t unit = 0;
    while (limit % units[unit].ms != 0)
        unit++;
    return units_label("%" PRId64 "%s", limit / units[unit].ms, units[unit].name);
}

static bool set_quantity(const struct option_spec *spec, int64_t *field, const char *text,
                         struct error *error)
{
    int64_t value;
    bool parsed = spec->type == OPTION_DURATION ? units_parse_duration(text, &value, error)
                  : spec->type == OPTION_BYTES  ? units_parse_bytes(text, &value, error)
                                                : parse_number(text, &value, error);
    if (!parsed)
        return false;
    if (value < spec->least)
        return error_set(error, "'%s' is too little: the least is %s", text,
                         show_limit(spec->type, spec->least).text);
    if (spec->most && value > spec->most)
        return error_set(error, "'%s' is too much: the most is %s", text,
                         show_limit(spec->type, spec->most).text);
    *field = value;
    return true;
}

static bool set_choice(const struct option_spec *spec, int *field, const char *text, struct error *error)
{
    for (int i = 0; spec->choices[i]; i++) {
        if (strcasecmp(text, spec->choices[i]) == 0) {
            *field = i;
            return true;
        }
    }
    struct buffer choices = {0};
    for (int i = 0; spec->choices[i]; i++)
        buffer_printf(&choices, "%s%s", choices.length ? ", " : "", spec->choices[i]);
    error_set(error, "'%s' is not one of %s", text, buffer_text(&choices));
    buffer_free(&choices);
    return false;
}

static bool set_field(const struct option_spec *spec, void *field, const char *text, struct error *error)
{
    switch (spec->type) {
    case OPTION_FLAG:
        return option_value_parse_flag(text, field, error);
    case OPTION_TEXT:
        mem_replace(field, text);
        return true;
    case OPTION_PATH:
        free(*(char **)field);
        *(char **)field = option_value_path(text);
        return true;
    case OPTION_LIST:
        strings_add(field, text);
        return true;
    case OPTION_CHOICE:
        return set_choice(spec, field, text, error);
    default:
        return set_quantity(spec, field, text, error);
    }
}

bool option_value_set(const struct option_spec *spec, void *base, const char *text, struct error *error)
{
    if (!*text)
        return error_set(error, "the value is empty; it should be %s",
                         spec->argument ? spec->argument : "true or false");
    if ((!spec->check || spec->check(text, error)) &&
        set_field(spec, (char *)base + spec->offset, text, error))
        return true;
    if (spec->secret)
        error_set(error, "the value, which is secret and not shown, should be %s", spec->argument);
    return false;
}

void option_value_clear(const struct option_spec *spec, void *base)
{
    void *field = (char *)base + spec->offset;
    if (spec->type == OPTION_TEXT || spec->type == OPTION_PATH)
        mem_replace(field, NULL);
    else if (spec->type == OPTION_LIST)
        strings_free(field);
}
