#include "ui/actions.h"

#include "base/nearest.h"
#include "base/text.h"
#include "config/text_file.h"
#include "ui/input.h"

#include <string.h>
#include <strings.h>

const struct action_spec action_table[ACTION_COUNT] = {
    [ACTION_NONE] = {"none", "", "", "", NULL},
    [ACTION_UP] = {"up", "k up", "up", "up a row", "Move"},
    [ACTION_DOWN] = {"down", "j down", "down", "down a row", NULL},
    [ACTION_PAGE_UP] = {"page-up", "pgup ctrl-b", "scroll back", "up a page", NULL},
    [ACTION_PAGE_DOWN] = {"page-down", "pgdn ctrl-f", "scroll", "down a page", NULL},
    [ACTION_TOP] = {"top", "g home", "top", "to the first row", NULL},
    [ACTION_BOTTOM] = {"bottom", "G end", "bottom", "to the last row", NULL},
    [ACTION_OPEN] = {"open", "enter l right", "open", "open the row", NULL},
    [ACTION_BACK] = {"back", "esc h left backspace", "back", "clear filter; go back", NULL},
    [ACTION_NEXT_CLUSTER] = {"next-cluster", "tab", "cluster", "next cluster, or 1-9", NULL},
    [ACTION_PREVIOUS_CLUSTER] = {"previous-cluster", "shift-tab", "cluster", "previous cluster", NULL},

    [ACTION_FILTER] = {"filter", "/", "filter", "filter; !x excludes x", "Lists"},
    [ACTION_PROBLEMS] = {"problems", "!", "problems", "only what is in trouble", NULL},
    [ACTION_SORT_LEFT] = {"sort-left", "<", "sort", "sort by previous column", NULL},
    [ACTION_SORT_RIGHT] = {"sort-right", "> f6", "sort", "sort by next column", NULL},
    [ACTION_INVERT] = {"invert", "I", "invert", "invert the order", NULL},
    [ACTION_WIDE] = {"wide", "w", "wide", "show the list alone", NULL},

    [ACTION_ROLLUP] = {"rollup", "b", "roll up", "by topic, member, broker", "Investigate"},
    [ACTION_CHARTS] = {"charts", "v", "charts", "other charts, full text", NULL},
    [ACTION_RECORD] = {"record", "r", "record", "the record it waits on", NULL},
    [ACTION_TOP_KEYS] = {"top-keys", "K", "top keys", "a partition's top keys", NULL},
    [ACTION_SAVE] = {"save-record", "s", "save", "save the record to a file", NULL},
    [ACTION_SKIP] = {"skip", "S", "skip", "steps to skip the record", NULL},
    [ACTION_MORE_MEMBERS] = {"more-members", "+ =", "what if", "in a group: more members", NULL},
    [ACTION_FEWER_MEMBERS] = {"fewer-members", "-", "what if", "in a group: fewer members", NULL},
    [ACTION_NOTE] = {"note", "n", "note", "copy and save a note", NULL},
    [ACTION_COPY] = {"copy", "c y", "copy", "copy the name or command", NULL},
    [ACTION_MUTE] = {"mute", "m", "mute", "mute it for a time", NULL},
    [ACTION_UNMUTE] = {"unmute", "M", "unmute", "end its mute", NULL},

    [ACTION_PAUSE] = {"pause", "space Z", "pause", "pause, or back to now", "Time"},
    [ACTION_EARLIER] = {"earlier", "t", "earlier", "step back in time", NULL},
    [ACTION_LATER] = {"later", "T", "later", "step forward", NULL},
    [ACTION_JUMP] = {"jump", "J", "jump", "jump to a time", NULL},
    [ACTION_LONGER] = {"longer", "] + =", "span", "chart a longer span", NULL},
    [ACTION_SHORTER] = {"shorter", "[ -", "span", "chart a shorter span", NULL},

    [ACTION_GROUPS] = {"groups", "a", "groups", "all the groups", "Screens"},
    [ACTION_INCIDENTS] = {"incidents", "i", "incidents", "incidents, ended too", NULL},
    [ACTION_PIPELINES] = {"pipelines", "P", "pipelines", "who writes for whom", NULL},
    [ACTION_HOSTS] = {"hosts", "H", "hosts", "trouble by host", NULL},
    [ACTION_BROKERS] = {"brokers", "B", "brokers", "trouble by broker", NULL},
    [ACTION_CLUSTERS] = {"clusters", "C 0", "clusters", "clusters and brokers", NULL},
    [ACTION_TOPICS] = {"topics", "o", "topics", "topics and their readers", NULL},
    [ACTION_EVENTS] = {"events", "e", "events", "the timeline of events", NULL},
    [ACTION_PROBE] = {"probe", "p", "probe", "the end-to-end probe", NULL},
    [ACTION_LOG] = {"log", "L", "log", "lagtop's own log", NULL},
    [ACTION_HELP] = {"help", "? f1", "help", "this help", NULL},

    [ACTION_COMMAND] = {"command", ":", "command", "type a command", "Program"},
    [ACTION_REDRAW] = {"redraw", "ctrl-l", "redraw", "repaint the screen", NULL},
    [ACTION_QUIT] = {"quit", "q", "quit", "quit", NULL},
    [ACTION_QUIT_KEEP] = {"quit-keep", "Q", "quit", "quit, keeping the screen", NULL},
};

bool action_from_name(const char *name, enum action *action, struct error *error)
{
    struct nearest nearest = {.typed = name};
    for (*action = 0; *action < ACTION_COUNT; (*action)++) {
        if (strcasecmp(name, action_table[*action].name) == 0)
            return true;
        nearest_offer(&nearest, action_table[*action].name);
    }
    return error_set(error, "there is no action '%s'; did you mean '%s'?", name, nearest.word);
}

static const struct binding *find_key(const struct keymap *keymap, int32_t key)
{
    vec_each(binding, &keymap->bindings)
        if (binding->key == key)
            return binding;
    return NULL;
}

static bool read_meaning(char *text, enum action *action, const char **command, struct error *error)
{
    const size_t word = strcspn(text, " \t");
    if (word != strlen("run") || strncasecmp(text, "run", word) != 0)
        return action_from_name(text, action, error) ||
               (text[word] &&
                error_set(error, "'%s' is not an action; for a command, write run before it", text));
    *command = text_trim(text + word);
    return **command || error_set(error, "write the command after run, as in x=run kubectl get pods");
}

static bool bind_key(struct keymap *keymap, char *text, struct error *error)
{
    text = text_trim(text);
    char *equals = *text ? strchr(text + 1, '=') : NULL; /* the key may be = itself */
    if (!equals)
        return error_set(error, "write it as KEY=ACTION, as in x=quit");
    *equals = '\0';
    const char *name = text_trim(text);
    struct binding binding = {.key = input_from_name(name)};
    if (!binding.key)
        return error_set(error, "'%s' is not a key; write a character, or a name like enter, f5 or ctrl-x",
                         name);
    if (binding.key == INPUT_CONTROL('c') || binding.key == INPUT_CONTROL('z'))
        return error_set(error, "%s belongs to the terminal; choose another key", name);
    const char *command = NULL;
    if (!read_meaning(text_trim(equals + 1), &binding.action, &command, error))
        return false;
    const struct binding *rival = find_key(keymap, binding.key);
    if (rival && (rival->action != binding.action || !text_equal(rival->command, command)))
        return error_set(error, "%s is already bound to %s; keep one of the two", name,
                         rival->command ? "a command" : action_table[rival->action].name);
    if (!rival)
        vec_push(&keymap->bindings, (struct binding){binding.key, binding.action, mem_strdup(command)});
    return true;
}

/* The first `own` bindings are the user's. */
static void bind_defaults(struct keymap *keymap, size_t own, enum action action)
{
    char *names = mem_strdup(action_table[action].keys), *rest = NULL;
    for (char *name = strtok_r(names, " ", &rest); name; name = strtok_r(NULL, " ", &rest)) {
        const struct binding *rival = find_key(keymap, input_from_name(name));
        if (!rival || rival >= keymap->bindings.items + own)
            vec_push(&keymap->bindings, (struct binding){input_from_name(name), .action = action});
    }
    free(names);
}

bool keymap_load(struct keymap *keymap, const struct strings *wanted, struct error *error)
{
    vec_each(text, wanted) {
        char *copy = mem_strdup(*text);
        bool bound = bind_key(keymap, copy, error);
        free(copy);
        if (!bound)
            return error_set(error, "key binding '%s': %s", *text, error->text);
    }
    const size_t own = keymap->bindings.count;
    for (enum action action = 0; action < ACTION_COUNT; action++)
        bind_defaults(keymap, own, action);
    return true;
}

void keymap_free(struct keymap *keymap)
{
    vec_each(binding, &keymap->bindings)
        free(binding->command);
    vec_free(&keymap->bindings);
}

const struct binding *keymap_find(const struct keymap *keymap, int32_t key, bool is_on_group)
{
    const struct binding *found = NULL;
    key = find_key(keymap, key) ? key : input_usual_meaning(key);
    vec_each(binding, &keymap->bindings) {
        const bool is_for_groups =
            binding->action == ACTION_MORE_MEMBERS || binding->action == ACTION_FEWER_MEMBERS;
        if (binding->key == key && (!found || is_for_groups == is_on_group))
            found = binding;
    }
    return found;
}

int32_t keymap_key(const struct keymap *keymap, enum action action)
{
    vec_each(binding, &keymap->bindings)
        if (binding->action == action)
            return binding->key;
    return INPUT_NONE;
}
