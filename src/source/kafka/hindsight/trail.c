#include "source/kafka/hindsight/trail.h"

#include <string.h>

/* Between commits that are closer than this, a straight line is as good as the step. */
#define STANDSTILL_MS (90 * SECOND_MS)
/* A commit that was absent from this many stretches, over this long, may have stood still or not. */
#define GAP_MS (5 * MINUTE_MS)

enum {
    GAP_STRETCHES = 2
};

void trail_add_deletion(struct trail *trail, int64_t time_ms)
{
    trail->void_ms = max64(trail->void_ms, time_ms);
}

static void note_topic_id(struct trail *trail, const struct offsets_commit *commit)
{
    uint64_t id = 0;
    if (commit->topic_id.length >= sizeof id)
        memcpy(&id, commit->topic_id.data, sizeof id);
    if (id && trail->topic_id && id != trail->topic_id)
        trail_add_deletion(trail, min64(commit->time_ms, trail->topic_id_ms));
    if (id && commit->time_ms >= trail->topic_id_ms) {
        trail->topic_id = id;
        trail->topic_id_ms = commit->time_ms;
    }
}

void trail_add(struct trail *trail, const struct offsets_commit *commit)
{
    note_topic_id(trail, commit);
    marks_insert(&trail->marks, (struct mark){.time_ms = commit->time_ms, .offset = commit->offset});
}

/* The marks that bear on the live reading, borrowed: not those written since, and none at all if the
 * coordinator's clock is plainly wrong. */
static struct marks relevant(const struct trail *trail, struct trail_end end)
{
    const size_t first = marks_before(&trail->marks, trail->void_ms + 1);
    size_t count = trail->marks.count;
    const struct mark *items = trail->marks.items;
    if (count == first || items[count - 1].time_ms > end.time_ms + 2 * SKEW_MS)
        return (struct marks){0};
    while (count > first && items[count - 1].offset != end.committed &&
           items[count - 1].time_ms > end.time_ms - SKEW_MS &&
           (items[count - 1].offset > end.committed || items[count - 1].time_ms > end.time_ms))
        count--;
    return (struct marks){.items = trail->marks.items + first, .count = count - first};
}

/* The index of the first of the marks that stand at the same offset as this one. */
static size_t run_start(const struct marks *marks, size_t index)
{
    while (index > 0 && marks->items[index - 1].offset == marks->items[index].offset)
        index--;
    return index;
}

struct arrival trail_arrival(const struct trail *trail, struct trail_end end, const struct coverage *coverage)
{
    const struct marks marks = relevant(trail, end);
    if (marks.count == 0)
        return (struct arrival){0};
    const struct mark *items = marks.items;
    if (items[marks.count - 1].offset != end.committed)
        return (struct arrival){.earlier_ms = items[marks.count - 1].time_ms};

    size_t at = run_start(&marks, marks.count - 1);
    struct arrival arrival = {.earlier_ms = at ? items[at - 1].time_ms : 0, .time_ms = items[at].time_ms};
    for (; at > 0 && arrival.steps < RHYTHM_STEPS; arrival.steps++) {
        if (!coverage_holds(coverage, items[at - 1].time_ms, items[at].time_ms))
            break;
        arrival.period_ms = max64(arrival.period_ms, items[at].time_ms - items[at - 1].time_ms);
        at = run_start(&marks, at - 1);
    }
    arrival.certain = arrival.steps > 0;
    return arrival;
}

static bool hides_standstill(const struct coverage *coverage, const struct mark *from, const struct mark *to)
{
    return to->time_ms - from->time_ms > GAP_MS && !coverage_holds(coverage, from->time_ms, to->time_ms) &&
           coverage_count_between(coverage, from->time_ms, to->time_ms) >= GAP_STRETCHES;
}

/* Copies what can be believed, and marks the gaps. A commit beyond the present end was made on an earlier
 * log of the same name, and so were all before it. */
static struct marks clean(const struct marks *marks, struct trail_end end, const struct coverage *coverage)
{
    struct marks clean = {0};
    bool undecoded = false;
    vec_each(mark, marks) {
        if (mark->offset > end.end && mark->offset != end.committed) {
            clean.count = 0;
        } else if (mark->offset == UNKNOWN) {
            undecoded = true;
        } else {
            const struct mark *last = clean.count ? &clean.items[clean.count - 1] : NULL;
            const bool after_gap =
                last && last->offset != mark->offset && (undecoded || hides_standstill(coverage, last, mark));
            vec_push(&clean,
                     (struct mark){.time_ms = mark->time_ms, .offset = mark->offset, .after_gap = after_gap});
            undecoded = false;
        }
    }
    return clean;
}

struct sieve {
    const struct marks *all;
    const struct coverage *coverage;
    struct marks kept;
};

static void keep(struct sieve *sieve, size_t index)
{
    if (index < sieve->all->count)
        marks_insert(&sieve->kept, sieve->all->items[index]);
}

/* Both ends of each long standstill, gap and step back. */
static void keep_corners(struct sieve *sieve)
{
    const struct mark *items = sieve->all->items;
    for (size_t i = 1, start = 0; i < sieve->all->count; i++) {
        const struct mark *last = &items[i - 1], *next = &items[i];
        if (next->offset == last->offset)
            continue;
        const bool adjacent =
            !next->after_gap && coverage_holds(sieve->coverage, last->time_ms, next->time_ms);
        const int64_t stood_until_ms = adjacent ? next->time_ms - 1 : last->time_ms;
        const bool stood = stood_until_ms - items[start].time_ms >= STANDSTILL_MS;
        if (stood || next->after_gap || next->offset < last->offset) {
            keep(sieve, start);
            keep(sieve, i);
            if (stood_until_ms > items[start].time_ms)
                marks_insert(&sieve->kept, (struct mark){.time_ms = stood_until_ms, .offset = last->offset});
        }
        start = i;
    }
}

/* The last few distinct commits, from which the group's rhythm is learned. */
static void keep_rhythm(struct sieve *sieve)
{
    size_t beyond = sieve->all->count;
    for (int steps = 0; steps <= RHYTHM_STEPS + 1 && beyond > 0; steps++) {
        beyond = run_start(sieve->all, beyond - 1);
        keep(sieve, beyond);
    }
}

static void keep_at(struct sieve *sieve, int64_t time_ms)
{
    const size_t index = marks_before(sieve->all, time_ms);
    if (index < sieve->all->count && run_start(sieve->all, index) == index)
        keep(sieve, index);
    else if (index + 1 < sieve->all->count &&
             sieve->all->items[index + 1].offset != sieve->all->items[index].offset)
        keep(sieve, index + 1);
}

static void keep_bends(struct sieve *sieve, int bends)
{
    for (size_t before = 0; bends > 0 && before < sieve->kept.count; bends--) {
        before = sieve->kept.count;
        const int64_t bend_ms = marks_find_bend(&sieve->kept);
        if (bend_ms)
            keep_at(sieve, bend_ms);
    }
}

/* Cuts off what is older than the depth, but for a commit that stood at that moment. */
static void cut(struct marks *marks, struct trail_end end, const struct digest_rules *rules)
{
    size_t first = marks_before(marks, rules->from_ms);
    if (first == 0)
        return;
    struct mark *last_before = &marks->items[first - 1];
    const bool stands = first == marks->count && last_before->offset == end.committed;
    if (stands && last_before->time_ms >= rules->standing_ms) {
        first = (size_t)max64((int64_t)first - RHYTHM_STEPS - 2,
                              (int64_t)marks_before(marks, rules->standing_ms));
    } else if (stands || (first < marks->count && last_before[1].offset == last_before->offset &&
                          last_before[1].time_ms > rules->from_ms)) {
        last_before->time_ms = rules->from_ms;
        first--;
    }
    marks->count -= first;
    memmove(marks->items, marks->items + first, marks->count * sizeof *marks->items);
}

void trail_digest(struct trail *trail, struct trail_end end, const struct digest_rules *rules)
{
    const struct marks read = relevant(trail, end);
    struct marks all = clean(&read, end, rules->coverage);
    struct sieve sieve = {.all = &all, .coverage = rules->coverage};
    keep_corners(&sieve);
    keep_rhythm(&sieve);
    keep(&sieve, 0);
    vec_each(time_ms, rules->rungs)
        keep_at(&sieve, *time_ms);
    keep_bends(&sieve, rules->bends);
    cut(&sieve.kept, end, rules);

    /* The present commit was not found, so it may have been made at any time since the last that was. */
    const struct mark *last = sieve.kept.count ? &sieve.kept.items[sieve.kept.count - 1] : NULL;
    if (last && last->offset != end.committed && end.time_ms - last->time_ms > SKEW_MS)
        vec_push(&sieve.kept,
                 (struct mark){.time_ms = end.time_ms - 1, .offset = end.committed, .after_gap = true});
    vec_free(&all);
    vec_free(&trail->marks);
    /* Thousands wait to be told, so none keeps room to spare. */
    trail->marks = (struct marks){mem_resize(sieve.kept.items, sieve.kept.count, sizeof(struct mark)),
                                  sieve.kept.count, sieve.kept.count};
}
