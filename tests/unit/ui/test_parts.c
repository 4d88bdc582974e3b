/* The dashboard's parts that need no snapshot: keys, bindings, patterns, lists, text and themes. */
#include "base/buffer.h"
#include "record/decode.h"
#include "ui/actions.h"
#include "ui/input.h"
#include "ui/list.h"
#include "ui/theme.h"
#include "ui/widgets/payload.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include <cmocka.h>

#define TEST(name) static void name(__attribute__((unused)) void **state)

static void assert_holds(const char *text, const char *part)
{
    if (!strstr(text, part))
        fail_msg("'%s' is not in '%s'", part, text);
}

TEST(a_sequence_is_one_key_however_it_is_split)
{
    static const struct {
        const char *bytes;
        int32_t key;
    } cases[] = {
        {"\033[A", INPUT_UP},
        {"\033OB", INPUT_DOWN},
        {"\033[1~", INPUT_HOME},
        {"\033[1;5F", INPUT_END},
        {"\033[[A", INPUT_F1},
        {"\033[24~", INPUT_F12},
        {"é", 0xe9},
        {"\033[<65;3;4M", INPUT_DOWN},
        {"\033[99999999999~", INPUT_NONE},
        {"\r", INPUT_ENTER},
        {"\033[?62;4c", INPUT_NONE},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct input input;
        size_t length = strlen(cases[i].bytes);
        for (size_t part = 1; part < length; part++) {
            assert_int_equal(input_decode(cases[i].bytes, part, false, &input), 0);
            assert_in_range(input_decode(cases[i].bytes, part, true, &input), 1, part);
        }
        assert_int_equal(input_decode(cases[i].bytes, length, false, &input), length);
        assert_int_equal(input.key, cases[i].key);
    }
}

TEST(every_action_has_a_key_of_its_own_that_can_be_named)
{
    struct keymap keymap = {0};
    struct error error;
    assert_true(keymap_load(&keymap, &(struct strings){0}, &error));
    size_t named = 0;
    for (enum action action = ACTION_NONE + 1; action < ACTION_COUNT; action++) {
        int32_t key = keymap_key(&keymap, action);
        assert_int_not_equal(key, INPUT_NONE);
        assert_int_equal(input_from_name(input_name(key).text), key);
        for (const char *at = action_table[action].keys; at; at = strchr(at + 1, ' '))
            named++;
    }
    assert_int_equal(keymap.bindings.count, named);
    keymap_free(&keymap);
}

static enum action action_of(const struct keymap *keymap, int32_t key)
{
    const struct binding *binding = keymap_find(keymap, key, false);
    return binding ? binding->action : ACTION_NONE;
}

TEST(ctrl_j_and_ctrl_h_are_enter_and_backspace_until_they_are_bound)
{
    struct keymap keymap = {0};
    struct error error;
    struct input line_feed, back_space;
    input_decode("\n", 1, true, &line_feed);
    input_decode("\b", 1, true, &back_space);
    assert_true(keymap_load(&keymap, &(struct strings){(char *[]){"ctrl-j=down"}, 1, 1}, &error));
    assert_int_equal(action_of(&keymap, line_feed.key), ACTION_DOWN);
    assert_int_equal(action_of(&keymap, INPUT_ENTER), ACTION_OPEN);
    assert_int_equal(action_of(&keymap, back_space.key), ACTION_BACK);
    keymap_free(&keymap);
}

TEST(a_bad_binding_is_refused_with_its_cure)
{
    static const char *const cases[][3] = {
        {"x=quit", "x = help", "already bound to quit"}, {"x=quit", "y=qiut", "did you mean 'quit'"},
        {"==quit", "hyper-x=quit", "not a key"},         {"x=quit", "x", "KEY=ACTION"},
        {"x=quit", "Ctrl-C=help", "the terminal"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct keymap keymap = {0};
        struct strings wanted = {0};
        struct error error;
        strings_add(&wanted, cases[i][0]);
        strings_add(&wanted, cases[i][1]);
        assert_false(keymap_load(&keymap, &wanted, &error));
        assert_holds(error.text, cases[i][2]);
        strings_free(&wanted);
        keymap_free(&keymap);
    }
}

TEST(a_pattern_has_smart_case_negation_and_a_limit)
{
    static const struct {
        const char *typed;
        bool admits, has_problem;
    } cases[] = {
        {"bill", true, false},   {"BILL", false, false},   {"!bill", false, false},
        {"^b.*u$", true, false}, {"stalled", true, false}, {"stall", false, false},
        {"(", true, true},       {"!", true, false},       {"((a{999}){999}){999}", true, true},
        {"(l)\\1", true, false},
    };
    struct pattern pattern = {0};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        pattern_set(&pattern, cases[i].typed);
        assert_int_equal(pattern_admits(&pattern, "Billing-EU", NULL, "STALLED"), cases[i].admits);
        assert_int_equal(*pattern.problem != '\0', cases[i].has_problem);
    }
    pattern_set(&pattern, NULL);
}

static double key_of(const struct row *row, const void *keys)
{
    return ((const double *)keys)[row->number];
}

TEST(a_list_sorts_stably_with_unknowns_last_and_keeps_its_selection)
{
    unsigned seed = 1;
    struct list list = {0};
    list_anchor(&list, NULL, "row", 3);
    for (int round = 0; round < 300; round++) {
        double keys[100];
        size_t count = 4 + (size_t)round / 4;
        bool inverted = round % 3 == 0;
        list_clear(&list);
        for (size_t i = 0; i < count; i++) {
            keys[i] = rand_r(&seed) % 8 ? (double)(rand_r(&seed) % 10) : NAN;
            list_add(&list, (struct row){.name = "row", .number = (int64_t)i});
        }
        list_sort(&list, &(struct row_ordering){.key = key_of, .context = keys, .inverted = inverted});
        assert_int_equal(list.order.count, count);
        assert_int_equal(list_selected(&list)->number, 3);
        for (size_t i = 1; i < count; i++) {
            int64_t a = list_row(&list, i - 1)->number, b = list_row(&list, i)->number;
            if (keys[a] == keys[b] || isnan(keys[a]))
                assert_true(a < b && isnan(keys[a]) == isnan(keys[b]));
            else
                assert_true(isnan(keys[b]) || (keys[a] > keys[b]) != inverted);
        }
    }
    list_free(&list);
}

static int compare_items(const struct row *a, const struct row *b)
{
    return *(const int *)a->item - *(const int *)b->item;
}

TEST(shelves_are_a_short_cut_that_never_changes_the_order)
{
    unsigned seed = 3;
    for (size_t count = 0; count < 200; count++) {
        int values[200];
        struct row rows[200] = {0};
        struct row_rank order[200];
        for (size_t i = 0; i < count; i++) {
            values[i] = rand_r(&seed) % 20;
            rows[i] = (struct row){.item = &values[i], .bucket = values[i] % 2 ? 20 - values[i] : 0};
        }
        rows_sort(rows, count, &(struct row_ordering){.compare = compare_items, .bucketed = true}, order);
        for (size_t i = 1; i < count; i++) {
            size_t a = order[i - 1].row, b = order[i].row;
            assert_true(values[a] < values[b] || (values[a] == values[b] && a < b));
        }
    }
}

static struct pen fresh_pen(struct grid *grid, int width, int height)
{
    grid_reset(grid, width, height);
    return pen_at(grid, (struct rect){0, 0, width, height});
}

static void assert_screen(struct grid *grid, const char *expected)
{
    struct buffer text = {0};
    grid_text(grid, &text);
    assert_string_equal(text.data, expected);
    buffer_free(&text);
    grid_free(grid);
}

TEST(text_is_measured_in_cells_and_made_safe)
{
    struct grid grid = {0};
    struct pen pen = fresh_pen(&grid, 9, 5);
    pen_name(&pen, ROLE_TEXT, "注文注文注文注文", 9);
    pen_newline(&pen);
    pen_put(&pen, ROLE_TEXT, "e\xcc\x81\033\xff");
    pen_newline(&pen);
    pen_wrap(&pen, ROLE_TEXT, "one two three4567890");
    grid_put(&grid, 1, 0, 'x', 1, ROLE_TEXT);
    assert_screen(&grid, " x文…注文\ne\xcc\x81\\x1b\\xff\none two t\nhree45678\n90\n");

    grid.ascii = true;
    pen = fresh_pen(&grid, 12, 1);
    pen_put(&pen, ROLE_TEXT, "─›é");
    assert_screen(&grid, "->\\u00e9\n");
}

static void assert_payload(const char *data, size_t length, const char *expected)
{
    struct peek_bytes bytes = peek_bytes_copy(data, length, SIZE_MAX);
    decode_bytes(&bytes, NULL, false, &(struct schema_source){0});
    struct grid grid = {0};
    int lines = 0;
    for (const char *at = expected; *at; at++)
        lines += *at == '\n';
    struct pen pen = fresh_pen(&grid, 50, lines);
    payload_describe(&pen, &bytes);
    pen_newline(&pen);
    payload_write(&pen, &bytes);
    assert_screen(&grid, expected);
    peek_bytes_free(&bytes);
}

TEST(a_value_is_shown_as_json_text_or_hex)
{
    assert_payload("{\"a\":[1.10,{}],\"b\":\"}\\\"\"}", 25,
                   "JSON, 25 B\n{\n  \"a\": [\n    1.10,\n    {}\n  ],\n  \"b\": \"}\\\"\"\n}\n");
    assert_payload("{\"a\":nope}", 10, "JSON, 10 B\n{}\nAll of its bytes:\n{\"a\":nope}\n");
    assert_payload("plain text\nwith\033[2J", 19, "text, 19 B\nplain text\nwith\\x1b[2J\n");
    assert_payload("\0\0\0\1\7\2hi", 8,
                   "binary, 8 B, schema id 263\n0000  00 00 00 01 07 02 68 69  ······hi\n");
}

TEST(any_bytes_can_be_shown)
{
    static const char alphabet[] = "{}[]\",:\\ \n\0\033\xff\xe6\xb3\xa8"
                                   "abcdefghijklmnopqrstuvwxyz0123456789";
    unsigned seed = 2;
    struct grid grid = {0};
    for (int round = 0; round < 3000; round++) {
        size_t length = (size_t)rand_r(&seed) % 40;
        struct peek_bytes bytes = {mem_alloc(length), length, .full_size = length + (size_t)round % 2};
        for (size_t i = 0; i < length; i++)
            bytes.data[i] = (uint8_t)alphabet[i ? (size_t)rand_r(&seed) % sizeof alphabet : 0];
        decode_bytes(&bytes, NULL, false, &(struct schema_source){0});
        struct pen pen = fresh_pen(&grid, 1 + round % 30, 10);
        payload_write_line(&pen, ROLE_TEXT, &bytes);
        payload_write(&pen, &bytes);
        for (int i = 0; i < grid.width * grid.height; i++)
            assert_true(!grid.cells[i].code || grid.cells[i].code >= ' ');
        peek_bytes_free(&bytes);
    }
    grid_free(&grid);
}

static bool load_text(struct theme *theme, const char *text, struct error *error)
{
    char path[] = "/tmp/lagtop-theme-XXXXXX";
    int file = mkstemp(path);
    assert_int_equal(write(file, text, strlen(text)), strlen(text));
    close(file);
    bool loaded = theme_load(theme, path, error);
    unlink(path);
    return loaded;
}

TEST(every_built_in_theme_loads_and_only_mono_is_colourless)
{
    struct theme theme;
    struct error error;
    size_t count = 0;
    for (const char *name; (name = theme_builtin_name(count)); count++) {
        if (!theme_load(&theme, name, &error))
            fail_msg("%s", error.text);
        assert_int_equal(theme_is_colourless(&theme), strcmp(name, "mono") == 0);
    }
    assert_true(count >= 4);
}

TEST(a_palette_alone_recolours_the_default_roles)
{
    struct theme theme;
    struct error error;
    assert_true(
        load_text(&theme, "\xef\xbb\xbf[Palette]\r\n Trouble = \"#FF0000\"\r\nink = 17 ; navy\r\n", &error));
    assert_int_equal(colour_number(theme.full[ROLE_ERROR].foreground, 256), 196);
    assert_int_equal(colour_number(theme.full[ROLE_ERROR].foreground, 8), 1);
    assert_int_equal(colour_number(theme.full[ROLE_ERROR].foreground, 1 << 24), 0xff0000);
    assert_int_equal(colour_number(theme.full[ROLE_BADGE_ERROR].foreground, 256), 17);
}

TEST(a_bad_theme_names_its_line)
{
    static const char *const cases[][2] = {
        {"[roles]\n\neror = red\n", ":3: there is no role 'eror'; did you mean 'error'"},
        {"[roles]\nok = 256\n", ":2: '256' is not a colour"},
        {"[roles]\nok = red green\n", ":2: 'green' is one word too many"},
        {"[roles]\nok = red on\n", ":2: 'on' needs"},
        {"[roles]\nheat = 1 2 3 4 5 6 7 8\n", ":2: heat takes"},
        {"[colours]\n", ":1: "},
        {"", ":1: the theme is empty"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct theme theme;
        struct error error;
        assert_false(load_text(&theme, cases[i][0], &error));
        assert_holds(error.text, cases[i][1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_sequence_is_one_key_however_it_is_split),
        cmocka_unit_test(every_action_has_a_key_of_its_own_that_can_be_named),
        cmocka_unit_test(ctrl_j_and_ctrl_h_are_enter_and_backspace_until_they_are_bound),
        cmocka_unit_test(a_bad_binding_is_refused_with_its_cure),
        cmocka_unit_test(a_pattern_has_smart_case_negation_and_a_limit),
        cmocka_unit_test(a_list_sorts_stably_with_unknowns_last_and_keeps_its_selection),
        cmocka_unit_test(shelves_are_a_short_cut_that_never_changes_the_order),
        cmocka_unit_test(text_is_measured_in_cells_and_made_safe),
        cmocka_unit_test(a_value_is_shown_as_json_text_or_hex),
        cmocka_unit_test(any_bytes_can_be_shown),
        cmocka_unit_test(every_built_in_theme_loads_and_only_mono_is_colourless),
        cmocka_unit_test(a_palette_alone_recolours_the_default_roles),
        cmocka_unit_test(a_bad_theme_names_its_line),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
