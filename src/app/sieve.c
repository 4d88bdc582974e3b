#include "app/sieve.h"

void sieve_free(struct sieve *sieve)
{
    map_free(&sieve->strangers, NULL);
    vec_free(&sieve->offsets);
    vec_free(&sieve->members);
    vec_free(&sieve->assigned);
}

/* Whether the sample's group has anything on the topics wanted, given that `kept` of the sample's `had`
 * partitions are on them. A sample without partitions is judged by the ones before it. */
static bool concerns_us(struct sieve *sieve, const struct sample *sample, size_t had, size_t kept)
{
    if (!sample->group || (had == kept && !map_count(&sieve->strangers)))
        return true;
    char *key = mem_format("%s\n%s", sample->cluster, sample->group);
    if (kept)
        map_remove(&sieve->strangers, key);
    else if (had && (sample->kind != SAMPLE_COMMITS || sample->offsets.scope == SCOPE_WHOLE))
        map_put(&sieve->strangers, key, sieve);
    bool is_stranger = map_get(&sieve->strangers, key) != NULL;
    if (sample->kind == SAMPLE_GROUP_GONE)
        map_remove(&sieve->strangers, key);
    free(key);
    return !is_stranger;
}

static bool pass_offsets(struct sieve *sieve, struct sample *sample)
{
    struct sample_offsets *offsets = &sample->offsets;
    size_t had = offsets->count;
    bool wanted = false;
    sieve->offsets.count = 0;
    for (size_t i = 0; i < had; i++) {
        if (!i || offsets->items[i].topic != offsets->items[i - 1].topic)
            wanted = filter_topic(sieve->filter, offsets->items[i].topic);
        if (wanted)
            vec_push(&sieve->offsets, offsets->items[i]);
    }
    offsets->items = sieve->offsets.items;
    offsets->count = sieve->offsets.count;
    return sample->kind != SAMPLE_COMMITS || concerns_us(sieve, sample, had, offsets->count);
}

static bool pass_members(struct sieve *sieve, struct sample *sample)
{
    struct sample_membership *membership = &sample->membership;
    size_t had = 0;
    for (size_t m = 0; m < membership->count; m++)
        had += membership->members[m].assigned_count;
    sieve->members.count = sieve->assigned.count = 0;
    vec_reserve(&sieve->assigned, had);
    for (size_t m = 0; m < membership->count; m++) {
        struct sample_member member = membership->members[m];
        size_t first = sieve->assigned.count;
        for (size_t i = 0; i < member.assigned_count; i++)
            if (filter_topic(sieve->filter, member.assigned[i].topic))
                vec_push(&sieve->assigned, member.assigned[i]);
        member.assigned = sieve->assigned.items + first;
        member.assigned_count = sieve->assigned.count - first;
        vec_push(&sieve->members, member);
    }
    membership->members = sieve->members.items;
    return concerns_us(sieve, sample, had, sieve->assigned.count);
}

bool sieve_pass(struct sieve *sieve, struct sample *sample)
{
    if ((sample->group && !filter_group(sieve->filter, sample->group)) ||
        (sample->topic && !filter_topic(sieve->filter, sample->topic)))
        return false;
    switch (sample->kind) {
    case SAMPLE_STARTS:
    case SAMPLE_STABLES:
    case SAMPLE_ENDS:
    case SAMPLE_AGES:
    case SAMPLE_COMMITS:
    case SAMPLE_READ_LAGS:
        return pass_offsets(sieve, sample);
    case SAMPLE_MEMBERS:
        return pass_members(sieve, sample);
    default:
        return concerns_us(sieve, sample, 0, 0);
    }
}

bool sieve_admits_group(const struct filter *filter, const struct group_view *group)
{
    bool on_wanted_topic = !group->partition_count;
    for (size_t i = 0; !on_wanted_topic && i < group->partition_count; i++)
        on_wanted_topic = filter_topic(filter, group->partitions[i].topic);
    return on_wanted_topic && filter_group(filter, group->name);
}
