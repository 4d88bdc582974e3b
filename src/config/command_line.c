#include "config/command_line.h"

#include "base/nearest.h"
#include "base/text.h"
#include "config/command.h"

#include <string.h>
#include <strings.h>

/* One flag with its value, or one plain word. */
struct argument_word {
    const char *text;
    int flag_length; /* of "--name" or "-n"; 0 for a plain word */
    struct option_row row;
    const char *value; /* or NULL */
};

struct argument_scanner {
    const struct strings *arguments;
    size_t next;
    enum command command;
    bool only_plain; /* after "--" */
};

static void read_flag(struct argument_word *word, enum command command)
{
    const char *text = word->text;
    if (text[1] == '-') {
        word->flag_length = (int)strcspn(text, "=");
        char *name = mem_strndup(text + 2, (size_t)word->flag_length - 2);
        word->row = option_find(name, command);
        free(name);
        word->value = text[word->flag_length] ? text + word->flag_length + 1 : NULL;
    } else {
        word->flag_length = 2;
        word->row = option_find_letter(text[1], command);
        word->value = text[2] ? text + 2 + (text[2] == '=') : NULL;
    }
}

/* "-bootstrap-server" is a long flag that has lost a dash, not -b with a host. */
static void catch_single_dash(struct argument_word *word, enum command command)
{
    size_t length = strcspn(word->text, "=");
    char *name = mem_strndup(word->text + 1, length - 1);
    if (length > 2 && name[0] != '-' && (!word->row.spec || option_find(name, command).spec))
        *word = (struct argument_word){.text = word->text, .flag_length = (int)length};
    free(name);
}

static bool scan(struct argument_scanner *scanner, struct argument_word *word)
{
    const struct strings *arguments = scanner->arguments;
    if (!scanner->only_plain && scanner->next < arguments->count &&
        strcmp(arguments->items[scanner->next], "--") == 0) {
        scanner->only_plain = true;
        scanner->next++;
    }
    if (scanner->next >= arguments->count)
        return false;

    *word = (struct argument_word){.text = arguments->items[scanner->next++]};
    if (scanner->only_plain || word->text[0] != '-' || !word->text[1])
        return true;
    read_flag(word, scanner->command);
    catch_single_dash(word, scanner->command);
    bool wants_value = word->row.spec && word->row.spec->type != OPTION_FLAG && !word->value;
    if (wants_value && scanner->next < arguments->count &&
        !text_starts_with(arguments->items[scanner->next], "--"))
        word->value = arguments->items[scanner->next++];
    return true;
}

static bool find_command(const char *name, enum command *command)
{
    for (enum command candidate = 0; candidate < COMMAND_COUNT; candidate++) {
        if (strcmp(name, command_table[candidate].name) == 0) {
            *command = candidate;
            return true;
        }
    }
    return false;
}

/* The command says what the flags mean, and may stand after them. */
static enum command look_ahead_for_command(const struct strings *arguments)
{
    enum command command = COMMAND_DASHBOARD;
    struct argument_scanner scanner = {.arguments = arguments, .next = 1};
    for (struct argument_word word; scan(&scanner, &word);)
        if (!word.flag_length && find_command(word.text, &command))
            break;
    return command;
}

static bool refuse_command(const char *typed, struct error *error)
{
    if (strchr(typed, ':'))
        return error_set(error, "unknown command '%s'; for a broker's address, write -b %s", typed, typed);
    struct nearest nearest = {.typed = typed};
    for (size_t i = 0; i < COMMAND_COUNT; i++)
        nearest_offer(&nearest, command_table[i].name);
    return error_set(error, "unknown command '%s'; did you mean '%s'? --help lists them", typed,
                     nearest.word);
}

static bool refuse_unknown_flag(const struct argument_word *word, enum command command, struct error *error)
{
    size_t dashes = word->text[1] == '-' ? 2 : 1;
    char *name = mem_strndup(word->text + dashes, (size_t)word->flag_length - dashes);
    if (word->flag_length == 2)
        error_set(error, "unknown flag %.2s; --help lists the flags", word->text);
    else
        error_set(error, "unknown flag %.*s; did you mean --%s?", word->flag_length, word->text,
                  option_nearest(name, 1U << command));
    free(name);
    return false;
}

static bool refuse_foreign_flag(const struct argument_word *word, enum command command, struct error *error)
{
    const char *name = word->row.spec->name;
    unsigned commands = 0;
    for (struct option_row row = {0}; option_step(&row);)
        if (strcmp(row.spec->name, name) == 0)
            commands |= row.spec->commands;

    struct buffer text = {0};
    buffer_printf(&text, "%.*s is not a flag of ", word->flag_length, word->text);
    command_put_names(&text, 1U << command);
    buffer_puts(&text, ", but of ");
    command_put_names(&text, commands);
    const char *nearest = option_nearest(name, 1U << command);
    if (text_distance(name, nearest) <= 1)
        buffer_printf(&text, "; did you mean --%s?", nearest);
    error_set(error, "%s", buffer_text(&text));
    buffer_free(&text);
    return false;
}

static bool check_format(const char *value, enum command command, struct error *error)
{
    for (unsigned format = 0; format_names[format]; format++)
        if (strcasecmp(value, format_names[format]) == 0 && (command_table[command].formats & (1U << format)))
            return true;
    struct buffer formats = {0};
    command_put_formats(&formats, command);
    error_set(error, "--output: `lagtop %s` does not print '%s'; it prints %s", command_table[command].name,
              value, buffer_text(&formats));
    buffer_free(&formats);
    return false;
}

static bool take_flag(const struct argument_word *word, enum command command, struct settings *flags,
                      struct error *error)
{
    const struct option_spec *spec = word->row.spec;
    if (!spec)
        return refuse_unknown_flag(word, command, error);
    if (!option_is_in(spec, command))
        return refuse_foreign_flag(word, command, error);
    if (!word->value && spec->type != OPTION_FLAG)
        return error_set(error, "%.*s needs a value: %s", word->flag_length, word->text, spec->argument);
    if (spec->choices == format_names && !check_format(word->value, command, error))
        return false;

    char *origin = mem_strndup(word->text, (size_t)word->flag_length);
    settings_add(flags, word->row, word->value ? word->value : "true", origin);
    free(origin);
    return true;
}

static bool refuse_extra_word(const char *text, const struct settings *flags, struct error *error)
{
    /* The word is not shown, since it may be the second half of an unquoted password. */
    const struct setting *last = flags->count ? &flags->items[flags->count - 1] : NULL;
    if (last && last->row.spec->secret)
        return error_set(error,
                         "unexpected word after the value of %s; it takes %s, in quotes if it has spaces",
                         last->origin, last->row.spec->argument);
    return error_set(error, "unexpected argument '%s'; --help shows the usage", text);
}

bool command_line_read(struct options *options, struct settings *flags, struct error *error)
{
    options->command = look_ahead_for_command(&options->arguments);
    struct argument_scanner scanner = {
        .arguments = &options->arguments, .next = 1, .command = options->command};
    bool has_command = false, after_secret = false;
    for (struct argument_word word; scan(&scanner, &word);
         after_secret = word.row.spec && word.row.spec->secret) {
        if (word.flag_length) {
            if (!take_flag(&word, options->command, flags, error))
                return false;
        } else if (!has_command && strcmp(word.text, "help") == 0) {
            options->help = true;
        } else if (!has_command && strcmp(word.text, command_table[options->command].name) == 0) {
            has_command = true;
        } else if (!has_command && !after_secret) {
            return refuse_command(word.text, error);
        } else if (has_command && command_table[options->command].takes_file && !options->file) {
            options->file = mem_strdup(word.text);
        } else {
            return refuse_extra_word(word.text, flags, error);
        }
    }
    return true;
}
