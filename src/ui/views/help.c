/* The keys as they are bound now, the commands, and what the words and marks mean. */
#include "ui/colon.h"
#include "ui/views/views.h"
#include "ui/widgets/marks.h"
#include "ui/widgets/panel.h"

#include <string.h>

enum {
    KEY_CELLS = 15,
    NARROW_COLUMN = 39,
    WIDE_COLUMN = 58, /* has room for each action's name too */
    MAX_COLUMNS = 3,
};

static const struct {
    enum severity severity;
    const char *meaning;
} statuses[STATUS_COUNT] = {
    [STATUS_LOSS] = {SEVERITY_ERROR, "deleted before read"},
    [STATUS_STALLED] = {SEVERITY_ERROR, "owned, but not moving"},
    [STATUS_STOPPED] = {SEVERITY_ERROR, "no owner, and not moving"},
    [STATUS_BLOCKED] = {SEVERITY_ERROR, "waits on a transaction"},
    [STATUS_GROWING] = {SEVERITY_WARN, "moving, but too slowly"},
    [STATUS_REWOUND] = {SEVERITY_WARN, "the commit went back"},
    [STATUS_AHEAD] = {SEVERITY_WARN, "committed beyond the end"},
    [STATUS_REBALANCING] = {SEVERITY_OK, "warns if long or often"},
    [STATUS_UNKNOWN] = {SEVERITY_UNKNOWN, "the row says why"},
    [STATUS_CATCHUP] = {SEVERITY_OK, "a backlog, shrinking"},
    [STATUS_OK] = {SEVERITY_OK, "keeping up"},
    [STATUS_IDLE] = {SEVERITY_OK, "nothing to read"},
    [STATUS_INACTIVE] = {SEVERITY_OK, "a leftover"},
};

static const char *const terms[][2] = {
    {"LAG", "end offset less commit"},      {"READ LAG", "as the clients report it"},
    {"BEHIND", "age of the oldest unread"}, {"CATCH-UP", "time until it drains"},
    {"SKEW", "each partition's lag"},       {"~  >  -", "about; at least; unknown"},
};

static void write_heading(struct pen *pen, const char *heading)
{
    pen_put(pen, ROLE_TITLE, heading);
    pen_newline(pen);
}

static void write_meaning(struct pen *pen, const char *meaning)
{
    pen->x = max_int(pen->x + 1, KEY_CELLS);
    pen_phrase(pen, ROLE_TEXT, meaning);
}

static void write_action(const struct ui *ui, struct pen *pen, enum action action)
{
    const struct action_spec *spec = &action_table[action];
    vec_each(binding, &ui->keymap.bindings) {
        struct label name = input_name(binding->key);
        if (binding->action == action && (!pen->x || pen->x + pen_width(pen, name.text) + 1 < KEY_CELLS))
            pen_printf(pen, ROLE_KEY, "%s%s", pen->x ? " " : "", name.text);
    }
    if (!pen->x)
        pen_put(pen, ROLE_KEY, ui_key(ui, action).text);
    write_meaning(pen, spec->help);
    if (pen->area.width >= WIDE_COLUMN - 2) {
        pen->x = max_int(pen->x + 1, NARROW_COLUMN + 1);
        pen_put(pen, ROLE_DIM, spec->name);
    }
    pen_newline(pen);
}

static void write_commands(struct pen *pen)
{
    write_heading(pen, "Commands (an action's name is one too)");
    for (const struct colon_command *command = colon_commands; command->name; command++, pen_newline(pen)) {
        pen_printf(pen, ROLE_KEY, ":%s ", command->name);
        pen_put(pen, ROLE_DIM, command->argument);
        write_meaning(pen, command->help);
    }
}

static void write_statuses(struct pen *pen)
{
    write_heading(pen, "Statuses");
    for (enum status status = 0; status < STATUS_COUNT; status++, pen_newline(pen)) {
        marks_status(pen, status, statuses[status].severity);
        write_meaning(pen, statuses[status].meaning);
    }
}

static void write_terms(struct pen *pen)
{
    write_heading(pen, "Figures");
    for (size_t i = 0; i < COUNT_OF(terms); i++, pen_newline(pen)) {
        pen_put(pen, ROLE_STRONG, terms[i][0]);
        write_meaning(pen, terms[i][1]);
    }
}

/* Each section goes under the shortest column so far, after a blank line. */
static struct pen *next_section(struct pen *pens, int count)
{
    struct pen *shortest = pens;
    for (int i = 1; i < count; i++)
        if (pens[i].y < shortest->y)
            shortest = &pens[i];
    return shortest;
}

/* Returns the lines of the longest column. */
static int write_help(struct ui *ui, struct pen whole)
{
    static void (*const others[])(struct pen *) = {write_commands, write_statuses, write_terms};
    int width = whole.area.width,
        count = clamp_int(width / (width >= 2 * WIDE_COLUMN ? WIDE_COLUMN : NARROW_COLUMN), 1, MAX_COLUMNS);
    struct pen pens[MAX_COLUMNS];
    for (int i = 0; i < count; i++) {
        pens[i] = whole;
        pens[i].area.x += i * width / count;
        pens[i].area.width = width / count;
    }
    for (enum action action = ACTION_NONE + 1; action < ACTION_COUNT;) {
        struct pen *pen = next_section(pens, count);
        write_heading(pen, action_table[action].section);
        do
            write_action(ui, pen, action++);
        while (action < ACTION_COUNT && !action_table[action].section);
        pen_newline(pen);
    }
    for (size_t i = 0; i < COUNT_OF(others); i++) {
        struct pen *pen = next_section(pens, count);
        others[i](pen);
        pen_newline(pen);
    }
    int lines = 0;
    for (int i = 0; i < count; i++)
        lines = max_int(lines, pens[i].y - whole.y - 1);
    return lines;
}

static void draw(struct ui *ui, struct page *page, struct rect area)
{
    struct panel panel = panel_draw(&ui->grid, area, "Help");
    int lines = write_help(ui, pen_dry(&ui->grid, panel.inside.width));
    write_help(ui, page_scroll(page, &ui->grid, panel.inside, lines));
    if (page->scroll + panel.inside.height < lines)
        panel_note(&panel, ROLE_KEY, "%s for more ▼", ui_key(ui, ACTION_DOWN).text);
}

const struct view view_help = {
    .name = "help",
    .draw = draw,
    .hints = {ACTION_BACK, ACTION_PAGE_DOWN, ACTION_QUIT},
    .scrolls = true,
};
