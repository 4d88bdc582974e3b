#include "source/clients/join.h"

#include "base/text.h"
#include "base/units.h"
#include "source/clients/url.h"

/* A page that has figures of some client id. */
struct witness {
    const struct page *page;
    const struct consumer_reading *consumer;
};

/* All that goes by one client id. Unless they are told otherwise, many clients have the same. */
struct namesakes {
    VEC(struct witness) witnesses;
    VEC(const struct group_view *) groups;
};

/* The partitions of a group that have had a figure. */
struct memory {
    struct map partitions;
    bool by_host; /* the last figure was found through {host} */
};

struct round {
    const struct join_input *input;
    struct map namesakes;
    VEC(struct sample_offset) lags;
    struct buffer key;
};

static void namesakes_free(void *block)
{
    struct namesakes *namesakes = block;
    vec_free(&namesakes->witnesses);
    vec_free(&namesakes->groups);
    free(namesakes);
}

static void memory_free(void *block)
{
    struct memory *memory = block;
    map_free(&memory->partitions, NULL);
    free(memory);
}

static void index_page(struct round *round, const struct page *page)
{
    map_each(consumer, &page->readings->consumers) {
        struct namesakes *namesakes = map_get(&round->namesakes, consumer.key);
        if (!namesakes)
            map_put(&round->namesakes, consumer.key, namesakes = mem_alloc(sizeof *namesakes));
        vec_push(&namesakes->witnesses, (struct witness){page, consumer.value});
    }
}

static struct namesakes *namesakes_of(const struct round *round, const struct member_view *member)
{
    return member && member->client_id ? map_get(&round->namesakes, member->client_id) : NULL;
}

/* Returns whether any page speaks of any member. */
static bool index_group(struct round *round, const struct group_view *group)
{
    bool spoken_of = false;
    for (size_t i = 0; i < group->member_count; i++) {
        struct namesakes *namesakes = namesakes_of(round, &group->members[i]);
        if (namesakes &&
            (!namesakes->groups.count || namesakes->groups.items[namesakes->groups.count - 1] != group))
            vec_push(&namesakes->groups, group);
        spoken_of |= namesakes != NULL;
    }
    return spoken_of;
}

static bool is_on(const struct member_view *member, const struct page *page)
{
    char *host = url_host_of_member(member->host);
    bool same = text_equal(host, page->host);
    free(host);
    return same;
}

/* Whether the page could as well mean the owner of this partition in another group. */
static bool has_rival(const struct namesakes *namesakes, const struct partition_view *partition,
                      const struct page *page)
{
    bool local = is_on(partition->owner, page);
    vec_each(group, &namesakes->groups) {
        const struct partition_view *other =
            group_view_partition(*group, partition->topic, partition->partition);
        if (other && other != partition && other->owner &&
            text_equal(other->owner->client_id, partition->owner->client_id) &&
            (!local || is_on(other->owner, page)))
            return true;
    }
    return false;
}

/* A page on the owner's own host outranks the others, which may be of an earlier owner. */
static const struct witness *find_witness(const struct round *round, const struct partition_view *partition,
                                          bool followed)
{
    const struct namesakes *namesakes = namesakes_of(round, partition->owner);
    if (!namesakes)
        return NULL;
    const struct witness *best = NULL;
    int best_rank = 0;
    vec_each(witness, &namesakes->witnesses) {
        bool local = is_on(partition->owner, witness->page);
        bool has_lag =
            consumer_reading_lag(witness->consumer, partition->topic, partition->partition) != UNKNOWN;
        /* One with figures of other partitions alone may be another client of the same name. */
        bool fits = has_lag || !map_count(&witness->consumer->lags);
        int rank = 1 + 2 * has_lag + local;
        if (fits && rank > best_rank && (!witness->page->host_only || (local && followed)) &&
            !has_rival(namesakes, partition, witness->page)) {
            best = witness;
            best_rank = rank;
        }
    }
    return best;
}

/* It lasts until the next call. */
static const char *key_of(struct round *round, const struct sample_offset *lag)
{
    buffer_truncate(&round->key, 0);
    buffer_printf(&round->key, "%d/%s", lag->partition, lag->topic);
    return round->key.data;
}

/* Adds the lag if it is known or once was. Returns whether that is so for the first time. */
static bool add_lag(struct round *round, struct memory *memory, struct sample_offset lag, bool always)
{
    const char *key = key_of(round, &lag);
    bool remembered = map_get(&memory->partitions, key);
    if (!remembered && !always && lag.offset == UNKNOWN)
        return false;
    if (!remembered)
        map_put(&memory->partitions, key, memory);
    vec_push(&round->lags, lag);
    return !remembered;
}

/* A group that subscribes by a pattern may outlive any number of topics. */
static void forget_departed(struct round *round, struct memory *memory)
{
    if (map_count(&memory->partitions) == round->lags.count)
        return;
    map_free(&memory->partitions, NULL);
    vec_each(lag, &round->lags)
        map_put(&memory->partitions, key_of(round, lag), memory);
}

static void join_group(struct round *round, const struct group_view *group, struct memory *memory)
{
    bool followed = round->input->is_followed(round->input->context, group->name), is_news = false;
    int64_t lag_max = UNKNOWN;
    round->lags.count = 0;
    for (size_t i = 0; i < group->partition_count; i++) {
        const struct partition_view *partition = &group->partitions[i];
        const struct witness *witness = find_witness(round, partition, followed);
        bool hung = witness && witness->consumer->last_poll_seconds > JOIN_HUNG_SECONDS;
        struct sample_offset lag = {
            .topic = partition->topic, .partition = partition->partition, .offset = UNKNOWN};
        if (witness)
            memory->by_host = witness->page->host_only;
        if (witness && !hung) {
            lag.offset = consumer_reading_lag(witness->consumer, partition->topic, partition->partition);
            lag_max = max64(lag_max, witness->consumer->lag_max);
        }
        is_news |= add_lag(round, memory, lag, hung);
    }
    if (group->partition_count) {
        struct sample_offset most = {
            .topic = group->partitions->topic, .partition = UNKNOWN, .offset = lag_max};
        is_news |= add_lag(round, memory, most, false);
    }
    forget_departed(round, memory);
    struct sample_offsets lags = {.items = round->lags.items, .count = round->lags.count};
    if (lags.count)
        round->input->emit(round->input->context, group->name, lags, is_news);
}

void join_run(struct join *join, const struct join_input *input)
{
    struct round round = {.input = input};
    const struct cluster_view *cluster = input->cluster;
    for (size_t i = 0; i < input->page_count; i++)
        index_page(&round, &input->pages[i]);
    /* A group that is merely no longer looked at has not fallen silent. */
    map_each(group, &join->groups) {
        struct memory *memory = group.value;
        if (!cluster_view_group(cluster, group.key) ||
            (memory->by_host && !input->is_followed(input->context, group.key)))
            memory_free(map_remove(&join->groups, group.key));
    }
    for (size_t i = 0; i < cluster->group_count; i++) {
        const struct group_view *group = cluster->groups[i];
        if (index_group(&round, group) && !map_get(&join->groups, group->name))
            map_put(&join->groups, group->name, mem_alloc(sizeof(struct memory)));
    }
    map_each(group, &join->groups)
        join_group(&round, cluster_view_group(cluster, group.key), group.value);
    map_free(&round.namesakes, namesakes_free);
    vec_free(&round.lags);
    buffer_free(&round.key);
}

void join_free(struct join *join)
{
    map_free(&join->groups, memory_free);
}
