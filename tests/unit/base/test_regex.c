#include "base/buffer.h"
#include "base/mem.h"
#include "base/regex.h"

#include <locale.h>
#include <regex.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

static bool is_found(const char *pattern, const char *text)
{
    struct error error;
    struct regex *regex = regex_new(pattern, false, &error);
    if (!regex)
        fail_msg("%s", error.text);
    bool found = regex_matches(regex, text);
    regex_free(regex);
    return found;
}

static char *draw(unsigned *seed, const char *const *pieces, size_t piece_count)
{
    struct buffer text = {0};
    buffer_puts(&text, "");
    for (int left = rand_r(seed) % 6; left > 0; left--)
        buffer_puts(&text, pieces[(size_t)rand_r(seed) % piece_count]);
    return buffer_take(&text);
}

/* Patterns in users' files were written for the C library's regcomp. */
static void whatever_the_c_library_accepts_means_the_same(void **state)
{
    (void)state;
    static const char *const syntax[] = {
        "a",    "b",     "-",     "é",    ".",     "*",           "+",       "?",      "|",    "(",
        ")",    "(a|b)", "^",     "$",    "{2}",   "{,2}",        "{1,}",    "{0,1}",  "}",    "]",
        "[a-]", "[^a]",  "[\\.]", "[]a]", "[\\w]", "[[:digit:]]", "[[.-.]]", "[:a:]",  "[[a]", "\\.",
        "\\w",  "\\W",   "\\s",   "\\<",  "\\>",   "\\b",         "\\`",     "\\'",    "\\n",  "\\a",
        "\\\\", "\\-",   "\\{",   "\\Q",  " ",     "#",           "[[=a=]]", "[^]-a]", "1",    "(a)\\1"};
    static const char *const letters[] = {"a",  "a", "b", "-", "é", ".", "1",
                                          "\\", "]", " ", "n", "w", ")", "Q"};
    assert_non_null(setlocale(LC_CTYPE, "C.UTF-8"));
    unsigned seed = 1, compared = 0;
    for (int round = 0; round < 5000; round++) {
        char *pattern = draw(&seed, syntax, COUNT_OF(syntax));
        regex_t theirs;
        if (regcomp(&theirs, pattern, REG_EXTENDED | REG_NOSUB) == 0) {
            for (int i = 0; i < 20; i++, compared++) {
                char *text = draw(&seed, letters, COUNT_OF(letters));
                if (is_found(pattern, text) != (regexec(&theirs, text, 0, NULL, 0) == 0))
                    fail_msg("'%s' in '%s'", pattern, text);
                free(text);
            }
            regfree(&theirs);
        }
        free(pattern);
    }
    assert_true(compared > 50000);
}

static void what_java_users_write_is_understood(void **state)
{
    (void)state;
    assert_true(is_found("^shard-\\d+$", "shard-12") && !is_found("^shard-[\\d]$", "shard-d"));
    assert_true(is_found("(?i)^(?:BILL|x)ing", "billing"));
    assert_true(is_found("^(?!test-)", "billing") && !is_found("^(?!test-)", "test-billing"));
}

static void a_name_need_not_be_one_line_of_utf8(void **state)
{
    (void)state;
    assert_true(is_found("^billing.*eu$", "billing\xff-eu"));
    assert_true(is_found("^a.b$", "a\nb") && !is_found("^a$", "a\n"));
}

static void nested_repeats_are_decided_and_the_rest_is_cut_off(void **state)
{
    (void)state;
    char name[250] = "";
    memset(name, 'a', sizeof name - 5);
    memcpy(name + strlen(name), "1-v2", 5);
    assert_true(is_found("([a-z]+-?)*-v2$", name));
    assert_false(is_found("^([a-z]+-?)*$", name));
    assert_false(is_found("^(a*)*\\1$", name));
    assert_false(is_found("^([a-z]{1,249}\\.){2}([0-9]{1,9}-){9}$", name));
    assert_true(is_found("^.{0,249}$", name));
}

static void a_mistake_is_named(void **state)
{
    (void)state;
    const char *cases[][2] = {{"a(b", "parenthesis"},    {"a[^]", "missing terminating ]"},
                              {"a-{eu,us}", "(a|b)"},    {"a\\", "backslash"},
                              {"*-eu", "write .*"},      {"((a{999}){999}){999}", "too large"},
                              {"a{99999999}", "too big"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct error error = {"it was accepted"};
        if (regex_check(cases[i][0], &error) || !strstr(error.text, cases[i][1]))
            fail_msg("%s: %s", cases[i][0], error.text);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(whatever_the_c_library_accepts_means_the_same),
        cmocka_unit_test(what_java_users_write_is_understood),
        cmocka_unit_test(a_name_need_not_be_one_line_of_utf8),
        cmocka_unit_test(nested_repeats_are_decided_and_the_rest_is_cut_off),
        cmocka_unit_test(a_mistake_is_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
