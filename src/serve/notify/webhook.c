#include "serve/notify/webhook.h"

#include "base/nearest.h"
#include "base/text.h"
#include "config/text_file.h"
#include "output/fields.h"
#include "serve/notify/variables.h"

#include <jansson.h>
#include <string.h>

#define ENVIRONMENT "env."
#define WHOLE_GROUP "group"
#define WHOLE_INCIDENT "incident"

/* Some text of the template, and the placeholder after it. */
struct template_piece {
    char *literal;
    char *name;             /* NULL after the last text */
    char *constant;         /* an environment variable's value */
    struct strings choices; /* from, to, from, to... */
    bool in_string;
};

struct body_template {
    VEC(struct template_piece) pieces;
};

struct template_parser {
    const char *origin;
    int line;
    bool in_string;
    const struct webhook_variables *example;
    struct error *error;
};

static struct field choose(const struct template_piece *piece, struct field value)
{
    struct buffer text = {0};
    field_put(&text, &value);
    for (size_t i = 0; i < piece->choices.count; i += 2) {
        if (text_equal(piece->choices.items[i], buffer_text(&text)) ||
            text_equal(piece->choices.items[i], "*")) {
            value = field_text(NULL, piece->choices.items[i + 1]);
            break;
        }
    }
    buffer_free(&text);
    return value;
}

static void put_json_value(struct buffer *out, const struct template_piece *piece,
                           const struct webhook_variables *variables)
{
    if (text_equal(piece->name, WHOLE_GROUP)) {
        variables_write_group(out, NULL, variables);
        return;
    }
    if (text_equal(piece->name, WHOLE_INCIDENT)) {
        variables_write_incident(out, NULL, variables);
        return;
    }
    const struct field *found = variables_find(variables, piece->name);
    struct field value = choose(piece, found ? *found : field_text(NULL, piece->constant));
    value.name = NULL;
    field_write_json(out, value);
}

/* Outside a string a placeholder is a JSON value; inside, it is that value's text. Either way no name can
 * end the string that it stands in. */
static void put_placeholder(struct buffer *out, const struct template_piece *piece,
                            const struct webhook_variables *variables)
{
    struct buffer json = {0};
    put_json_value(&json, piece, variables);
    if (piece->in_string && json.data[0] == '"')
        buffer_append(out, json.data + 1, json.length - 2);
    else if (!piece->in_string || !text_equal(json.data, "null"))
        buffer_append(out, json.data, json.length);
    buffer_free(&json);
}

void webhook_body(struct buffer *out, const struct body_template *body_template,
                  const struct alert_batch *batch)
{
    struct webhook_variables variables;
    variables_init(&variables, batch);
    if (!body_template)
        variables_write_all(out, &variables, batch);
    for (size_t i = 0; body_template && i < body_template->pieces.count; i++) {
        const struct template_piece *piece = &body_template->pieces.items[i];
        buffer_puts(out, piece->literal);
        if (piece->name)
            put_placeholder(out, piece, &variables);
    }
    variables_free(&variables);
}

static bool refuse(const struct template_parser *parser, const char *name, const char *problem,
                   const char *detail)
{
    return error_set(parser->error, "%s, line %d: {{%.80s}} %s%s", parser->origin, parser->line, name,
                     problem, detail);
}

/* A name with an unknown prefix is taken for one of the group's. */
static bool refuse_unknown(const struct template_parser *parser, const char *name)
{
    const char *dot = strchr(name, '.');
    const char *prefix = !dot                                         ? ""
                         : text_starts_with(name, WHOLE_INCIDENT ".") ? WHOLE_INCIDENT "."
                                                                      : WHOLE_GROUP ".";
    struct nearest nearest = {.typed = dot ? dot + 1 : name};
    for (const struct field *field = variables_scope(parser->example, prefix)->list; field->name; field++)
        nearest_offer(&nearest, field->name);
    char *suggestion = mem_format("%s%s", prefix, nearest.word);
    refuse(parser, name, "is not known; the nearest is ", suggestion);
    free(suggestion);
    return false;
}

static bool check_name(const struct template_parser *parser, struct template_piece *piece)
{
    if (text_starts_with(piece->name, ENVIRONMENT)) {
        piece->constant = mem_strdup(getenv(piece->name + strlen(ENVIRONMENT)));
        return piece->constant || refuse(parser, piece->name, "names a variable that is not set", "");
    }
    if (text_equal(piece->name, WHOLE_GROUP))
        return !piece->in_string ||
               refuse(parser, piece->name, "is an object; in a string, use ", "group.name");
    if (text_equal(piece->name, WHOLE_INCIDENT))
        return !piece->in_string ||
               refuse(parser, piece->name, "is an object; in a string, use ", "incident.title");
    return variables_find(parser->example, piece->name) || refuse_unknown(parser, piece->name);
}

/* NAME, or NAME|FROM=TO|FROM=TO. Cuts `text` up. */
static bool parse_placeholder(const struct template_parser *parser, struct template_piece *piece, char *text)
{
    piece->name = mem_strdup(text_trim(strsep(&text, "|")));
    piece->in_string = parser->in_string;
    while (text) {
        char *to = strsep(&text, "|"), *from = strsep(&to, "=");
        if (!to)
            return refuse(parser, piece->name, "has a choice without '='; write it like ",
                          "{{event|close=resolve|*=trigger}}");
        strings_add(&piece->choices, text_trim(from));
        strings_add(&piece->choices, text_trim(to));
    }
    return check_name(parser, piece);
}

/* Returns where the next placeholder begins, or the end. */
static const char *skip_literal(struct template_parser *parser, const char *text)
{
    for (; *text && !text_starts_with(text, "{{"); text++) {
        parser->line += *text == '\n';
        if (*text == '"')
            parser->in_string = !parser->in_string;
        else if (*text == '\\' && text[1])
            text++;
    }
    return text;
}

static bool parse_pieces(struct template_parser *parser, struct body_template *body_template,
                         const char *text)
{
    for (bool parsed = true; parsed;) {
        const char *open = skip_literal(parser, text), *close = strstr(open, "}}");
        vec_push(&body_template->pieces,
                 (struct template_piece){.literal = mem_strndup(text, (size_t)(open - text))});
        if (!*open)
            return true;
        if (!close || memchr(open, '\n', (size_t)(close - open)))
            return error_set(parser->error, "%s, line %d: {{ has no }}", parser->origin, parser->line);
        char *inside = mem_strndup(open + 2, (size_t)(close - open) - 2);
        parsed =
            parse_placeholder(parser, &body_template->pieces.items[body_template->pieces.count - 1], inside);
        free(inside);
        text = close + 2;
    }
    return false;
}

static bool gives_json(const struct template_parser *parser, const struct body_template *body_template,
                       const struct alert_batch *batch)
{
    struct buffer body = {0};
    webhook_body(&body, body_template, batch);
    json_error_t fault;
    json_t *document = json_loadb(buffer_text(&body), body.length, JSON_ALLOW_NUL, &fault);
    bool valid = document != NULL;
    json_decref(document);
    buffer_free(&body);
    /* The parser's own message quotes the text, which may hold a key. */
    return valid || error_set(parser->error,
                              "%s, line %d: the template is not JSON from here on; look for a missing or "
                              "extra comma, quote or bracket",
                              parser->origin, fault.line);
}

struct body_template *template_parse(const char *text, const char *origin, struct error *error)
{
    struct alert_batch batch = {0};
    vec_push(&batch, alert_example(ALERT_OPEN, ALERT_ON_INCIDENTS, "cluster", 1));
    struct webhook_variables example;
    variables_init(&example, &batch);
    struct template_parser parser = {.origin = origin, .line = 1, .example = &example, .error = error};
    struct body_template *body_template = mem_alloc(sizeof *body_template);
    if (!parse_pieces(&parser, body_template, text) || !gives_json(&parser, body_template, &batch)) {
        template_free(body_template);
        body_template = NULL;
    }
    variables_free(&example);
    alert_batch_free(&batch);
    return body_template;
}

void template_put_constants(struct buffer *out, const struct body_template *body_template)
{
    for (size_t i = 0; body_template && i < body_template->pieces.count; i++)
        if (body_template->pieces.items[i].constant)
            buffer_printf(out, "%s\n", body_template->pieces.items[i].constant);
}

void template_free(struct body_template *body_template)
{
    if (!body_template)
        return;
    vec_each(piece, &body_template->pieces) {
        free(piece->literal);
        free(piece->name);
        free(piece->constant);
        strings_free(&piece->choices);
    }
    vec_free(&body_template->pieces);
    free(body_template);
}
