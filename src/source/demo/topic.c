#include "source/demo/topic.h"

#include "base/mem.h"
#include "base/units.h"

#include <math.h>

enum {
    HOUR_S = 3600,
    DEFAULT_RETENTION_HOURS = 7 * 24,
    TOPIC_AGE_S = 9 * 24 * HOUR_S, /* at the launch */
    SILENT_TOPIC_END = 1200,
    REPLICAS = 3,
};

static const double PARTITION_SPREAD = 0.16; /* of the rates of a topic's partitions */
static const double JITTER_S = 0.6;          /* below 1, or an end offset could go back */

/* The input swells and ebbs by a share of itself, once in 2 pi times `scale_s`. */
static const struct input_wave {
    double share, scale_s;
} WAVES[] = {{0.05, 410}, {0.03, 37}};

/* SplitMix64's finaliser. */
uint64_t demo_hash(uint64_t seed, int64_t value)
{
    uint64_t bits = seed + (uint64_t)value * UINT64_C(0x9e3779b97f4a7c15);
    bits = (bits ^ bits >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ bits >> 27) * UINT64_C(0x94d049bb133111eb);
    return bits ^ bits >> 31;
}

double demo_noise(uint64_t seed, int64_t value)
{
    return (double)(demo_hash(seed, value) >> 11) * 0x1p-53;
}

double demo_topic_usual_rate(const struct demo_topic *topic, int32_t partition)
{
    return topic->scenario.rate * (1 + PARTITION_SPREAD * (demo_noise(topic->seed, partition) - 0.5));
}

/* How many seconds' worth of its usual input a partition has had by that second. */
static double input_s(const struct demo_topic *topic, int32_t partition, int64_t second)
{
    const struct fault_schedule *pause = &topic->scenario.pause.when;
    second -=
        (topic->scenario.pause.is_made_up ? fault_schedule_owed_s : fault_schedule_total_s)(pause, second);
    double total_s = (double)(TOPIC_AGE_S + second);
    double phase = 2 * M_PI * demo_noise(topic->seed, -1);
    for (size_t i = 0; i < COUNT_OF(WAVES); i++)
        total_s += WAVES[i].share * WAVES[i].scale_s * sin((double)second / WAVES[i].scale_s + phase);

    int32_t surging = topic->scenario.surge.partition;
    if (surging == partition || surging == SCENARIO_EVERY_PARTITION)
        total_s += (topic->scenario.surge.factor - 1) *
                   (double)fault_schedule_total_s(&topic->scenario.surge.when, second);
    return total_s + JITTER_S * demo_noise(demo_hash(topic->seed, partition), second);
}

int64_t demo_topic_end(const struct demo_topic *topic, int32_t partition, int64_t second)
{
    if (topic->scenario.rate == 0)
        return SILENT_TOPIC_END + (int64_t)(demo_hash(topic->seed, partition) % SILENT_TOPIC_END);
    return max64(0, (int64_t)(demo_topic_usual_rate(topic, partition) * input_s(topic, partition, second)));
}

int64_t demo_topic_retention_s(const struct demo_topic *topic)
{
    return (topic->scenario.retention_hours ? topic->scenario.retention_hours : DEFAULT_RETENTION_HOURS) *
           HOUR_S;
}

int64_t demo_topic_start(const struct demo_topic *topic, int32_t partition, int64_t second)
{
    if (topic->scenario.rate == 0)
        return 0;
    return demo_topic_end(topic, partition, second - demo_topic_retention_s(topic));
}

int64_t demo_topic_stable(const struct demo_topic *topic, int32_t partition, int64_t second)
{
    int64_t open_s = fault_schedule_age_s(&topic->scenario.open_transaction.when, second);
    bool held = open_s >= 0 && partition == topic->scenario.open_transaction.partition;
    return demo_topic_end(topic, partition, held ? second - open_s : second);
}

int64_t demo_topic_written(const struct demo_topic *topic, int32_t partition, int64_t offset, int64_t now)
{
    int64_t earliest = -TOPIC_AGE_S, latest = now;
    while (earliest < latest) {
        int64_t middle = earliest + (latest - earliest) / 2;
        if (demo_topic_end(topic, partition, middle) > offset)
            latest = middle;
        else
            earliest = middle + 1;
    }
    return latest;
}

int32_t demo_topic_broker_count(const struct demo_topic *topic)
{
    return topic->scenario.on_sick_broker ? SCENARIO_SICK_BROKER : SCENARIO_BROKERS;
}

int32_t demo_topic_leader(const struct demo_topic *topic, int32_t partition, int64_t second)
{
    int32_t preferred = partition % demo_topic_broker_count(topic) + 1;
    if (preferred != SCENARIO_LOST_BROKER || fault_schedule_age_s(&topic->outage, second) < 0)
        return preferred;
    return topic->scenario.unreplicated ? UNKNOWN : preferred - 1;
}

struct sample_replicas demo_topic_replicas(const struct demo_topic *topic, int32_t partition, int64_t second)
{
    int32_t leader = demo_topic_leader(topic, partition, second);
    if (topic->scenario.unreplicated)
        return (struct sample_replicas){leader, 1, .in_sync = leader != UNKNOWN};
    bool lacks_one = fault_schedule_age_s(&topic->outage, second) >= 0;
    return (struct sample_replicas){leader, REPLICAS, .in_sync = lacks_one ? REPLICAS - 1 : REPLICAS};
}
