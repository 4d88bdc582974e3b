#include "base/text.h"
#include "base/units.h"

#include <math.h>
#include <setjmp.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

static void expect(void (*put)(struct buffer *, const char *), const char *given, const char *wanted)
{
    struct buffer out = {0};
    put(&out, given);
    assert_string_equal(buffer_text(&out), wanted);
    buffer_free(&out);
}

static void what_a_terminal_would_act_on_is_spelled_out(void **state)
{
    (void)state;
    expect(text_put_safe, "a\033[2J\r\n\t\177", "a\\x1b[2J\\x0d\\x0a\\x09\\x7f");
    expect(text_put_safe, "\xc2\x9b|\xff|\xe2\x80\x8f|\xe6\x97", "\\u009b|\\xff|\\u200f|\\xe6\\x97");
    expect(text_put_safe, "注文 é", "注文 é");
}

static void json_keeps_names_exact(void **state)
{
    (void)state;
    expect(text_put_json, "a\"\\\n\xc2\x9b注\xff", "\"a\\\"\\\\\\u000a\\u009b注\\ufffd\"");
    expect(text_put_json, "\xf3\xa0\x80\x81", "\"\\udb40\\udc01\"");
    expect(text_put_json, NULL, "null");
}

static void a_shell_word_stays_one_word(void **state)
{
    (void)state;
    expect(text_put_shell_word, "orders.v1", "orders.v1");
    expect(text_put_shell_word, "", "''");
    expect(text_put_shell_word, "a b'$(c)", "'a b'\\''$(c)'");
    expect(text_put_shell_word, "a\n'", "$'a\\012\\047'");
}

static void a_long_name_is_shortened_in_the_middle(void **state)
{
    (void)state;
    struct buffer out = {0};
    assert_int_equal(text_put_fitted(&out, "abcdefghij", 7, false), 7);
    assert_int_equal(text_put_fitted(&out, "注文注文注文", 6, false), 5);
    assert_int_equal(text_put_fitted(&out, "abcdefghij", 4, true), 4);
    assert_string_equal(buffer_text(&out), "abc…hij注…文ab~j");
    buffer_free(&out);
}

static void any_bytes_fit_their_cells_and_hold_no_control(void **state)
{
    (void)state;
    static const char *const pieces[] = {"a",    "\033",     "注",   "\xcc\x81",
                                         "\xff", "\xe2\x80", "\xae", "\xf0\x9f\x94\xb4"};
    unsigned seed = 1;
    for (int round = 0; round < 5000; round++) {
        struct buffer given = {0}, shown = {0};
        for (int count = rand_r(&seed) % 12; count; count--)
            buffer_puts(&given, pieces[rand_r(&seed) % 8]);
        size_t cells = (size_t)(rand_r(&seed) % 20),
               used = text_put_fitted(&shown, buffer_text(&given), cells, round % 2);
        assert_in_range(used, 0, cells);
        assert_int_equal(text_width(buffer_text(&shown)), used);
        assert_null(strpbrk(buffer_text(&shown), "\033\xff"));
        buffer_free(&given);
        buffer_free(&shown);
    }
}

static void a_swap_is_one_edit(void **state)
{
    (void)state;
    assert_int_equal(text_distance("gruop", "group"), 1);
    assert_int_equal(text_distance("", "abc"), 3);
    assert_int_equal(text_distance("kitten", "sitting"), 3);
}

static void durations_read_as_people_write_them(void **state)
{
    (void)state;
    static const struct {
        const char *text;
        int64_t ms;
    } cases[] = {{"500ms", 500},
                 {"2s", 2000},
                 {"1h30m", 5400000},
                 {"1.5H", 5400000},
                 {"1m 5s", 65000},
                 {"0", 0},
                 {"", -1},
                 {"5", -1},
                 {"-1s", -1},
                 {"1e3s", -1},
                 {"2 weeks", -1},
                 {"s", -1},
                 {"99999999999999999999d", -1}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        struct error error;
        int64_t ms = -1;
        assert_int_equal(units_parse_duration(cases[i].text, &ms, &error), cases[i].ms >= 0);
        assert_int_equal(ms, cases[i].ms);
    }
}

static void figures_round_without_growing_a_digit(void **state)
{
    (void)state;
    assert_string_equal(units_count(999).text, "999");
    assert_string_equal(units_count(9960).text, "10k");
    assert_string_equal(units_count(999600).text, "1.0M");
    assert_string_equal(units_count(INT64_MAX).text, "9.2E");
    assert_string_equal(units_exact(1258324).text, "1,258,324");
    assert_string_equal(units_rate(0.004).text, "<0.1");
    assert_string_equal(units_duration(59.7).text, "1m00s");
    assert_string_equal(units_duration(842).text, "14m02s");
    assert_string_equal(units_roughly(105).text, "105s");
    assert_string_equal(units_roughly(20400).text, "5h40m");
    assert_string_equal(units_date(1700000000000, true).text, "2023-11-14 22:13:20");
}

static void unknown_is_never_shown_as_zero(void **state)
{
    (void)state;
    assert_string_equal(units_count(-1).text, "-");
    assert_string_equal(units_rate(NAN).text, "-");
    assert_string_equal(units_roughly(NAN).text, "-");
    assert_string_equal(units_clock(0, true).text, "-");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_a_terminal_would_act_on_is_spelled_out),
        cmocka_unit_test(json_keeps_names_exact),
        cmocka_unit_test(a_shell_word_stays_one_word),
        cmocka_unit_test(a_long_name_is_shortened_in_the_middle),
        cmocka_unit_test(any_bytes_fit_their_cells_and_hold_no_control),
        cmocka_unit_test(a_swap_is_one_edit),
        cmocka_unit_test(durations_read_as_people_write_them),
        cmocka_unit_test(figures_round_without_growing_a_digit),
        cmocka_unit_test(unknown_is_never_shown_as_zero),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
