#include "base/regex.h"

#include "base/mem.h"
#include "base/regex_syntax.h"
#include "base/text.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>
#include <string.h>

enum {
    LONGEST_BYTES = 16384,
    MATCH_LIMIT = 100000,
    WORKSPACE_INTS = 1000,
};

struct regex {
    pcre2_code *code;
    pcre2_match_context *limits;
};

static pcre2_code *compile(const char *pattern, bool any_case, struct error *error)
{
    struct buffer translated = {0};
    pcre2_code *code = NULL;
    if (regex_syntax_translate(pattern, &translated, error)) {
        uint32_t options =
            PCRE2_UTF | PCRE2_UCP | PCRE2_DOTALL | PCRE2_DOLLAR_ENDONLY | (any_case ? PCRE2_CASELESS : 0);
        int failure;
        PCRE2_SIZE offset;
        code = pcre2_compile((PCRE2_SPTR)buffer_text(&translated), translated.length, options, &failure,
                             &offset, NULL);
        if (!code)
            pcre2_get_error_message(failure, (PCRE2_UCHAR *)error->text, sizeof error->text);
    }
    buffer_free(&translated);
    return code;
}

struct regex *regex_new(const char *pattern, bool any_case, struct error *error)
{
    if (strlen(pattern) > LONGEST_BYTES) {
        error_set(error, "it may be at most %d bytes long", LONGEST_BYTES);
        return NULL;
    }
    struct regex regex = {compile(pattern, any_case, error), NULL};
    if (!regex.code)
        return NULL;
    regex.limits = pcre2_match_context_create(NULL);
    if (!regex.limits)
        mem_exhausted();
    pcre2_set_match_limit(regex.limits, MATCH_LIMIT);
    return mem_copy(&regex, 1, sizeof regex);
}

void regex_free(struct regex *regex)
{
    if (!regex)
        return;
    pcre2_code_free(regex->code);
    pcre2_match_context_free(regex->limits);
    free(regex);
}

bool regex_explain(const char *pattern, struct error *error)
{
    return error_set(error, "'%.300s' is not a valid regular expression: %s%s", pattern, error->text,
                     pattern[0] == '*' ? " (write .* for any text)" : "");
}

bool regex_check(const char *pattern, struct error *error)
{
    struct regex *regex = regex_new(pattern, false, error);
    const bool is_valid = regex;
    regex_free(regex);
    return is_valid || regex_explain(pattern, error);
}

/* The first algorithm never backtracks, so ([a-z]+-?)* is cheap. Only the second knows back-references. */
static int match(const struct regex *regex, const char *text)
{
    pcre2_match_data *data = pcre2_match_data_create(1, NULL);
    if (!data)
        mem_exhausted();
    int workspace[WORKSPACE_INTS];
    int result = pcre2_dfa_match(regex->code, (PCRE2_SPTR)text, PCRE2_ZERO_TERMINATED, 0, PCRE2_DFA_SHORTEST,
                                 data, regex->limits, workspace, WORKSPACE_INTS);
    if (result < PCRE2_ERROR_NOMATCH)
        result = pcre2_match(regex->code, (PCRE2_SPTR)text, PCRE2_ZERO_TERMINATED, 0, 0, data, regex->limits);
    pcre2_match_data_free(data);
    return result;
}

bool regex_matches(const struct regex *regex, const char *text)
{
    int result = match(regex, text);
    if (result <= PCRE2_ERROR_UTF8_ERR1 && result >= PCRE2_ERROR_UTF8_ERR21) {
        struct buffer shown = {0};
        text_put_safe(&shown, text);
        result = match(regex, buffer_text(&shown));
        buffer_free(&shown);
    }
    return result >= 0;
}
