#include "simulation.h"

enum {
    MOST_RECORDS_PER_SECOND = 200
};

static struct label topic_name(int topic)
{
    return units_label("topic-%03d", topic);
}

static struct label group_name(int group)
{
    return units_label("group-%05d", group);
}

static void add(struct simulation *simulation, struct sample sample)
{
    sample.cluster = "standard";
    sample.time_ms = simulation->now_ms;
    core_add(simulation->core, &sample);
    if (simulation->store)
        store_add(simulation->store, &sample);
}

static void add_member(struct simulation *simulation, int group)
{
    struct label topic = topic_name(group % TOPICS), name = group_name(group);
    struct sample_partition assigned[PARTITIONS];
    for (int p = 0; p < PARTITIONS; p++)
        assigned[p] = (struct sample_partition){topic.text, p};
    const struct sample_member member = {"worker-1", "worker", "/10.0.0.1", assigned, PARTITIONS, NULL};
    add(simulation, (struct sample){.kind = SAMPLE_MEMBERS,
                                    .group = name.text,
                                    .membership = {GROUP_STABLE, "classic", false, &member, 1}});
}

struct simulation *simulation_new(int groups)
{
    struct simulation *simulation = mem_alloc(sizeof *simulation);
    simulation->core = core_new(false);
    simulation->now_ms = SIMULATION_START_MS;
    struct sample_replicas layout[PARTITIONS];
    for (int p = 0; p < PARTITIONS; p++)
        layout[p] = (struct sample_replicas){1 + p % 3, 1, 1, LEADER_PREFERRED};
    add(simulation, (struct sample){.kind = SAMPLE_CLUSTER, .health = {.state = CLUSTER_OK}});
    for (int t = 0; t < TOPICS; t++)
        add(simulation, (struct sample){.kind = SAMPLE_TOPIC,
                                        .topic = topic_name(t).text,
                                        .layout = {layout, PARTITIONS, NULL}});
    for (int g = 0; g < groups; g++)
        add_member(simulation, g);
    return simulation;
}

void simulation_free(struct simulation *simulation)
{
    core_free(simulation->core);
    free(simulation);
}

void simulation_produce(struct simulation *simulation, int topic, int64_t span_ms)
{
    for (int p = 0; p < PARTITIONS; p++)
        simulation->ends[topic][p] +=
            (1 + rand_r(&simulation->seed) % MOST_RECORDS_PER_SECOND) * span_ms / SECOND_MS;
}

void simulation_read_group(struct simulation *simulation, int group, const int64_t *ends)
{
    struct label topic = topic_name(group % TOPICS), name = group_name(group);
    struct sample_offset items[PARTITIONS];
    for (int p = 0; p < PARTITIONS; p++)
        items[p] =
            (struct sample_offset){.topic = topic.text, .partition = p, .offset = ends[p] - (group + p) % 7};
    add(simulation, (struct sample){.kind = SAMPLE_COMMITS,
                                    .group = name.text,
                                    .offsets = {.items = items, .count = PARTITIONS, .scope = SCOPE_WHOLE}});
}

void simulation_read_topic(struct simulation *simulation, int topic, enum sample_kind kind)
{
    struct label name = topic_name(topic);
    struct sample_offset items[PARTITIONS];
    for (int p = 0; p < PARTITIONS; p++)
        items[p] =
            (struct sample_offset){.topic = name.text,
                                   .partition = p,
                                   .offset = simulation->ends[topic][p] / (kind == SAMPLE_STARTS ? 2 : 1)};
    add(simulation, (struct sample){.kind = kind, .offsets = {.items = items, .count = PARTITIONS}});
}

void simulation_advance(struct simulation *simulation, int64_t step_ms)
{
    simulation->now_ms += step_ms;
    for (int t = 0; t < TOPICS; t++)
        simulation_produce(simulation, t, step_ms);
    for (int g = 0; g < GROUPS; g++)
        simulation_read_group(simulation, g, simulation->ends[g % TOPICS]);
    for (int t = 0; t < TOPICS; t++) {
        simulation_read_topic(simulation, t, SAMPLE_STARTS);
        simulation_read_topic(simulation, t, SAMPLE_ENDS);
    }
    core_tick(simulation->core, simulation->now_ms);
}
