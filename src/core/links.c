#include "core/links.h"

#include "base/nearest.h"
#include "base/shared.h"
#include "base/text.h"

#include <strings.h>

/* An application that has changed may no longer write the topic. */
#define PROOF_LIFE_MS (7 * DAY_MS)

static void finish(void *block)
{
    struct link_table *table = block;
    vec_each(link, &table->links) {
        shared_release(link->group);
        shared_release(link->topic);
    }
    vec_each(warning, &table->warnings)
        shared_release(*warning);
    vec_free(&table->links);
    vec_free(&table->warnings);
}

static void add(struct link_table *table, const struct group *group, const struct topic *topic,
                enum link_kind kind)
{
    if (group)
        vec_push(&table->links, (struct link){shared_retain(group->name), shared_retain(topic->name), kind});
}

static void warn_of_missing(struct link_table *table, const struct cluster *cluster, const char *name)
{
    struct nearest nearest = {.typed = name};
    vec_each(topic, &cluster->topics)
        if (!text_equal(name, (*topic)->name))
            nearest_offer(&nearest, (*topic)->name);
    struct buffer text = {0};
    buffer_printf(&text, "`writes = %s` names no topic that lagtop can see; ", name);
    if (nearest_likely(&nearest))
        buffer_printf(&text, "did you mean %s?", nearest.word);
    else
        buffer_puts(&text, "check the name, the filters and the permission to describe it");
    vec_push(&table->warnings, shared_text(text.data));
    buffer_free(&text);
}

static void add_declared(struct link_table *table, const struct cluster *cluster)
{
    struct map missing = {0};
    vec_each(group, &cluster->groups) {
        struct strings names = overrides_writes(cluster->overrides, (*group)->name);
        vec_each(name, &names) {
            const struct topic *topic = map_get(&cluster->topics_by_name, *name);
            if (topic)
                add(table, *group, topic, LINK_DECLARED);
            else
                map_put(&missing, *name, NULL);
        }
        strings_free(&names);
    }
    map_each(walk, &missing)
        warn_of_missing(table, cluster, walk.key);
    map_free(&missing, NULL);
}

static void add_proven(struct link_table *table, const struct cluster *cluster)
{
    vec_each(group, &cluster->groups)
        if ((*group)->writes)
            vec_each(write, (*group)->writes)
                if (cluster->ticked_ms - write->time_ms < PROOF_LIFE_MS)
                    vec_push(&table->links, (struct link){shared_retain((*group)->name),
                                                          shared_retain(write->topic), LINK_PROVEN});
}

static bool is_of_streams(const char *topic)
{
    return text_ends_with(topic, "-repartition") || text_ends_with(topic, "-changelog");
}

/* The length of "orders" in "orders-retry-0", "orders-retry", "orders-dlt" or "orders.DLT"; else 0. */
static size_t retried_length(const char *topic)
{
    size_t length = strlen(topic);
    if (length > 4 && strchr("-._", topic[length - 4]) &&
        (!strcasecmp(topic + length - 3, "dlt") || !strcasecmp(topic + length - 3, "dlq")))
        return length - 4;
    const char *retry = strstr(topic, "-retry");
    const char *rest = retry ? retry + strlen("-retry") : NULL;
    return rest && !rest[strspn(rest, "-0123456789")] ? (size_t)(retry - topic) : 0;
}

bool links_topic_is_internal(const char *topic)
{
    return is_of_streams(topic) || retried_length(topic);
}

/* The group with the longest name that, with a dash, begins the topic's. */
static const struct group *streams_application(const struct cluster *cluster, const char *topic)
{
    char *name = mem_strdup(topic);
    const struct group *group = NULL;
    for (char *dash; !group && (dash = strrchr(name, '-'));) {
        *dash = '\0';
        group = map_get(&cluster->groups_by_name, name);
    }
    free(name);
    return group;
}

/* Topics by name, each with the one group that reads it, or NULL where several do. */
static struct map find_only_readers(const struct cluster *cluster)
{
    struct map readers = {0};
    vec_each(slot, &cluster->groups) {
        struct group *group = *slot;
        for (size_t at = 0; at < group->partitions.count; at = group_next_topic(group, at)) {
            size_t before = map_count(&readers);
            const char *topic = group->partitions.items[at].topic->name;
            map_put(&readers, topic, NULL);
            if (map_count(&readers) > before)
                map_put(&readers, topic, group);
        }
    }
    return readers;
}

static void add_named_and_likely(struct link_table *table, const struct cluster *cluster)
{
    struct map readers = {0};
    vec_each(slot, &cluster->topics) {
        const struct topic *topic = *slot;
        size_t length = retried_length(topic->name);
        if (is_of_streams(topic->name)) {
            add(table, streams_application(cluster, topic->name), topic, LINK_NAMED);
        } else if (length) {
            char *retried = mem_strndup(topic->name, length);
            readers = map_count(&readers) ? readers : find_only_readers(cluster);
            add(table, map_get(&readers, retried), topic, LINK_NAMED);
            free(retried);
        }
        if (topic->likely_writer)
            add(table, map_get(&cluster->groups_by_name, topic->likely_writer), topic, LINK_LIKELY);
    }
    map_free(&readers, NULL);
}

static int compare_links(const void *left, const void *right)
{
    static const int doubts[LINK_KIND_COUNT] = {
        [LINK_DECLARED] = 0, [LINK_PROVEN] = 1, [LINK_NAMED] = 2, [LINK_LIKELY] = 3};
    const struct link *a = left, *b = right;
    int order = strcmp(a->topic, b->topic);
    return order                ? order
           : a->kind != b->kind ? doubts[a->kind] - doubts[b->kind]
                                : strcmp(a->group, b->group);
}

/* A group is there once for a topic. A link by name or by a guess gives way to any that is surer. */
static bool is_outranked(const struct link *link, const struct link *kept, size_t count)
{
    for (size_t i = count; i-- && text_equal(kept[i].topic, link->topic);) {
        if (kept[i].group == link->group)
            return true;
        if (link->kind != LINK_PROVEN) /* they are in order, so the last one decides */
            return kept[i].kind != link->kind;
    }
    return false;
}

static void drop_weaker(struct link_table *table)
{
    size_t kept = 0;
    vec_each(link, &table->links) {
        if (is_outranked(link, table->links.items, kept)) {
            shared_release(link->group);
            shared_release(link->topic);
        } else {
            table->links.items[kept++] = *link;
        }
    }
    table->links.count = kept;
}

const struct link_table *links_find(const struct cluster *cluster)
{
    struct link_table *table = shared_new(sizeof *table, finish);
    add_declared(table, cluster);
    add_proven(table, cluster);
    add_named_and_likely(table, cluster);
    if (table->links.count)
        qsort(table->links.items, table->links.count, sizeof *table->links.items, compare_links);
    drop_weaker(table);
    return table;
}

struct link_range links_of_topic(const struct link_table *table, const char *topic)
{
    static const struct link none;
    size_t first = 0, end = table->links.count;
    while (first < end) {
        size_t middle = first + (end - first) / 2;
        if (strcmp(table->links.items[middle].topic, topic) < 0)
            first = middle + 1;
        else
            end = middle;
    }
    while (end < table->links.count && strcmp(table->links.items[end].topic, topic) == 0)
        end++;
    return (struct link_range){end > first ? &table->links.items[first] : &none, end - first};
}
