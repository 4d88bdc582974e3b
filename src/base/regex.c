#include "base/regex.h"

#include "base/vec.h"

#include <stdlib.h>
#include <string.h>

enum {
    LONGEST_BYTES = 16384,
    MOST_COPIES = 10000,
    COUNTLESS = 1000001,
};

/* Where a bracket expression closes, or the pattern's last character if it does not. */
static const char *skip_brackets(const char *at)
{
    const char *first = at + 1 + (at[1] == '^');
    while (at[1] && (at[1] != ']' || at + 1 == first)) {
        const char closing[] = {*++at == '[' ? at[1] : '\0', ']', '\0'};
        const char *end = *closing && strchr(":.=", *closing) ? strstr(at + 2, closing) : NULL;
        at = end ? end + 1 : at;
    }
    return at + (at[1] == ']');
}

/* The greater number of {n}, {n,}, {,m} or {n,m}. Leaves `at` on the last character that it has read. */
static long read_interval(const char **at)
{
    char *end;
    long count = strtol(*at + 1, &end, 10);
    if (*end == ',') {
        long most = strtol(end + 1, &end, 10);
        count = most > count ? most : count;
    }
    *at = *end == '}' ? end : end - 1;
    return count < 1 ? 1 : count > COUNTLESS ? COUNTLESS : count;
}

long regex_copies(const char *pattern)
{
    VEC(long) around = {0};    /* `most`, of each group that is still open */
    long most = 1, latest = 1; /* copies in this group, and in what a repeat here would apply to */
    for (const char *at = pattern; *at && most < COUNTLESS; at++) {
        if (*at == '{' || *at == '+') {
            long long product = (long long)latest * (*at == '+' ? 2 : read_interval(&at));
            latest = product < COUNTLESS ? (long)product : COUNTLESS;
        } else if (*at == '(') {
            vec_push(&around, most);
            most = latest = 1;
        } else if (*at == ')' && around.count) {
            latest = most;
            most = around.items[--around.count];
        } else if (*at != '*' && *at != '?') {
            at = *at == '[' ? skip_brackets(at) : at + (*at == '\\' && at[1]);
            latest = 1;
        }
        most = latest > most ? latest : most;
    }
    vec_each(outer, &around)
        most = *outer > most ? *outer : most;
    vec_free(&around);
    return most;
}

bool regex_compile(regex_t *regex, const char *pattern, struct error *error)
{
    if (strlen(pattern) > LONGEST_BYTES)
        return error_set(error, "a regular expression may be at most %d bytes long", LONGEST_BYTES);
    if (regex_copies(pattern) > MOST_COPIES)
        return error_set(error, "'%s' repeats more than %d times: use * or +", pattern, MOST_COPIES);
    /* glibc takes \d for a plain d, so the pattern would quietly match nothing. */
    for (const char *at = pattern; (at = strchr(at, '\\')) && at[1]; at += 2)
        if (at[1] == 'd' || at[1] == 'D')
            return error_set(error, "'%s' is not a POSIX regular expression: write %s for \\%c", pattern,
                             at[1] == 'd' ? "[0-9]" : "[^0-9]", at[1]);

    int code = regcomp(regex, pattern, REG_EXTENDED | REG_NOSUB);
    if (code == 0)
        return true;
    char reason[128];
    regerror(code, regex, reason, sizeof reason);
    return error_set(error, "'%s' is not a valid regular expression: %s%s", pattern, reason,
                     pattern[0] == '*' ? " (write .* for any text)" : "");
}

bool regex_check(const char *pattern, struct error *error)
{
    regex_t regex;
    if (!regex_compile(&regex, pattern, error))
        return false;
    regfree(&regex);
    return true;
}
