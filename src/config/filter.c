#include "config/filter.h"

#include "base/map.h"
#include "base/regex.h"
#include "base/text.h"

struct patterns {
    struct regex **items;
    size_t count;
};

struct filter {
    struct strings named_groups;
    struct map named; /* the same, for looking up */
    struct patterns groups, excluded_groups, topics, excluded_topics;
};

static bool patterns_compile(struct patterns *patterns, const struct strings *texts, struct error *error)
{
    patterns->items = mem_array(texts->count, sizeof(struct regex *));
    for (; patterns->count < texts->count; patterns->count++) {
        patterns->items[patterns->count] = regex_new(texts->items[patterns->count], false, error);
        if (!patterns->items[patterns->count])
            return regex_explain(texts->items[patterns->count], error);
    }
    return true;
}

static bool patterns_match(const struct patterns *patterns, const char *name)
{
    for (size_t i = 0; i < patterns->count; i++)
        if (regex_matches(patterns->items[i], name))
            return true;
    return false;
}

static void patterns_free(struct patterns *patterns)
{
    for (size_t i = 0; i < patterns->count; i++)
        regex_free(patterns->items[i]);
    free(patterns->items);
}

struct filter *filter_new(const struct filter_rules *rules, struct error *error)
{
    struct filter *filter = mem_alloc(sizeof *filter);
    vec_each(name, &rules->named_groups) {
        if (!map_get(&filter->named, *name))
            strings_add(&filter->named_groups, *name);
        map_put(&filter->named, *name, filter);
    }
    if (patterns_compile(&filter->groups, &rules->groups, error) &&
        patterns_compile(&filter->excluded_groups, &rules->excluded_groups, error) &&
        patterns_compile(&filter->topics, &rules->topics, error) &&
        patterns_compile(&filter->excluded_topics, &rules->excluded_topics, error))
        return filter;
    filter_free(filter);
    return NULL;
}

void filter_free(struct filter *filter)
{
    if (!filter)
        return;
    strings_free(&filter->named_groups);
    map_free(&filter->named, NULL);
    patterns_free(&filter->groups);
    patterns_free(&filter->excluded_groups);
    patterns_free(&filter->topics);
    patterns_free(&filter->excluded_topics);
    free(filter);
}

bool filter_group(const struct filter *filter, const char *name)
{
    if (!filter || map_get(&filter->named, name))
        return true;
    bool includes_all = filter->named_groups.count == 0 && filter->groups.count == 0;
    return (includes_all || patterns_match(&filter->groups, name)) &&
           !patterns_match(&filter->excluded_groups, name);
}

bool filter_topic(const struct filter *filter, const char *name)
{
    return !filter || ((filter->topics.count == 0 || patterns_match(&filter->topics, name)) &&
                       !patterns_match(&filter->excluded_topics, name));
}

bool filter_has_only_names(const struct filter *filter)
{
    return filter && filter->named_groups.count > 0 && filter->groups.count == 0;
}

const struct strings *filter_named_groups(const struct filter *filter)
{
    static const struct strings none;
    return filter ? &filter->named_groups : &none;
}

bool filter_has_topic_rules(const struct filter *filter)
{
    return filter && (filter->topics.count || filter->excluded_topics.count);
}

bool filter_may_be_connect_config(const char *topic)
{
    return text_has_word(topic, "config") || text_has_word(topic, "configs");
}
