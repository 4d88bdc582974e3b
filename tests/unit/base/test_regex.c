#include "base/mem.h"
#include "base/regex.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static void copies_multiply_only_where_repeats_nest(void **state)
{
    (void)state;
    static const struct {
        const char *pattern;
        long copies;
    } cases[] = {
        {"", 1},
        {"^billing-.*$", 1},
        {"a{3}b{50}c{,7}", 50},
        {"(a{2,30}|b){4}", 120},
        {"a{9}?{9}", 81},
        {"((a+)+)+", 8},
        {"(a{5})b{7}", 7},
        {"a{6}(b", 6},
        {"a\\{99}", 1},
        {"[]{99}]{2}", 2},
        {"[[:alpha:]{99}]{3}", 3},
        {"(a{5}[)]){5}", 25},
        {"a{5,}[^]", 5},
        {"a{", 1},
        {"a{99999999999999999999}{9}", 1000001},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        if (regex_copies(cases[i].pattern) != cases[i].copies)
            fail_msg("%s: %ld", cases[i].pattern, regex_copies(cases[i].pattern));
}

static void what_would_take_gigabytes_is_refused(void **state)
{
    (void)state;
    struct error error;
    assert_false(regex_check("((a{999}){999}){999}", &error));
    assert_false(regex_check("a++++++++++++++++++++++++++++++", &error));
    assert_true(regex_check("^([a-z]{1,249}\\.){2}([0-9]{1,9}-){9}$", &error));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(copies_multiply_only_where_repeats_nest),
        cmocka_unit_test(what_would_take_gigabytes_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
