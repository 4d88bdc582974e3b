#include "core/topic.h"

#include "base/shared.h"
#include "base/units.h"

#include <math.h>
#include <string.h>

#define LONGEST_REPLY_MS (15 * SECOND_MS)
#define CLOCK_TOLERANCE_MS (5 * SECOND_MS)

struct topic *topic_new(const char *name)
{
    struct topic *topic = mem_alloc(sizeof *topic);
    topic->name = shared_text(name);
    topic->retention.retention_ms = UNKNOWN;
    topic->usual = usual_unknown();
    return topic;
}

static void forget(struct partition *partition)
{
    series_clear(&partition->ends);
    series_clear(&partition->starts);
    vec_free(&partition->timestamps);
    vec_free(&partition->checks);
    shared_release(partition->transaction);
    partition->transaction = NULL;
    partition->stable_ms = 0;
}

void topic_free(struct topic *topic)
{
    vec_each(partition, &topic->partitions)
        forget(partition);
    vec_free(&topic->partitions);
    shared_release(topic->view);
    vec_free(&topic->explained_pauses);
    shared_release(topic->likely_writer);
    shared_release(topic->id);
    shared_release(topic->name);
    free(topic);
}

struct partition *topic_partition(struct topic *topic, int32_t index)
{
    if (index < 0 || index >= LIMIT_TOPIC_PARTITIONS)
        return NULL;
    vec_reserve(&topic->partitions, (size_t)index + 1);
    while (topic->partitions.count <= (size_t)index)
        vec_push(&topic->partitions,
                 (struct partition){.replicas.leader = UNKNOWN, .former_leader = UNKNOWN});
    return &topic->partitions.items[index];
}

void topic_forget_logs(struct topic *topic)
{
    vec_each(partition, &topic->partitions) {
        topic->old_log_ms = max64(topic->old_log_ms, partition->asked_ms);
        forget(partition);
        *partition = (struct partition){.replicas.leader = UNKNOWN, .generation = partition->generation + 1};
    }
    topic->layout_count = 0;
}

void topic_explain_pause(struct topic *topic, int64_t since_ms, int64_t until_ms)
{
    vec_each(pause, &topic->explained_pauses) {
        if (since_ms <= pause->until_ms && until_ms >= pause->since_ms) {
            pause->since_ms = min64(pause->since_ms, since_ms);
            pause->until_ms = max64(pause->until_ms, until_ms);
            return;
        }
    }
    vec_push(&topic->explained_pauses, (struct outage){since_ms, until_ms, PRECISION_ESTIMATED});
    if (topic->explained_pauses.count > PAUSES_KEPT)
        vec_shift(&topic->explained_pauses);
}

void topic_changed(struct topic *topic)
{
    shared_release(topic->view);
    topic->view = NULL;
}

static void view_finish(void *block)
{
    struct topic_view *view = block;
    shared_release(view->name);
}

const struct topic_view *topic_view(struct topic *topic)
{
    if (topic->view)
        return topic->view;
    /* Partitions are never removed, since groups may refer to them. A recreated topic may have fewer. */
    size_t count = topic->layout_count ? topic->layout_count : topic->partitions.count;
    struct topic_view *view = shared_new(sizeof *view + count * sizeof *view->partitions, view_finish);
    struct log_view *logs = (struct log_view *)(view + 1);
    *view = (struct topic_view){.name = shared_retain(topic->name),
                                .retention_ms = topic->retention.retention_ms,
                                .compacted = topic->retention.compacted,
                                .in_rate = NAN,
                                .partition_count = count,
                                .partitions = logs};
    for (size_t i = 0; i < count; i++) {
        const struct partition *partition = &topic->partitions.items[i];
        logs[i] = (struct log_view){partition_start(partition),
                                    partition_end(partition),
                                    partition->replicas.leader,
                                    partition->replicas.replicas,
                                    partition->replicas.in_sync,
                                    partition->replicas.choice,
                                    partition->ends.count ? partition->ends.anchor_offset : UNKNOWN};
        if (logs[i].end != UNKNOWN) /* or its last rate would pass for the present one */
            view->in_rate =
                add_reals(view->in_rate, series_rate(&partition->ends, partition->asked_ms - MINUTE_MS,
                                                     partition->asked_ms));
    }
    topic->view = view;
    return view;
}

int64_t partition_start(const struct partition *partition)
{
    return partition->starts.count ? partition->starts.anchor_offset : UNKNOWN;
}

int64_t partition_start_at(const struct partition *partition, int64_t time_ms)
{
    size_t known = series_count_until(&partition->starts, time_ms);
    return known ? series_point(&partition->starts, known - 1).offset : UNKNOWN;
}

int64_t partition_end(const struct partition *partition)
{
    return partition->ends.count && !partition->failure ? partition->ends.anchor_offset : UNKNOWN;
}

/* A pause between two ends is a gap if it is long, and also much longer than the pause before it. */
static bool follows_gap(const struct series *ends, int64_t time_ms)
{
    if (!ends->count || time_ms == ends->anchor_ms)
        return false;
    int64_t pause_ms = time_ms - ends->anchor_ms;
    struct point before = series_point(ends, ends->count > 1 ? ends->count - 2 : 0);
    bool was_polled = !before.past && before.offset != ends->anchor_offset;
    int64_t usual_ms = was_polled ? ends->anchor_ms - before.time_ms : 0;
    return pause_ms < 0 || pause_ms > max64(SHORTEST_GAP_MS, 3 * usual_ms);
}

void partition_set_replicas(struct partition *partition, struct sample_replicas replicas, int64_t time_ms)
{
    if (partition->replicas.leader != UNKNOWN && partition->replicas.leader != replicas.leader) {
        partition->former_leader = partition->replicas.leader;
        partition->former_leader_ms = time_ms;
    }
    partition->replicas = replicas;
}

bool partition_add_start(struct partition *partition, int64_t time_ms, int64_t start)
{
    partition->start_ms = time_ms;
    if (start == partition_start(partition))
        return false;
    series_append(&partition->starts, (struct point){time_ms, start, .lag = UNKNOWN}, 1);
    return true;
}

/* Starts the history of a new log. A start that was read after the old log's last end belongs to the new log.
 * It is kept, because the source may not send it again. */
static void restart_log(struct partition *partition, int64_t end)
{
    int64_t start = partition_start(partition);
    bool start_is_new = start != UNKNOWN && start <= end && partition->start_ms > partition->ends.anchor_ms;
    forget(partition);
    partition->generation++;
    if (start_is_new)
        partition_add_start(partition, partition->start_ms, start);
}

bool partition_add_end(struct partition *partition, int64_t time_ms, int64_t end, int density)
{
    struct series *ends = &partition->ends;
    bool fell = ends->count && end < ends->anchor_offset;
    bool overtaken = time_ms < ends->anchor_ms && time_ms > ends->anchor_ms - LONGEST_REPLY_MS;
    if (fell && overtaken)
        return false;
    bool restarted = fell && (end < ends->anchor_offset / 2 || end < partition_start(partition));
    if (restarted)
        restart_log(partition, end);
    bool after_gap = follows_gap(ends, time_ms);
    while (ends->count && ends->anchor_offset > end)
        series_drop_last(ends);
    series_append(ends, (struct point){time_ms, end, UNKNOWN, .after_gap = after_gap}, density);
    partition->asked_ms = time_ms;
    partition->failure = REASON_NONE;
    return restarted;
}

void partition_add_past_end(struct partition *partition, struct point point, int density)
{
    const struct series *ends = &partition->ends;
    size_t next = series_count_until(ends, point.time_ms);
    bool in_order = (!next || series_point(ends, next - 1).offset <= point.offset) &&
                    (next == ends->count || point.offset <= series_point(ends, next).offset);
    if (in_order)
        series_merge(&partition->ends, point, density);
}

void partition_add_timestamp(struct partition *partition, struct record_timestamp timestamp)
{
    struct record_timestamp *timestamps = partition->timestamps.items;
    size_t count = partition->timestamps.count, stale = 0;
    while (stale < count && timestamps[stale].offset != timestamp.offset)
        stale++;
    if (stale == MOST_TIMESTAMPS)
        stale = 0;
    if (stale < count) {
        memmove(timestamps + stale, timestamps + stale + 1, (count - stale - 1) * sizeof *timestamps);
        partition->timestamps.count--;
    }
    vec_push(&partition->timestamps, timestamp);
}

void partition_add_unread_check(struct partition *partition, struct unread_check check)
{
    if (partition->checks.count == MOST_UNREAD_CHECKS)
        vec_shift(&partition->checks);
    vec_push(&partition->checks, check);
}

const struct unread_check *partition_unread_check(const struct partition *partition, int64_t offset)
{
    for (size_t i = partition->checks.count; i--;) {
        const struct unread_check *check = &partition->checks.items[i];
        if (check->offset <= offset && (offset < check->next || (offset == check->next && check->has_record)))
            return check;
    }
    return NULL;
}

/* Two moments between which a record was written; `from.time_ms` is 0 if there is no earlier one. */
struct time_bounds {
    struct record_timestamp from, to;
    bool watched; /* both are live samples */
    bool gap;
};

static bool find_bounds(const struct series *ends, int64_t offset, struct time_bounds *bounds)
{
    size_t beyond = series_first_beyond(ends, offset);
    if (beyond == ends->count)
        return false;
    struct point to = series_point(ends, beyond),
                 from = beyond ? series_point(ends, beyond - 1) : (struct point){0};
    *bounds = (struct time_bounds){.from = {from.offset, from.time_ms},
                                   .to = {to.offset, to.time_ms},
                                   .watched = beyond && !from.past,
                                   .gap = !beyond || to.after_gap};
    return true;
}

static bool contradicts(const struct time_bounds *bounds, struct record_timestamp timestamp)
{
    return timestamp.time_ms > bounds->to.time_ms + CLOCK_TOLERANCE_MS ||
           (bounds->watched && timestamp.time_ms < bounds->from.time_ms - CLOCK_TOLERANCE_MS);
}

static void narrow(struct time_bounds *bounds, struct record_timestamp timestamp, int64_t offset)
{
    if (timestamp.time_ms < bounds->from.time_ms || timestamp.time_ms > bounds->to.time_ms)
        return;
    if (timestamp.offset > offset && timestamp.offset < bounds->to.offset) {
        bounds->to = timestamp;
    } else if (timestamp.offset < offset && timestamp.offset >= bounds->from.offset) {
        bounds->from = timestamp;
        bounds->gap = false;
    }
}

struct record_time partition_record_time(const struct partition *partition, int64_t offset)
{
    struct time_bounds seen;
    if (!find_bounds(&partition->ends, offset, &seen))
        return (struct record_time){0};
    struct time_bounds bounds = seen;
    vec_each(timestamp, &partition->timestamps) {
        if (timestamp->offset == offset && !contradicts(&seen, *timestamp)) {
            int64_t time_ms = min64(timestamp->time_ms, seen.to.time_ms);
            return (struct record_time){time_ms, time_ms, PRECISION_MEASURED};
        }
        narrow(&bounds, *timestamp, offset);
    }
    if (bounds.gap)
        return (struct record_time){bounds.to.time_ms, bounds.to.time_ms, PRECISION_AT_LEAST};
    double share =
        ((double)(offset - bounds.from.offset) + 0.5) / (double)(bounds.to.offset - bounds.from.offset);
    int64_t time_ms =
        bounds.from.time_ms + llround(share * (double)(bounds.to.time_ms - bounds.from.time_ms));
    return (struct record_time){time_ms, bounds.to.time_ms, PRECISION_ESTIMATED};
}
