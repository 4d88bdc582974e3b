#include "source/kafka/hindsight/crew.h"

#include "base/units.h"

/* KIP-848 moves partitions a member at a time. Changes that are closer than this are one rebalance. */
#define SAME_REBALANCE_MS (8 * SECOND_MS)

void crew_name_topic(struct crew *crew, const char *id, struct slice name)
{
    if (!map_get(&crew->topic_names, id))
        map_put(&crew->topic_names, id, slice_copy(name));
}

static void learn_topic_ids(struct crew *crew, struct slice value)
{
    struct offsets_topic_ids ids;
    if (!offsets_decode_topic_ids(value, &ids))
        return;
    vec_each(topic, &ids.topics)
        crew_name_topic(crew, topic->id, topic->name);
    vec_free(&ids.topics);
}

static void note_comings_and_goings(struct crew *crew, enum offsets_kind kind, struct slice value)
{
    struct offsets_group group;
    if (kind == OFFSETS_MEMBER) {
        *(value.data ? &crew->named : &crew->left) = true;
    } else if (kind == OFFSETS_CLASSIC_GROUP && offsets_decode_classic_group(value, &group)) {
        crew->named |= group.members.count > 0;
        crew->left |= group.members.count == 0 && group.generation > 0;
        offsets_group_free(&group);
    }
}

void crew_add(struct crew *crew, const struct offsets_key *key, struct slice value, int64_t position,
              int64_t time_ms)
{
    if (key->kind == OFFSETS_TOPIC_IDS)
        learn_topic_ids(crew, value);
    if (key->kind != OFFSETS_CLASSIC_GROUP && key->kind != OFFSETS_MEMBER && key->kind != OFFSETS_ASSIGNMENT)
        return;
    note_comings_and_goings(crew, key->kind, value);
    const struct slice copy = {value.data ? mem_copy(value.data, value.length, 1) : NULL, value.length};
    vec_push(&crew->records,
             (struct crew_record){position, time_ms, key->kind, slice_copy(key->member), copy});
}

void crew_free(struct crew *crew)
{
    vec_each(record, &crew->records) {
        free(record->member);
        free((void *)record->value.data);
    }
    vec_free(&crew->records);
    map_free(&crew->topic_names, free);
}

/* The records, played in order. */
struct playback {
    const struct crew *crew;
    const struct group_view *group;
    const struct source_host *host;
    struct sample sample;
    int64_t from_ms;
    struct map members; /* KIP-848: struct offsets_member, by id */
    int64_t changed_ms; /* when they last changed, if that has not been told; else 0 */
};

/* Of what is older than the depth, only the last owners of a group that has none matter. */
static void tell(struct playback *playback, int64_t time_ms, const struct sample_member *members,
                 size_t count)
{
    if (time_ms < playback->from_ms && (playback->group->member_count > 0 || count == 0))
        return;
    playback->sample.time_ms = time_ms;
    playback->sample.membership = (struct sample_membership){
        .state = count ? GROUP_STABLE : GROUP_EMPTY, .members = members, .count = count};
    source_emit(playback->host, &playback->sample);
}

static struct sample_member to_sample(const struct offsets_member *member)
{
    return (struct sample_member){member->id, member->client_id ? member->client_id : "",
                                  member->host ? member->host : "", member->assignment.partitions.items,
                                  member->assignment.partitions.count};
}

static void play_classic(struct playback *playback, const struct crew_record *record)
{
    struct offsets_group group;
    if (!offsets_decode_classic_group(record->value, &group))
        return;
    VEC(struct sample_member) members = {0};
    vec_each(member, &group.members)
        vec_push(&members, to_sample(member));
    /* Generation 0 is a group that only commits, and has never had a member. */
    if (group.generation > 0)
        tell(playback, record->time_ms, members.items, members.count);
    vec_free(&members);
    offsets_group_free(&group);
}

static void tell_changes(struct playback *playback)
{
    VEC(struct sample_member) members = {0};
    map_each(walk, &playback->members)
        vec_push(&members, to_sample(walk.value));
    /* Members that joined before the records that were read are not among them. */
    if (playback->changed_ms && (members.count > 0 || playback->group->member_count == 0))
        tell(playback, playback->changed_ms, members.items, members.count);
    playback->changed_ms = 0;
    vec_free(&members);
}

static const char *topic_name(const struct playback *playback, const struct offsets_member *member,
                              const char *id)
{
    const char *name = map_get(&playback->crew->topic_names, id);
    if (name || member->only_topic)
        return name ? name : member->only_topic;
    const struct partition_view *rows = playback->group->partitions;
    const size_t count = playback->group->partition_count;
    return count > 0 && rows[0].topic == rows[count - 1].topic ? rows[0].topic : id;
}

static void assign(const struct playback *playback, struct offsets_member *member, struct slice value)
{
    struct assignment by_id;
    if (!offsets_decode_assignment(value, &by_id))
        return;
    assignment_free(&member->assignment);
    struct assignment *named = &member->assignment;
    vec_each(owned, &by_id.partitions) {
        if (owned == by_id.partitions.items || owned->topic != owned[-1].topic)
            strings_add(&named->topics, topic_name(playback, member, owned->topic));
        vec_push(&named->partitions,
                 (struct sample_partition){named->topics.items[named->topics.count - 1], owned->partition});
    }
    assignment_free(&by_id);
}

static void describe(struct offsets_member *member, struct slice value)
{
    struct offsets_member described;
    if (!offsets_decode_member(value, &described))
        return;
    mem_replace(&member->client_id, described.client_id);
    mem_replace(&member->host, described.host);
    mem_replace(&member->only_topic, described.only_topic);
    offsets_member_free(&described);
}

static void free_member(void *member)
{
    if (member)
        offsets_member_free(member);
    free(member);
}

static void play_kip848(struct playback *playback, const struct crew_record *record, bool follows_arrival)
{
    /* Whoever leaves was an owner until now, however briefly. */
    const bool leaves = !record->value.data;
    if (record->time_ms - playback->changed_ms > SAME_REBALANCE_MS || (leaves && follows_arrival))
        tell_changes(playback);
    playback->changed_ms = record->time_ms;
    if (leaves) {
        free_member(map_remove(&playback->members, record->member));
        return;
    }
    struct offsets_member *member = map_get(&playback->members, record->member);
    if (!member) {
        member = mem_alloc(sizeof *member);
        member->id = mem_strdup(record->member);
        map_put(&playback->members, record->member, member);
    }
    if (record->kind == OFFSETS_MEMBER)
        describe(member, record->value);
    else
        assign(playback, member, record->value);
}

static int by_position(const void *left, const void *right)
{
    const struct crew_record *a = left, *b = right;
    return (a->position > b->position) - (a->position < b->position);
}

void crew_tell(struct crew *crew, const struct group_view *group, int64_t from_ms,
               const struct source_host *host, struct sample sample)
{
    if (crew->records.count == 0)
        return;
    qsort(crew->records.items, crew->records.count, sizeof *crew->records.items, by_position);
    struct playback playback = {
        .crew = crew, .group = group, .host = host, .sample = sample, .from_ms = from_ms};
    const struct crew_record *previous = NULL;
    vec_each(record, &crew->records) {
        if (previous && previous->position == record->position)
            continue;
        if (record->kind == OFFSETS_CLASSIC_GROUP)
            play_classic(&playback, record);
        else
            play_kip848(&playback, record, previous && previous->value.data);
        previous = record;
    }
    tell_changes(&playback);
    map_free(&playback.members, free_member);
}
