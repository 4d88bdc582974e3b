#define NCURSES_WIDECHAR 1

#include "ui/term/terminal.h"

#include "base/mem.h"
#include "base/text.h"
#include "ui/term/signals.h"

#include <curses.h>
#include <langinfo.h>
#include <locale.h>
#include <openssl/evp.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <term.h>
#include <termios.h>
#include <unistd.h>

#define PASTE_MARKS_ON "\033[?2004h"
#define PASTE_MARKS_OFF "\033[?2004l"
#define MOUSE_ON "\033[?1000h\033[?1006h"
#define MOUSE_OFF "\033[?1006l\033[?1000l"
/*
 * Synchronized output. With it, a terminal on a slow link never shows new names beside old figures.
 * Every exit sends the end again, because Ctrl-C and Ctrl-Z discard output that is still queued.
 */
#define FRAME_BEGIN "\033[?2026h"
#define FRAME_END "\033[?2026l"

enum {
    FULL_COLOURS = 256,
    LARGEST_SIDE = 2000,
};

struct curses_style {
    attr_t attributes;
    short pair;
};

struct terminal {
    SCREEN *screen;
    const char *fallback;
    bool mouse, coloured;
    short pair_count;
    struct curses_style styles[2][ROLE_COUNT]; /* plain, and selected */
};

static const char *terminal_type(void)
{
    const char *type = getenv("TERM");
    return type ? type : "";
}

bool terminal_is_usable(void)
{
    const char *type = terminal_type();
    return isatty(STDIN_FILENO) && isatty(STDOUT_FILENO) && *type && !text_equal(type, "dumb");
}

static bool locale_names_utf8(void)
{
    static const char *const variables[] = {"LC_ALL", "LC_CTYPE", "LANG"};
    for (size_t i = 0; i < COUNT_OF(variables); i++) {
        const char *name = getenv(variables[i]);
        if (name && *name)
            return strcasestr(name, "utf-8") || strcasestr(name, "utf8");
    }
    return false;
}

bool terminal_adopt_locale(void)
{
    /* SSH forwards the name of a locale that the server may not have. */
    if (!setlocale(LC_CTYPE, "") && locale_names_utf8())
        (void)setlocale(LC_CTYPE, "C.UTF-8");
    bool font_has_blocks = !text_starts_with(terminal_type(), "linux");
    return text_equal(nl_langinfo(CODESET), "UTF-8") && font_has_blocks;
}

/* Terminfo has the entry, and it can address the cursor. */
static bool is_drawable(const char *type)
{
    int status = 0;
    if (setupterm(type, STDOUT_FILENO, &status) != OK)
        return false;
    bool drawable = tigetstr("cup") != NULL;
    del_curterm(cur_term);
    return drawable;
}

/* NULL if there is none. */
static const char *choose_type(void)
{
    const char *const types[] = {terminal_type(), "xterm-256color", "xterm", "vt100"};
    for (size_t i = 0; i < COUNT_OF(types); i++)
        if (is_drawable(types[i]))
            return types[i];
    return NULL;
}

static SCREEN *open_screen(const char *type)
{
    /* ncurses would install its own handlers for these signals. They belong to the caller, and those handlers
     * are not safe. */
    struct sigaction on_interrupt, on_terminate;
    sigaction(SIGINT, NULL, &on_interrupt);
    sigaction(SIGTERM, NULL, &on_terminate);
    use_env(FALSE); /* an exported LINES or COLUMNS goes stale at the first resize */
    use_tioctl(TRUE);
    SCREEN *screen = newterm(type, stdout, stdin);
    sigaction(SIGINT, &on_interrupt, NULL);
    sigaction(SIGTERM, &on_terminate, NULL);
    return screen;
}

static struct curses_style make_curses_style(struct terminal *terminal, struct style style)
{
    struct curses_style curses_style = {(style.bold ? A_BOLD : 0) | (style.dim ? A_DIM : 0) |
                                            (style.underline ? A_UNDERLINE : 0) |
                                            (style.reverse ? A_REVERSE : 0),
                                        0};
    int colours = terminal->coloured ? COLORS : 0;
    int foreground = colour_number(style.foreground, colours);
    int background = colour_number(style.background, colours);
    if ((foreground >= 0 || background >= 0) && terminal->pair_count + 1 < COLOR_PAIRS) {
        curses_style.pair = ++terminal->pair_count;
        init_extended_pair(curses_style.pair, foreground, background);
    }
    return curses_style;
}

/* The selection is always reverse video, so that it survives where colours do not. Where a theme gives it
 * a background, the two colours are swapped beforehand, and each role keeps its own on that background. */
static struct style selected_style(struct style style, struct style selection)
{
    if (selection.background.kind == COLOUR_DEFAULT)
        return (struct style){.foreground = selection.foreground, .bold = style.bold, .reverse = true};
    if (style.background.kind != COLOUR_DEFAULT || style.reverse)
        return style;
    return (struct style){
        .foreground = selection.background,
        .background = style.foreground.kind == COLOUR_DEFAULT ? selection.foreground : style.foreground,
        .bold = style.bold || selection.bold,
        .reverse = true,
    };
}

static void make_curses_styles(struct terminal *terminal, const struct theme *theme)
{
    terminal->coloured =
        !theme_is_colourless(theme) && has_colors() && start_color() == OK && use_default_colors() == OK;
    const struct style *styles = terminal_has_few_colours(terminal) ? theme->basic : theme->full;
    for (enum role role = 0; role < ROLE_COUNT; role++)
        terminal->styles[false][role] = make_curses_style(terminal, styles[role]);
    for (enum role role = 0; role < ROLE_COUNT; role++)
        terminal->styles[true][role] =
            make_curses_style(terminal, selected_style(styles[role], styles[ROLE_SELECTION]));
}

static void send_raw(const char *sequence)
{
    (void)fputs(sequence, stdout);
    (void)fflush(stdout);
}

static const char *modes_off(const struct terminal *terminal)
{
    return terminal->mouse ? FRAME_END MOUSE_OFF PASTE_MARKS_OFF : FRAME_END PASTE_MARKS_OFF;
}

static void prepare_reset(const struct terminal *terminal)
{
    static const char *const capabilities[] = {"sgr0", "op", "cnorm", "rmcup"};
    struct buffer reset = {0};
    buffer_puts(&reset, modes_off(terminal));
    for (size_t i = 0; i < COUNT_OF(capabilities); i++) {
        const char *sequence = tigetstr(capabilities[i]);
        if (sequence) /* up to any padding, which only ncurses understands */
            buffer_append(&reset, sequence, strcspn(sequence, "$"));
    }
    signals_set_reset(buffer_text(&reset));
    buffer_free(&reset);
}

static void set_modes(void)
{
    cbreak(); /* not raw: Ctrl-C must still reach the engine while this thread is stuck in a write */
    noecho();
    nonl();
    typeahead(-1);
    leaveok(stdscr, TRUE);
    curs_set(0);
    struct termios modes;
    if (tcgetattr(STDIN_FILENO, &modes) == 0) {
        modes.c_iflag &= ~(tcflag_t)IXON; /* a stray Ctrl-S would look like a frozen cluster */
        tcsetattr(STDIN_FILENO, TCSANOW, &modes);
        def_prog_mode();
    }
}

struct terminal *terminal_open(const struct theme *theme, bool mouse, struct log *log, struct error *error)
{
    signals_install();
    const char *type = choose_type();
    SCREEN *screen = type ? open_screen(type) : NULL;
    if (!screen) {
        signals_remove();
        error_set(error,
                  "terminfo describes neither TERM=%s nor xterm nor vt100; install ncurses-base, or "
                  "use `lagtop snapshot`",
                  terminal_type());
        return NULL;
    }
    struct terminal *terminal = mem_alloc(sizeof *terminal);
    terminal->screen = screen;
    terminal->fallback = text_equal(type, terminal_type()) ? NULL : type;
    terminal->mouse = mouse;
    prepare_reset(terminal);
    set_modes();
    make_curses_styles(terminal, theme);
    send_raw(mouse ? PASTE_MARKS_ON MOUSE_ON : PASTE_MARKS_ON);
    log_add(log, LEVEL_INFO, "TERM=%s: drawing as for %s, in %d colours and %s", terminal_type(), termname(),
            terminal->coloured ? COLORS : 0, nl_langinfo(CODESET));
    return terminal;
}

void terminal_leave(struct terminal *terminal)
{
    send_raw(modes_off(terminal));
    endwin();
}

void terminal_return(struct terminal *terminal)
{
    refresh();
    send_raw(terminal->mouse ? PASTE_MARKS_ON MOUSE_ON : PASTE_MARKS_ON);
}

void terminal_close(struct terminal *terminal, const char *final_text)
{
    terminal_leave(terminal);
    signals_remove();
    send_raw(final_text);
    delscreen(terminal->screen);
    free(terminal);
}

const char *terminal_fallback(const struct terminal *terminal)
{
    return terminal->fallback;
}

bool terminal_has_few_colours(const struct terminal *terminal)
{
    return !terminal->coloured || COLORS < FULL_COLOURS;
}

void terminal_fit(struct terminal *terminal, struct grid *grid)
{
    (void)terminal;
    struct winsize size;
    if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_row && size.ws_col) {
        int height = min_int(size.ws_row, LARGEST_SIDE), width = min_int(size.ws_col, LARGEST_SIDE);
        if (is_term_resized(height, width)) {
            resize_term(height, width);
            clearok(curscr, TRUE);
        }
    }
    grid_reset(grid, COLS, LINES);
}

static void paint_row(const struct terminal *terminal, const struct grid *grid, int y, cchar_t *line)
{
    int count = 0;
    for (int x = 0; x < grid->width; x++) {
        const struct cell *cell = grid_at(grid, x, y), *next = grid_at(grid, x + 1, y);
        if (!cell->code)
            continue;
        struct curses_style curses_style = terminal->styles[cell->selected][cell->role];
        int cells = next && !next->code ? 2 : 1;
        wchar_t text[] = {cell->code, cell->mark && wcwidth(cell->mark) == 0 ? cell->mark : 0, 0};
        /* Where the C library disagrees about a width, the rest of the row would shift. */
        bool agreed = cell->code <= '~' || wcwidth(cell->code) == cells;
        for (int i = 0; i < (agreed ? 1 : cells); i++)
            setcchar(&line[count++], agreed ? text : L"?", curses_style.attributes, curses_style.pair, NULL);
    }
    mvadd_wchnstr(y, 0, line, count);
}

void terminal_paint(struct terminal *terminal, const struct grid *grid, bool repaint)
{
    cchar_t *line = mem_array((size_t)grid->width + 1, sizeof *line);
    for (int y = 0; y < grid->height; y++)
        paint_row(terminal, grid, y, line);
    free(line);
    if (repaint)
        clearok(curscr, TRUE);
    send_raw(FRAME_BEGIN);
    refresh();
    send_raw(FRAME_END);
}

void terminal_ring(struct terminal *terminal)
{
    (void)terminal;
    send_raw("\a");
}

void terminal_copy(struct terminal *terminal, const char *text)
{
    (void)terminal;
    size_t length = strlen(text);
    unsigned char *encoded = mem_alloc(length / 3 * 4 + 5);
    EVP_EncodeBlock(encoded, (const unsigned char *)text, (int)length);
    /* tmux takes the plain form with `set-clipboard on`, and the wrapped one with `allow-passthrough`. */
    (void)printf("\033]52;c;%s\a", encoded);
    if (getenv("TMUX"))
        (void)printf("\033Ptmux;\033\033]52;c;%s\a\033\\", encoded);
    (void)fflush(stdout);
    free(encoded);
}
