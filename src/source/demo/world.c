#include "source/demo/world.h"

#include "base/text.h"

enum {
    CROWD_GROUPS_PER_TOPIC = 10,
    CROWD_RATE = 20,
};

const struct demo_cluster *world_cluster(const struct world *world, const char *name)
{
    vec_each(cluster, &world->clusters)
        if (text_equal(cluster->name, name))
            return cluster;
    return NULL;
}

const struct demo_topic *demo_cluster_topic(const struct demo_cluster *cluster, const char *name)
{
    vec_each(topic, &cluster->topics)
        if (text_equal(topic->cast.name, name))
            return topic;
    return NULL;
}

/* Seeds go by name, so that a filter changes nothing about what it lets through. */
static uint64_t seed_for(uint64_t seed, const char *name)
{
    for (; *name; name++)
        seed = demo_hash(seed, (unsigned char)*name);
    return seed;
}

static void add_topic(struct demo_cluster *cluster, const struct cast_topic *cast)
{
    struct demo_topic topic = {.cast = *cast, .seed = seed_for(cluster->seed, cast->name)};
    if (demo_topic_broker_count(&topic) > cluster->broker_count)
        cluster->broker_count = demo_topic_broker_count(&topic);
    vec_push(&cluster->topics, topic);
}

static void add_group(struct demo_cluster *cluster, const struct cast_group *cast)
{
    struct demo_group group = {.cast = *cast, .seed = seed_for(cluster->seed, cast->name)};
    for (size_t i = 0; i < CAST_TOPICS_READ; i++) {
        const struct demo_topic *topic = demo_cluster_topic(cluster, cast->topics[i]);
        if (topic)
            demo_group_subscribe(&group, topic, cluster->first_second);
    }
    if (group.readers.count) {
        demo_group_step(&group, cluster->first_second);
        vec_push(&cluster->groups, group);
    }
}

static void add_cluster(struct world *world, const struct cast_cluster *cast, uint64_t seed,
                        int64_t first_second, const struct filter *filter)
{
    struct demo_cluster cluster = {
        .name = cast->name,
        .seed = seed_for(seed, cast->name),
        .probed = cast->probed,
        .broker_count = CAST_BROKERS,
        .first_second = first_second,
        .surveyed_second = INT32_MIN,
    };
    /* Groups point into the topics, so those come first. */
    for (size_t i = 0; i < cast->topic_count; i++)
        if (filter_topic(filter, cast->topics[i].name))
            add_topic(&cluster, &cast->topics[i]);
    for (size_t i = 0; i < cast->group_count; i++)
        if (filter_group(filter, cast->groups[i].name))
            add_group(&cluster, &cast->groups[i]);
    vec_push(&world->clusters, cluster);
}

static const char *numbered(struct world *world, const char *stem, size_t number)
{
    return vec_push(&world->names, mem_format("%s-%05zu", stem, number));
}

static void add_crowd(struct world *world, uint64_t seed, size_t size, const struct filter *filter)
{
    size_t topic_count = (size + CROWD_GROUPS_PER_TOPIC - 1) / CROWD_GROUPS_PER_TOPIC;
    struct cast_topic *topics = mem_array(topic_count, sizeof *topics);
    struct cast_group *groups = mem_array(size, sizeof *groups);
    for (size_t i = 0; i < topic_count; i++)
        topics[i] = (struct cast_topic){.name = numbered(world, "topic", i),
                                        .partitions = WORLD_CROWD_PARTITIONS,
                                        .rate = CROWD_RATE,
                                        .entity = "item"};
    for (size_t i = 0; i < size; i++)
        groups[i] = (struct cast_group){
            .name = numbered(world, "group", i), .topics = {topics[i % topic_count].name}, .members = 2};

    struct cast_cluster cast = {"crowd", topics, topic_count, groups, size, .probed = false};
    add_cluster(world, &cast, seed, 0, filter);
    free(topics);
    free(groups);
}

struct world *world_new(uint64_t seed, int64_t launch_ms, size_t crowd, const struct filter *filter)
{
    struct world *world = mem_alloc(sizeof *world);
    world->launch_ms = launch_ms;
    world->second = -WORLD_PAST_S;
    for (size_t i = 0; i < CAST_COUNT; i++)
        add_cluster(world, &CAST[i], seed, world->second, filter);
    if (crowd)
        add_crowd(world, seed, crowd, filter);
    return world;
}

void world_free(struct world *world)
{
    vec_each(cluster, &world->clusters) {
        vec_each(group, &cluster->groups)
            vec_free(&group->readers);
        vec_free(&cluster->groups);
        vec_free(&cluster->topics);
    }
    vec_free(&world->clusters);
    strings_free(&world->names);
    free(world);
}

void world_step(struct world *world)
{
    world->second++;
    vec_each(cluster, &world->clusters)
        if (world->second > cluster->first_second)
            vec_each(group, &cluster->groups)
                demo_group_step(group, world->second);
}
