#include "base/mem.h"
#include "base/regex.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static void costs_multiply_only_where_repeats_nest(void **state)
{
    (void)state;
    static const struct {
        const char *pattern;
        double cost;
    } cases[] = {
        {"", 1},
        {"billing-.*", 1},
        {"a{3}b{50}c{,7}", 50},
        {"(a{2,30}|b){4}", 120},
        {"((a+)+)+", 8},
        {"(a{5})b{7}", 7},
        {"a{6}(b", 6},
        {"a)b{3}", 3},
        {"a\\{99}", 1},
        {"[]{99}]{2}", 2},
        {"[[:alpha:]{99}]{3}", 3},
        {"(a{5}[)]){5}", 25},
        {"a{5,}[^]", 6},
        {"a{", 1},
        {"a??+", 20},
        {"(a?|b?)(c?|d?)", 4},
        {".*?a.*?b.*?c", 2},
        {"^$", 16},
        {"\\bone\\b-\\btwo\\b", 4},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        if (regex_cost(cases[i].pattern) != cases[i].cost)
            fail_msg("%s: %g", cases[i].pattern, regex_cost(cases[i].pattern));
}

static void what_would_take_gigabytes_is_refused(void **state)
{
    (void)state;
    struct error error;
    assert_false(regex_check("((a{999}){999}){999}", &error));
    assert_false(regex_check("a++++++++++++++++++++++++++++++", &error));
    assert_false(regex_check("a????+++++", &error));
    assert_false(regex_check("(\\ba?){12}*", &error));
    assert_false(regex_check("a{99999999999999999999}", &error));
    assert_false(regex_check("(){30}{30}+", &error));
    assert_true(regex_check("^.{0,249}$|([0-9]*-?){1,20}", &error));
    assert_true(regex_check("^(|dev-)?([a-z]+(\\.[a-z]*?)*)?(-v[0-9]+)?$", &error));
    assert_true(regex_check("^([a-z]{1,249}\\.){2}([0-9]{1,9}-){9}$", &error));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(costs_multiply_only_where_repeats_nest),
        cmocka_unit_test(what_would_take_gigabytes_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
