#include "base/regex_syntax.h"

#include "base/text.h"
#include "base/vec.h"

#include <ctype.h>
#include <string.h>

#define DIGITS "0123456789"
#define NO_ATOM SIZE_MAX

struct regex_translator {
    const char *at;
    struct buffer *out;
    size_t atom;        /* where in `out` the part begins that a repeat would apply to */
    bool is_repeated;   /* that part ends in a repeat */
    VEC(size_t) groups; /* where those begin that are open */
};

static void put_literal(struct buffer *out, char byte)
{
    buffer_printf(out, ispunct((unsigned char)byte) ? "\\%c" : "%c", byte);
}

/* Copies one character, of however many bytes. */
static void take_literal(struct regex_translator *self)
{
    put_literal(self->out, *self->at++);
    while ((*self->at & 0xc0) == 0x80)
        buffer_putc(self->out, *self->at++);
}

static void take_escape(struct regex_translator *self)
{
    static const char anchors[] = "bB<>`'";
    static const char *const anchor_texts[] = {"\\b", "\\B", "\\b(?=\\w)", "\\b(?<=\\w)", "\\A", "\\z"};
    const char letter = *++self->at, *anchor = strchr(anchors, letter);
    if (anchor) {
        buffer_puts(self->out, anchor_texts[anchor - anchors]);
        self->atom = NO_ATOM;
    } else if (strchr("wWsSdD", letter)) {
        buffer_printf(self->out, "\\%c", letter);
    } else if (strchr("123456789", letter)) {
        buffer_printf(self->out, "\\g{%c}", letter);
    } else {
        take_literal(self);
        return;
    }
    self->at++;
}

static void take_bracket_item(struct regex_translator *self)
{
    const char *at = self->at, *class_end = text_starts_with(at, "[:") ? strstr(at + 2, ":]") : NULL;
    if (class_end || text_starts_with(at, "\\d") || text_starts_with(at, "\\D")) {
        self->at = (class_end ? class_end : at) + 2;
        buffer_append(self->out, at, (size_t)(self->at - at));
    } else if (at[0] == '[' && (at[1] == '.' || at[1] == '=') && at[2] && at[3] == at[1] && at[4] == ']') {
        put_literal(self->out, at[2]);
        self->at += strlen("[.x.]");
    } else if (*at == '-') {
        buffer_putc(self->out, *self->at++);
    } else {
        take_literal(self);
    }
}

static void take_brackets(struct regex_translator *self)
{
    buffer_putc(self->out, *self->at++);
    if (*self->at == '^')
        buffer_putc(self->out, *self->at++);
    for (const char *first = self->at; *self->at && (*self->at != ']' || self->at == first);)
        take_bracket_item(self);
    if (*self->at)
        buffer_putc(self->out, *self->at++);
}

static void enclose_atom(struct regex_translator *self)
{
    char *atom = mem_strdup(self->out->data + self->atom);
    buffer_truncate(self->out, self->atom);
    buffer_printf(self->out, "(?:%s)", atom);
    free(atom);
}

static bool take_repeat(struct regex_translator *self, struct error *error)
{
    if (self->atom == NO_ATOM)
        return error_set(error, "there is nothing to repeat before %c", *self->at);
    /* PCRE2's matching without backtracking keeps a state for each count of x+, but only one for (?:x)+. */
    if (self->is_repeated || *self->at == '+')
        enclose_atom(self);
    self->is_repeated = true;
    if (*self->at != '{') {
        buffer_putc(self->out, *self->at++);
        return true;
    }
    const char *least = self->at + 1, *end = least + strspn(least, DIGITS);
    if (*end == ',')
        end += 1 + strspn(end + 1, DIGITS);
    buffer_printf(self->out, "{%s%.*s}", *least == ',' ? "0" : "", (int)(end - least), least);
    self->at = end + 1;
    return (*end == '}' && end > least) ||
           error_set(error, "braces hold a count, as in {2} or {2,5}; for a choice, write (a|b)");
}

static bool take_part(struct regex_translator *self, struct error *error)
{
    const char first = *self->at;
    if (strchr("*+?{", first))
        return take_repeat(self, error);
    if (first == '\\' && !self->at[1])
        return error_set(error, "it ends in a backslash");
    self->is_repeated = false;
    self->atom = strchr("(|^$", first) ? NO_ATOM : self->out->length;
    if (first == '(') {
        vec_push(&self->groups, self->out->length);
        buffer_putc(self->out, *self->at++);
        size_t extension = *self->at == '?' ? 1 + strspn(self->at + 1, ":=!<-i") : 0;
        buffer_append(self->out, self->at, extension);
        self->at += extension;
    } else if (first == ')' && self->groups.count) {
        self->atom = self->groups.items[--self->groups.count];
        buffer_putc(self->out, *self->at++);
    } else if (first == '[') {
        take_brackets(self);
    } else if (first == '\\') {
        take_escape(self);
    } else if (strchr(".|^$", first)) {
        buffer_putc(self->out, *self->at++);
    } else {
        take_literal(self);
    }
    return true;
}

bool regex_syntax_translate(const char *pattern, struct buffer *out, struct error *error)
{
    struct regex_translator translator = {pattern, out, .atom = NO_ATOM};
    bool ok = true;
    while (ok && *translator.at)
        ok = take_part(&translator, error);
    vec_free(&translator.groups);
    return ok;
}
