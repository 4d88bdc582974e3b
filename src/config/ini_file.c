#include "config/ini_file.h"

#include "base/mem.h"
#include "config/text_file.h"

#include <stdlib.h>
#include <string.h>

static bool is_comment(const char *line)
{
    return *line == '#' || *line == ';';
}

/* Joins continued lines into `joined`, and returns the result without the blanks around it. */
static char *read_logical_line(struct text_lines *lines, char *line, struct buffer *joined)
{
    buffer_truncate(joined, 0);
    while (line) {
        buffer_puts(joined, text_trim(line));
        if (!joined->length || joined->data[joined->length - 1] != '\\')
            break;
        buffer_truncate(joined, joined->length - 1);
        line = text_lines_next(lines);
    }
    return text_trim(joined->data);
}

static bool read_section(char *line, char **section, struct error *error)
{
    /* The name may be a regular expression, with brackets of its own. */
    for (char *close = strchr(line, ']'); close; close = strchr(close + 1, ']')) {
        const char *rest = close + 1 + strspn(close + 1, " \t");
        if (!*rest || is_comment(rest)) {
            *close = '\0';
            mem_replace(section, text_trim(line + 1));
            return true;
        }
    }
    return error_set(error, "a section's name must end in ], alone on its line");
}

static bool read_pair(char *line, struct ini_entry *entry, struct error *error)
{
    /* The key itself may be `=` or `:`, in a table of key bindings. */
    char *separator = *line ? strchr(line + 1, '=') : NULL;
    char *colon = *line ? strstr(line + 1, ": ") : NULL;
    if (colon && (!separator || (colon < separator && colon[1 + strspn(colon + 1, " \t")] != '=')))
        separator = colon;
    if (!separator)
        return error_set(error, "expected KEY = VALUE, a [section] or a # comment");
    *separator = '\0';
    entry->key = text_trim(line);
    char *value = text_trim(separator + 1);
    entry->value = text_unquote(value);
    entry->quoted = entry->value != value;
    return true;
}

bool ini_file_parse(const char *name, const char *text, ini_visitor *visit, void *context,
                    struct error *error)
{
    char *copy = mem_strdup(text), *section = mem_strdup("");
    struct text_lines lines = {.rest = copy};
    struct buffer joined = {0};
    bool ok = true;
    for (char *line; ok && (line = text_lines_next(&lines));) {
        line = text_trim(line);
        if (!*line || is_comment(line))
            continue;
        struct ini_entry entry = {.file = name, .line = lines.number};
        line = read_logical_line(&lines, line, &joined);
        bool opens_section = line[0] == '[' && line[1 + strspn(line + 1, " \t")] != '=';
        ok = opens_section ? read_section(line, &section, error) : read_pair(line, &entry, error);
        entry.section = section;
        if (!(ok && visit(context, &entry, error)))
            ok = error_set(error, "%s:%d: %s", name, entry.line, error->text);
    }
    buffer_free(&joined);
    free(section);
    free(copy);
    return ok;
}

bool ini_file_read(const char *path, ini_visitor *visit, void *context, struct error *error)
{
    char *text = text_file_read(path, error);
    bool ok = text && ini_file_parse(path, text, visit, context, error);
    free(text);
    return ok;
}

char *ini_file_without_comment(const char *value)
{
    char *copy = mem_strdup(value);
    for (char *at = copy; *at; at++) {
        if (at > copy && strchr(" \t", at[-1]) && is_comment(at) && strchr(" \t", at[1])) {
            *at = '\0';
            break;
        }
    }
    char *bare = mem_strdup(text_unquote(text_trim(copy)));
    free(copy);
    return bare;
}
