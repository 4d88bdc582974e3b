#include "core/cluster_tick.h"

#include "base/shared.h"
#include "core/brokers.h"
#include "core/coordinator.h"
#include "core/incidents/incidents.h"
#include "core/links.h"
#include "core/mutes.h"
#include "core/past.h"
#include "core/resume.h"
#include "core/verdict/verdict.h"

enum {
    PAST_WORK_PER_TICK = 25000 /* the other groups' past waits for the next tick */
};

static void begin(struct cluster *cluster, const char *name, struct override_table *overrides)
{
    *cluster = (struct cluster){.name = name, .overrides = overrides, .tick = 1};
    cluster->coordinators = topic_new(OFFSETS_TOPIC);
    cluster->incidents = incidents_new();
    cluster->links = links_find(cluster);
}

/* Frees all but the name and the overrides. */
static void finish(struct cluster *cluster)
{
    cluster_clear(cluster);
    vec_each(error, &cluster->errors)
        shared_release(*error);
    vec_free(&cluster->errors);
    brokers_free(cluster);
    incidents_free(cluster->incidents);
    mutes_free(cluster);
    shared_release(cluster->links);
    strings_free(&cluster->warnings);
    topic_free(cluster->coordinators);
    events_free(&cluster->events);
    shared_release(cluster->hindsight.note);
    shared_release(cluster->probe);
    shared_release(cluster->view);
    shared_release(cluster->id);
}

struct cluster *cluster_new(const char *name)
{
    struct cluster *cluster = mem_alloc(sizeof *cluster);
    begin(cluster, shared_text(name), overrides_new(NULL));
    return cluster;
}

void cluster_reset(struct cluster *cluster)
{
    finish(cluster);
    begin(cluster, cluster->name, cluster->overrides);
}

void cluster_free(struct cluster *cluster)
{
    finish(cluster);
    overrides_free(cluster->overrides);
    shared_release(cluster->name);
    free(cluster);
}

static void notice_revisions(const struct cluster *cluster, struct group *group)
{
    vec_each(gp, &group->partitions) {
        const struct partition *partition = group_partition_log(gp);
        group->changed |= partition->revised == cluster->tick;
        if (partition->backfilled == cluster->tick)
            group->trend.step_ms = 0;
    }
}

static void judge(struct cluster *cluster, struct group *group, int64_t now_ms,
                  const struct view_style *style)
{
    const struct group_view *before = group->view;
    struct verdict_state carried = group->carried;
    struct group_view *view = verdict_judge(cluster, group, now_ms, &carried, &group->carried);
    verdict_add_charts(view, group, now_ms, style);
    group->view = view;
    group->changed = false;
    group->judged_ms = now_ms;
    if (group_note_verdict(group, &group->carried, now_ms)) {
        events_add_verdict(&cluster->events, view, now_ms);
        cluster->has_news = true;
    }
    shared_release(before);
    cluster_changed(cluster);
}

/* A group from a saved state has its verdict, but not the view that shows it. */
static void restore_view(struct cluster *cluster, struct group *group, const struct view_style *style)
{
    struct group_view *view =
        verdict_judge(cluster, group, group->judged_ms, &group->carried, &(struct verdict_state){0});
    verdict_add_charts(view, group, group->judged_ms, style);
    group->view = view;
    group->changed = false;
}

static bool hindsight_is_done(const struct cluster *cluster)
{
    return cluster->hindsight.groups_done >= cluster->hindsight.groups_wanted;
}

/* Returns whether all the past that hindsight has rebuilt is judged. */
static bool judge_groups(struct cluster *cluster, int64_t now_ms, const struct view_style *style)
{
    int density = cluster_density(cluster);
    size_t past_work = 0;
    bool is_past_judged = hindsight_is_done(cluster);
    vec_each(slot, &cluster->groups) {
        struct group *group = *slot;
        if (!group->view && group->judged_ms)
            restore_view(cluster, group, style);
        if (group->waiting)
            group_pair(group, density, &cluster->events);
        if (cluster->revised)
            notice_revisions(cluster, group);
        if (group->changed || now_ms >= group->carried.due_ms)
            judge(cluster, group, now_ms, style);
        if (group->past_changed && past_work < PAST_WORK_PER_TICK && hindsight_is_done(cluster))
            past_work += past_judge_rebuilt(cluster, group);
        is_past_judged &= !group->past_changed;
    }
    return is_past_judged;
}

static void update_links(struct cluster *cluster)
{
    if (!cluster->has_new_links)
        return;
    shared_release(cluster->links);
    cluster->links = links_find(cluster);
    cluster->has_new_links = false;
    cluster_changed(cluster);
}

void cluster_tick(struct cluster *cluster, int64_t now_ms, const struct view_style *style)
{
    cluster->ticked_ms = now_ms;
    resume_drop_vanished_groups(cluster, now_ms);
    cluster_tidy(cluster, now_ms);
    update_links(cluster);
    bool is_past_judged = judge_groups(cluster, now_ms, style);
    if (incidents_tick(cluster, now_ms, cluster->has_news))
        vec_each(group, &cluster->groups)
            if ((*group)->changed)
                judge(cluster, *group, now_ms, style);
    if (cluster->has_new_past && is_past_judged) {
        incidents_rebuild(cluster);
        cluster->has_new_past = false;
    }
    mutes_tick(cluster, now_ms);
    update_links(cluster);
    cluster->has_news = cluster->revised = false;
    cluster->tick++;
}

void cluster_restyle(struct cluster *cluster, int64_t now_ms, const struct view_style *style)
{
    vec_each(slot, &cluster->groups) {
        struct group *group = *slot;
        const struct group_view *before = group->view;
        group->view = verdict_restyle(group, now_ms, style);
        shared_release(before);
    }
    cluster_changed(cluster);
}
