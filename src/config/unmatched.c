#include "config/unmatched.h"

#include "base/map.h"
#include "base/nearest.h"
#include "base/regex.h"
#include "base/text.h"

#include <string.h>

#define SEPARATORS ",;\"' \t"
#define BLANKS " \t"

enum {
    MOST_GUESSES = 10 /* for a cluster, since each compares with every name */
};

enum choice_kind {
    CHOOSES_BY_PATTERN,
    CHOOSES_BY_NAME,
    EXCLUDES_BY_PATTERN,
};

/* A setting that chooses groups or topics. */
struct name_choice {
    char *shown, *value;
    enum choice_kind kind;
    bool is_of_topics;
    bool needs_cure; /* it may well match nothing, so it gets a warning only if it looks like a slip */
};

struct name_choices {
    struct name_choice *items;
    size_t count, capacity;
};

static void add_key(struct name_choices *choices, const char *key, const struct strings *values,
                    struct name_choice like)
{
    vec_each(value, values) {
        like.shown = mem_format("`%s = %.200s`", key, *value);
        like.value = mem_strdup(*value);
        vec_push(choices, like);
    }
}

static void add_webhooks(struct name_choices *choices, const struct strings *webhooks)
{
    for (size_t i = 0; i < webhooks->count; i++) {
        char *words = mem_strdup(webhooks->items[i]), *rest = words;
        for (const char *word; (word = strsep(&rest, BLANKS));)
            if (text_starts_with(word, "groups=") && !strstr(word, "${"))
                vec_push(choices, (struct name_choice){mem_format("`%.200s` of webhook %zu", word, i + 1),
                                                       .value = mem_strdup(strchr(word, '=') + 1)});
        free(words);
    }
}

static struct name_choices list_choices(const struct serve_options *serve,
                                        const struct cluster_options *cluster)
{
    const struct filter_rules *rules = &cluster->rules;
    /* Then a section or a notifier may be meant for groups that this run does not watch. */
    const bool is_narrowed = rules->named_groups.count || rules->groups.count || rules->topics.count;
    struct name_choices choices = {0};
    add_key(&choices, "groups", &rules->groups, (struct name_choice){0});
    add_key(&choices, "topics", &rules->topics, (struct name_choice){.is_of_topics = true});
    /* A named group that does not exist has a row of its own. */
    add_key(&choices, "group", &rules->named_groups,
            (struct name_choice){.kind = CHOOSES_BY_NAME, .needs_cure = true});
    add_key(&choices, "notify-groups", &serve->notify_groups, (struct name_choice){0});
    add_webhooks(&choices, &serve->webhooks);
    struct name_choice exclusion = {.kind = EXCLUDES_BY_PATTERN, .needs_cure = true};
    add_key(&choices, "exclude-groups", &rules->excluded_groups, exclusion);
    add_key(&choices, "notify-exclude-groups", &serve->notify_exclude_groups, exclusion);
    exclusion.is_of_topics = true;
    add_key(&choices, "exclude-topics", &rules->excluded_topics, exclusion);
    vec_each(section, &cluster->groups) {
        const bool is_hidden = section->is_regex
                                   ? is_narrowed
                                   : rules->topics.count || !filter_group(cluster->filter, section->pattern);
        vec_push(&choices,
                 (struct name_choice){
                     mem_format("[group%s %.200s]", section->is_regex ? "s" : "", section->pattern),
                     mem_strdup(section->pattern), section->is_regex ? CHOOSES_BY_PATTERN : CHOOSES_BY_NAME,
                     .needs_cure = is_hidden});
    }
    return choices;
}

static const char *first_match(const char *pattern, bool any_case, const struct strings *names)
{
    struct regex *regex = regex_new(pattern, any_case, &(struct error){""});
    const char *found = NULL;
    for (size_t i = 0; regex && !found && i < names->count; i++)
        found = regex_matches(regex, names->items[i]) ? names->items[i] : NULL;
    regex_free(regex);
    return found;
}

static const struct strings *names_for(const struct name_survey *survey, const struct name_choice *choice)
{
    return choice->is_of_topics ? &survey->topics : &survey->groups;
}

static bool matches_any(const struct name_choice *choice, const struct strings *names)
{
    if (choice->kind != CHOOSES_BY_NAME)
        return first_match(choice->value, false, names);
    vec_each(name, names)
        if (strcmp(*name, choice->value) == 0)
            return true;
    return false;
}

/* "a, b" becomes "a|b". NULL if the value is no list. */
static char *list_as_pattern(const char *value)
{
    if (strchr(value, '{'))
        return NULL;
    char *copy = mem_strdup(value), *next = NULL;
    struct buffer pattern = {0};
    size_t count = 0;
    for (char *word = strtok_r(copy, SEPARATORS, &next); word; word = strtok_r(NULL, SEPARATORS, &next))
        buffer_printf(&pattern, "%s%s", count++ ? "|" : "", word);
    free(copy);
    if (count > 1)
        return buffer_take(&pattern);
    buffer_free(&pattern);
    return NULL;
}

static const char *nearest_name(const char *value, const struct strings *names)
{
    value += *value == '^';
    char *plain = mem_strndup(value, strlen(value) - text_ends_with(value, "$"));
    struct nearest nearest = {.typed = plain};
    vec_each(name, names)
        nearest_offer(&nearest, *name);
    const char *meant = nearest_likely(&nearest);
    free(plain);
    return meant;
}

/* A cure that follows from how the value is written; or NULL. */
static char *cure_of_form(const struct name_choice *choice, const struct strings *names)
{
    const char *value = choice->value, *star = strchr(value, '*');
    char *list = list_as_pattern(value), *cure = NULL;
    /* What an exclusion matches is not among the names, so it shows only by what it fails to exclude. */
    if (list && (choice->kind != EXCLUDES_BY_PATTERN || first_match(list, false, names)))
        cure = choice->kind == CHOOSES_BY_NAME
                   ? mem_format("`group` takes one name, not a list; use `groups` with ^(%.200s)$", list)
                   : mem_format("it is one regular expression, not a list; write %.200s", list);
    else if (choice->kind == CHOOSES_BY_NAME && strpbrk(value, "*^$|"))
        cure = mem_strdup("`group` takes one exact name; use `groups` for a regular expression");
    else if (choice->kind == CHOOSES_BY_PATTERN && star && star > value && star[1] &&
             !strchr(".)]", star[-1]))
        cure = mem_strdup("* repeats the character before it; write .* for any text");
    free(list);
    return cure;
}

static char *guess_cure(const struct name_choice *choice, const struct strings *names)
{
    const char *meant = first_match(choice->value, true, names);
    meant = meant ? meant : nearest_name(choice->value, names);
    return meant ? mem_format("did you mean %.200s?", meant) : NULL;
}

static void warn(struct name_survey *survey, const struct name_choice *choice)
{
    const struct strings *names = names_for(survey, choice);
    const char *noun = choice->is_of_topics ? "topic" : "group";
    char *cure = cure_of_form(choice, names);
    if (!cure && !choice->needs_cure && survey->warnings.count < MOST_GUESSES)
        cure = guess_cure(choice, names);
    if (cure)
        vec_push(&survey->warnings, mem_format("%s matches no %s: %s", choice->shown, noun, cure));
    else if (!choice->needs_cure)
        vec_push(&survey->warnings,
                 mem_format("%s matches no %s: check the spelling, the other filters, and the permission to "
                            "describe %ss",
                            choice->shown, noun, noun));
    free(cure);
}

static void choices_free(struct name_choices *choices)
{
    vec_each(choice, choices) {
        free(choice->shown);
        free(choice->value);
    }
    vec_free(choices);
}

bool unmatched_needs_names(const struct serve_options *serve, const struct cluster_options *cluster)
{
    struct name_choices choices = list_choices(serve, cluster);
    const bool has_any = choices.count > 0;
    choices_free(&choices);
    return has_any;
}

void unmatched_find(const struct serve_options *serve, struct name_survey *surveys, size_t count)
{
    struct name_choices *choices = mem_array(count, sizeof *choices);
    struct map settled = {0}; /* by how they are shown: those that match, or may yet */
    for (size_t i = 0; i < count; i++) {
        choices[i] = list_choices(serve, surveys[i].settings);
        vec_each(choice, &choices[i])
            if (!surveys[i].is_known || matches_any(choice, names_for(&surveys[i], choice)))
                map_put(&settled, choice->shown, choice);
    }
    for (size_t i = 0; i < count; i++) {
        vec_each(choice, &choices[i])
            if (!map_get(&settled, choice->shown))
                warn(&surveys[i], choice);
        choices_free(&choices[i]);
    }
    map_free(&settled, NULL);
    free(choices);
}

void name_survey_free(struct name_survey *survey)
{
    strings_free(&survey->groups);
    strings_free(&survey->topics);
    strings_free(&survey->warnings);
}
