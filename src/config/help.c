/* --help and --help-all, written from the tables of commands and options. */
#include "config/command.h"
#include "config/option_table.h"

#include <string.h>

enum {
    HELP_COLUMN = 32,
    LINE_WIDTH = 80
};

/* Appends words at the help's column, and folds them there. */
static void put_folded(struct buffer *out, size_t column, const char *text)
{
    for (bool first = true; *text; first = false) {
        size_t length = strcspn(text, " ");
        if (first ? column >= HELP_COLUMN : column + 1 + length > LINE_WIDTH) {
            buffer_putc(out, '\n');
            column = 0;
        }
        size_t gap = column < HELP_COLUMN ? HELP_COLUMN - column : 1;
        buffer_repeat(out, ' ', gap);
        buffer_append(out, text, length);
        column += gap + length;
        text += length + (text[length] == ' ');
    }
    buffer_putc(out, '\n');
}

static void put_option(struct buffer *out, const struct option_spec *spec, enum command command)
{
    size_t start = out->length;
    if (spec->letter)
        buffer_printf(out, "  -%c, --%s", spec->letter, spec->name);
    else
        buffer_printf(out, "      --%s", spec->name);
    if (spec->argument)
        buffer_printf(out, " %s", spec->argument);

    struct buffer text = {0};
    buffer_puts(&text, spec->help);
    if (spec->choices == format_names) {
        buffer_putc(&text, ' ');
        command_put_formats(&text, command);
    }
    if (spec->initial)
        buffer_printf(&text, " (%s)", spec->initial);
    put_folded(out, out->length - start, buffer_text(&text));
    buffer_free(&text);
}

static void put_commands(struct buffer *out)
{
    buffer_puts(out, "\nWith no command, the live dashboard. The commands, each with its own --help:\n");
    for (size_t i = COMMAND_DASHBOARD + 1; i < COMMAND_COUNT; i++)
        buffer_printf(out, "  %-10s%s\n", command_table[i].name, command_table[i].summary);
}

static void put_help(struct buffer *out, enum command command, bool all)
{
    const struct command_spec *spec = &command_table[command];
    buffer_printf(out, "Usage: lagtop %s\n%s\n", spec->usage, spec->summary);
    if (command == COMMAND_DASHBOARD)
        put_commands(out);

    buffer_puts(out, "\nOptions:\n");
    for (struct option_row row = {0}; option_step(&row);)
        if (option_is_in(row.spec, command) && (all || !row.spec->advanced))
            put_option(out, row.spec, command);

    buffer_puts(out, "\nExamples:\n");
    for (const char *const *example = spec->examples; *example; example++)
        buffer_printf(out, "  %s\n", *example);
    buffer_printf(out, "\nDurations read 500ms, 2s, 1h30m. %s\n",
                  all ? "A flag's name is also a key of the config file." : "--help-all lists every option.");
}

void options_help(struct buffer *out, enum command command)
{
    put_help(out, command, false);
}

void options_help_all(struct buffer *out, enum command command)
{
    put_help(out, command, true);
}
