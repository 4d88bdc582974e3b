#include "config/connection/jaas.h"

#include "base/mem.h"
#include "base/text.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define BLANKS " \t\f\r\n"
#define MARKS "=;{}"

enum jaas_token {
    END = '\0',
    WORD = 'w',
    BROKEN = '!', /* an open quote; the other types are the MARKS themselves */
};

struct jaas_lexer {
    const char *at;
    char type;
    struct buffer word;
};

static const char *skip_blanks_and_comments(const char *at)
{
    for (;;) {
        at += strspn(at, BLANKS);
        const char *end = text_starts_with(at, "/*") ? strstr(at + 2, "*/") : NULL;
        if (end)
            at = end + 2;
        else if (text_starts_with(at, "//"))
            at += strcspn(at, "\r\n");
        else
            return at;
    }
}

/* As java.io.StreamTokenizer has them. `at` follows the backslash. */
static const char *read_escape(const char *at, struct buffer *word)
{
    static const char letters[] = "abfnrtv", controls[] = "\a\b\f\n\r\t\v";
    size_t digits = 0;
    int code = 0;
    for (; digits < (*at <= '3' ? 3U : 2U) && at[digits] >= '0' && at[digits] <= '7'; digits++)
        code = code * 8 + at[digits] - '0';
    const char *letter = strchr(letters, *at);
    buffer_putc(word, digits ? (char)code : letter ? controls[letter - letters] : *at);
    return at + (digits ? digits : 1);
}

static void read_quoted(struct jaas_lexer *lexer)
{
    char quote = *lexer->at++;
    while (*lexer->at && *lexer->at != quote) {
        if (lexer->at[0] == '\\' && lexer->at[1])
            lexer->at = read_escape(lexer->at + 1, &lexer->word);
        else
            buffer_putc(&lexer->word, *lexer->at++);
    }
    lexer->type = *lexer->at ? WORD : BROKEN;
    lexer->at += *lexer->at != '\0';
}

static char next(struct jaas_lexer *lexer)
{
    lexer->at = skip_blanks_and_comments(lexer->at);
    buffer_truncate(&lexer->word, 0);
    if (strchr(MARKS, *lexer->at)) {
        lexer->type = *lexer->at;
        lexer->at += lexer->type != END;
    } else if (strchr("\"'", *lexer->at)) {
        read_quoted(lexer);
    } else {
        size_t length = strcspn(lexer->at, BLANKS MARKS "\"'");
        buffer_append(&lexer->word, lexer->at, length);
        lexer->at += length;
        lexer->type = WORD;
    }
    return lexer->type;
}

static bool is_word(const struct jaas_lexer *lexer, const char *word)
{
    return lexer->type == WORD && strcasecmp(buffer_text(&lexer->word), word) == 0;
}

static bool parse_option(struct jaas_lexer *lexer, struct jaas *jaas)
{
    char *name = mem_strdup(buffer_text(&lexer->word));
    bool has_equals = next(lexer) == '=';
    bool ok = has_equals && next(lexer) == WORD;
    if (ok)
        jaas_set(jaas, name, buffer_text(&lexer->word));
    free(name);
    return ok;
}

static bool parse_module(struct jaas_lexer *lexer, struct jaas *jaas, struct error *error)
{
    next(lexer);
    jaas->module = mem_strdup(buffer_text(&lexer->word));
    next(lexer);
    if (!is_word(lexer, "required") && !is_word(lexer, "requisite") && !is_word(lexer, "sufficient") &&
        !is_word(lexer, "optional"))
        return error_set(error, "expected a login module's class and then `required`");
    bool ok = true;
    while (ok && next(lexer) == WORD)
        ok = parse_option(lexer, jaas);
    if (lexer->type == BROKEN)
        return error_set(error, "a quote is not closed");
    return (ok && (lexer->type == ';' || lexer->type == END)) ||
           error_set(error, "expected options of the form name=\"value\", and then `;`");
}

bool jaas_parse(const char *text, struct jaas *jaas, struct error *error)
{
    struct jaas_lexer lexer = {.at = text};
    bool ok = parse_module(&lexer, jaas, error);
    buffer_free(&lexer.word);
    return ok;
}

bool jaas_parse_file(const char *text, struct jaas *jaas, struct error *error)
{
    struct jaas_lexer lexer = {.at = text};
    bool found = false;
    while (!found && next(&lexer) != END)
        found = is_word(&lexer, "KafkaClient") && next(&lexer) == '{';
    bool ok = found ? parse_module(&lexer, jaas, error) : error_set(error, "it has no KafkaClient section");
    buffer_free(&lexer.word);
    return ok;
}

void jaas_free(struct jaas *jaas)
{
    free(jaas->module);
    map_free(&jaas->options, free);
    map_free(&jaas->used, NULL);
}

void jaas_set(struct jaas *jaas, const char *name, const char *value)
{
    free(map_get(&jaas->options, name));
    map_put(&jaas->options, name, mem_strdup(value));
}

bool jaas_has_prefix(const struct jaas *jaas, const char *prefix)
{
    map_each(walk, &jaas->options)
        if (text_starts_with(walk.key, prefix))
            return true;
    return false;
}

const char *jaas_option(struct jaas *jaas, const char *name)
{
    map_each(walk, &jaas->options) {
        if (strcasecmp(walk.key, name) == 0) {
            map_put(&jaas->used, walk.key, jaas);
            return walk.value;
        }
    }
    return NULL;
}

bool jaas_is_true(struct jaas *jaas, const char *name)
{
    const char *value = jaas_option(jaas, name);
    return value && strcasecmp(value, "true") == 0;
}

bool jaas_number(struct jaas *jaas, const char *name, int *number, struct error *error)
{
    const char *value = jaas_option(jaas, name);
    if (!value)
        return true;
    char *end;
    long parsed = strtol(value, &end, 10);
    if (end == value || *end || parsed < INT_MIN || parsed > INT_MAX)
        return error_set(error, "the JAAS option %s must be a whole number", name);
    *number = (int)parsed;
    return true;
}

void jaas_collect(struct jaas *jaas, const char *prefix, struct strings *pairs)
{
    map_each(walk, &jaas->options) {
        if (text_starts_with(walk.key, prefix)) {
            map_put(&jaas->used, walk.key, jaas);
            strings_add(pairs, walk.key + strlen(prefix));
            strings_add(pairs, walk.value);
        }
    }
}
