#include "core/core.h"

#include "base/shared.h"
#include "base/text.h"
#include "base/units.h"
#include "core/chart.h"
#include "core/cluster_tick.h"
#include "core/cluster_view.h"
#include "core/ingest.h"
#include "core/resume.h"
#include "core/state/state.h"

#define DEFAULT_SPAN_MS (30 * MINUTE_MS)
#define PAUSE_TOLERANCE_MS (2 * SECOND_MS)
#define TIMELINE_LIFE_MS (5 * SECOND_MS)

/* The last chart that was made. It is used again until the focus or the group changes. */
struct chart_cache {
    const struct focus *focus;
    const struct group_view *group;
    const struct chart *chart;
};

/* Some group of a timeline changes at nearly every tick, so it is made again by the clock. */
struct timeline_cache {
    const struct focus *focus;
    const struct timeline *timeline;
    int64_t made_ms;
};

struct core {
    VEC(struct cluster *) clusters;
    struct view_style style;
    int64_t now_ms;
    const char *notice;

    const struct snapshot *past; /* the last view of the past that was made */
    int64_t past_at_ms;
    struct chart_cache cache;
    struct timeline_cache timeline_cache;
};

struct core *core_new(bool with_history)
{
    struct core *core = mem_alloc(sizeof *core);
    core->style = (struct view_style){DEFAULT_SPAN_MS, with_history};
    return core;
}

static void chart_cache_clear(struct chart_cache *cache)
{
    shared_release(cache->focus);
    shared_release(cache->group);
    shared_release(cache->chart);
    *cache = (struct chart_cache){0};
}

static void timeline_cache_clear(struct timeline_cache *cache)
{
    shared_release(cache->focus);
    shared_release(cache->timeline);
    *cache = (struct timeline_cache){0};
}

void core_free(struct core *core)
{
    if (!core)
        return;
    vec_each(cluster, &core->clusters)
        cluster_free(*cluster);
    vec_free(&core->clusters);
    chart_cache_clear(&core->cache);
    timeline_cache_clear(&core->timeline_cache);
    shared_release(core->past);
    shared_release(core->notice);
    free(core);
}

static struct cluster **find_cluster(const struct core *core, const char *name)
{
    vec_each(cluster, &core->clusters)
        if (text_equal((*cluster)->name, name))
            return cluster;
    return NULL;
}

void core_add(struct core *core, const struct sample *sample)
{
    struct cluster **known = find_cluster(core, sample->cluster);
    if (known)
        ingest(*known, sample);
    else if (core->clusters.count < LIMIT_CLUSTERS)
        ingest(vec_push(&core->clusters, cluster_new(sample->cluster)), sample);
}

void core_save(struct core *core, const char *cluster, const struct sample_sink *sink)
{
    vec_each(each, &core->clusters)
        if (!cluster || text_equal((*each)->name, cluster))
            state_save(*each, core->now_ms, sink);
}

void core_adopt(struct core *core, struct core *other)
{
    vec_each(cluster, &other->clusters) {
        struct cluster **known = find_cluster(core, (*cluster)->name);
        if (other->style.span_ms != core->style.span_ms)
            cluster_restyle(*cluster, other->now_ms, &core->style);
        if (known) {
            cluster_free(*known);
            *known = *cluster;
        } else {
            vec_push(&core->clusters, *cluster);
        }
    }
    core->now_ms = max64(core->now_ms, other->now_ms);
    core->past_at_ms = 0;
    other->clusters.count = 0;
    core_free(other);
}

void core_resume(struct core *core, struct core *earlier)
{
    vec_each(cluster, &earlier->clusters)
        resume_begin(*cluster);
    core_adopt(core, earlier);
}

void core_drop(struct core *core, const char *cluster)
{
    struct cluster **slot = find_cluster(core, cluster);
    if (!slot)
        return;
    cluster_free(*slot);
    for (core->clusters.count--; slot < core->clusters.items + core->clusters.count; slot++)
        slot[0] = slot[1];
}

void core_tick(struct core *core, int64_t now_ms)
{
    core->now_ms = now_ms;
    vec_each(cluster, &core->clusters)
        cluster_tick(*cluster, now_ms, &core->style);
}

void core_set_notice(struct core *core, const char *notice)
{
    shared_release(core->notice);
    core->notice = shared_text(notice);
}

bool core_set_warnings(struct core *core, const char *cluster, const struct strings *warnings)
{
    struct cluster *found = *find_cluster(core, cluster);
    if (strings_equal(&found->warnings, warnings))
        return false;
    strings_free(&found->warnings);
    vec_each(warning, warnings)
        strings_add(&found->warnings, *warning);
    shared_release(found->view);
    found->view = NULL;
    return true;
}

static void finish(void *block)
{
    struct snapshot *snapshot = block;
    for (size_t i = 0; i < snapshot->cluster_count; i++)
        shared_release(snapshot->clusters[i]);
    shared_release(snapshot->chart);
    shared_release(snapshot->timeline);
    shared_release(snapshot->notice);
}

static struct snapshot *snapshot_new(const struct core *core, int64_t time_ms, size_t cluster_count)
{
    struct snapshot *snapshot =
        shared_new(sizeof *snapshot + cluster_count * sizeof(struct cluster_view *), finish);
    *snapshot = (struct snapshot){.time_ms = time_ms,
                                  .latest_ms = core->now_ms,
                                  .earliest_ms = core->now_ms,
                                  .span_ms = core->style.span_ms,
                                  .totals = totals_empty(),
                                  .clusters = (const struct cluster_view **)(snapshot + 1),
                                  .notice = shared_retain(core->notice)};
    vec_each(cluster, &core->clusters)
        if ((*cluster)->earliest_ms)
            snapshot->earliest_ms =
                min64(snapshot->earliest_ms, max64((*cluster)->earliest_ms, core->now_ms - DAY_MS));
    return snapshot;
}

/* Takes the view over. */
static void snapshot_add(struct snapshot *snapshot, const struct cluster_view *view)
{
    ((const struct cluster_view **)snapshot->clusters)[snapshot->cluster_count++] = view;
    totals_add(&snapshot->totals, &view->totals);
}

static const struct cluster_view *present_view(const struct core *core, struct cluster *cluster)
{
    if (!cluster->view)
        cluster->view = cluster_view_new(cluster, 0, &core->style);
    return shared_retain(cluster->view);
}

static struct snapshot *present_snapshot(struct core *core)
{
    struct snapshot *snapshot = snapshot_new(core, core->now_ms, core->clusters.count);
    vec_each(cluster, &core->clusters)
        snapshot_add(snapshot, present_view(core, *cluster));
    return snapshot;
}

/* A pause shows the present unchanged. An earlier time is computed from history, once, and then kept. */
static struct snapshot *past_snapshot(struct core *core, int64_t at_ms)
{
    if (!core->past || core->past_at_ms != at_ms || core->past->span_ms != core->style.span_ms) {
        shared_release(core->past);
        struct snapshot *past = snapshot_new(core, at_ms, core->clusters.count);
        vec_each(cluster, &core->clusters)
            snapshot_add(past, at_ms >= (*cluster)->ticked_ms - PAUSE_TOLERANCE_MS
                                   ? present_view(core, *cluster)
                                   : cluster_view_new(*cluster, at_ms, &core->style));
        core->past = past;
        core->past_at_ms = at_ms;
    }
    struct snapshot *snapshot = snapshot_new(core, at_ms, core->past->cluster_count);
    for (size_t i = 0; i < core->past->cluster_count; i++)
        snapshot_add(snapshot, shared_retain(core->past->clusters[i]));
    return snapshot;
}

static const struct group *find_group(const struct core *core, struct group_ref ref)
{
    struct cluster **cluster = ref.group ? find_cluster(core, ref.cluster) : NULL;
    return cluster ? map_get(&(*cluster)->groups_by_name, ref.group) : NULL;
}

static const struct chart *cached_chart(struct core *core, const struct focus *focus, int64_t until_ms)
{
    const struct group *group = find_group(core, (struct group_ref){focus->cluster, focus->group});
    if (!group)
        return NULL;
    struct chart_cache *last = &core->cache;
    if (last->focus != focus || (last->group != group->view && !focus->at_ms)) {
        chart_cache_clear(last);
        /* Only a whole group has digests, which carry its chart on past the day that is kept here. */
        int64_t span_ms = focus->topic ? core->style.span_ms : max64(focus->span_ms, core->style.span_ms);
        *last = (struct chart_cache){shared_retain(focus), shared_retain(group->view),
                                     chart_new(group, group->view, focus, until_ms, span_ms)};
    }
    return shared_retain(last->chart);
}

static const struct timeline *cached_timeline(struct core *core, const struct focus *focus, int64_t time_ms)
{
    struct timeline_cache *last = &core->timeline_cache;
    if (!focus->timeline.columns)
        return NULL;
    if (last->focus != focus || llabs(time_ms - last->made_ms) >= TIMELINE_LIFE_MS) {
        const struct group **groups = mem_array(focus->visible.count, sizeof(struct group *));
        for (size_t i = 0; i < focus->visible.count; i++)
            groups[i] = find_group(core, focus->visible.items[i]);
        int64_t until_ms = focus->timeline.until_ms ? focus->timeline.until_ms : time_ms;
        timeline_cache_clear(last);
        *last =
            (struct timeline_cache){shared_retain(focus), chart_timeline(focus, groups, until_ms), time_ms};
        free(groups);
    }
    return shared_retain(last->timeline);
}

static void set_span(struct core *core, int64_t span_ms)
{
    if (span_ms <= 0 || span_ms == core->style.span_ms)
        return;
    core->style.span_ms = span_ms;
    vec_each(cluster, &core->clusters)
        cluster_restyle(*cluster, core->now_ms, &core->style);
}

const struct snapshot *core_snapshot(struct core *core, const struct focus *focus)
{
    if (!focus)
        return present_snapshot(core);
    set_span(core, min64(focus->span_ms, DAY_MS));
    if (!focus->at_ms) {
        shared_release(core->past);
        core->past = NULL;
    }
    struct snapshot *snapshot =
        focus->at_ms ? past_snapshot(core, min64(focus->at_ms, core->now_ms)) : present_snapshot(core);
    snapshot->chart = cached_chart(core, focus, snapshot->time_ms);
    snapshot->timeline = cached_timeline(core, focus, snapshot->time_ms);
    return snapshot;
}

const struct snapshot *core_snapshot_at(struct core *core, int64_t at_ms)
{
    return past_snapshot(core, min64(at_ms, core->now_ms));
}

const struct chart *core_chart(const struct core *core, const struct focus *focus)
{
    const struct group *group = find_group(core, (struct group_ref){focus->cluster, focus->group});
    return group ? chart_new(group, group->view, focus, focus->at_ms, focus->span_ms) : NULL;
}

int64_t core_history_since_ms(const struct core *core, const char *cluster, const char *group)
{
    const struct group *found = find_group(core, (struct group_ref){cluster, group});
    return found ? chart_since_ms(found, found->view) : 0;
}

int64_t core_ticked_ms(const struct core *core, const char *cluster)
{
    struct cluster **slot = find_cluster(core, cluster);
    return slot ? (*slot)->ticked_ms : 0;
}

bool core_has_unsearched_past(const struct core *core, const char *cluster)
{
    struct cluster **slot = find_cluster(core, cluster);
    return slot && (*slot)->has_new_past;
}
