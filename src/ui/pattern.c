#include "ui/pattern.h"

#include "base/mem.h"
#include "base/regex.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static void compile(struct pattern *pattern)
{
    struct error error;
    pattern->regex = regex_new(pattern->body, pattern->any_case, &error);
    if (!pattern->regex)
        (void)snprintf(pattern->problem, sizeof pattern->problem, "%.79s", error.text);
}

void pattern_set(struct pattern *pattern, const char *text)
{
    char *copy = text && *text ? mem_strdup(text) : NULL;
    regex_free(pattern->regex);
    free(pattern->text);
    *pattern = (struct pattern){.text = copy};
    if (!copy)
        return;
    pattern->negated = *copy == '!';
    pattern->body = copy + pattern->negated;
    pattern->any_case = !strpbrk(pattern->body, "ABCDEFGHIJKLMNOPQRSTUVWXYZ");
    /* Plain text is searched for directly, which is faster. A dot with no other special character
     * is taken literally. */
    if (strpbrk(pattern->body, "^$*+?()[]{}|\\"))
        compile(pattern);
}

static bool is_found(const struct pattern *pattern, const char *text)
{
    if (!text)
        return false;
    if (pattern->regex)
        return regex_matches(pattern->regex, text);
    return (pattern->any_case ? strcasestr(text, pattern->body) : strstr(text, pattern->body)) != NULL;
}

bool pattern_admits(const struct pattern *pattern, const char *text, const char *more, const char *word)
{
    if (!pattern->text || !*pattern->body || *pattern->problem)
        return true;
    bool found =
        is_found(pattern, text) || is_found(pattern, more) || (word && strcasecmp(word, pattern->body) == 0);
    return found != pattern->negated;
}
