#include "core/cluster_view.h"

#include "base/shared.h"
#include "base/units.h"
#include "core/incidents/incidents.h"
#include "core/links.h"
#include "core/past.h"

#include <math.h>

struct cluster_view_block {
    struct cluster_view view; /* first, because readers get the block as a view */
    const struct link_table *links;
};

struct totals totals_empty(void)
{
    struct totals totals = {
        .lag = UNKNOWN, .lag_complete = true, .lag_seconds = NAN, .in_rate = NAN, .out_rate = NAN};
    for (size_t i = 0; i < TREND_POINTS; i++)
        totals.trend[i] = NAN;
    return totals;
}

void totals_add(struct totals *sum, const struct totals *part)
{
    sum->groups += part->groups;
    sum->partitions += part->partitions;
    sum->inactive += part->inactive;
    sum->incidents += part->incidents;
    sum->affected += part->affected;
    for (size_t i = 0; i < SEVERITY_COUNT; i++)
        sum->by_severity[i] += part->by_severity[i];
    sum->lag = add_offsets(sum->lag, part->lag);
    sum->lag_complete &= part->lag_complete;
    if (part->precision && !(part->lag_seconds <= sum->lag_seconds)) {
        sum->lag_seconds = part->lag_seconds;
        sum->precision = part->precision;
    }
    sum->in_rate = add_reals(sum->in_rate, part->in_rate);
    sum->out_rate = add_reals(sum->out_rate, part->out_rate);
    for (size_t i = 0; i < TREND_POINTS; i++)
        sum->trend[i] = (float)add_reals(sum->trend[i], part->trend[i]);
}

static struct totals totals_of(const struct group_view *group)
{
    struct totals totals = {.lag = group->live_lag,
                            .lag_complete = group->lag_complete,
                            .lag_seconds = group->lag_seconds,
                            .precision = group->precision,
                            .in_rate = group->in_rate,
                            .out_rate = group->out_rate};
    memcpy(totals.trend, group->trend, sizeof totals.trend);
    if (group->status == STATUS_INACTIVE) {
        totals = totals_empty();
        totals.inactive = 1;
    }
    totals.groups = 1;
    totals.affected = *group->incident.text != 0;
    totals.partitions = group->partition_count;
    totals.by_severity[group->severity] = 1;
    return totals;
}

static void release_all(const void *blocks, size_t count)
{
    for (size_t i = 0; i < count; i++)
        shared_release(((const void *const *)blocks)[i]);
    free((void *)blocks);
}

static void *retain_all(const void *blocks, size_t count)
{
    const void **copy = mem_copy(blocks, count, sizeof *copy);
    for (size_t i = 0; i < count; i++)
        shared_retain(copy[i]);
    return copy;
}

static void finish(void *block)
{
    struct cluster_view *view = block;
    release_all(view->errors, view->error_count);
    release_all(view->warnings, view->warning_count);
    release_all(view->groups, view->group_count);
    release_all(view->topics, view->topic_count);
    release_all(view->incidents, view->incident_count);
    release_all(view->mutes, view->mute_count);
    shared_release(view->coordinators);
    shared_release(((struct cluster_view_block *)block)->links);
    release_all(view->events, view->event_count);
    for (size_t i = 0; i < view->broker_count; i++) {
        shared_release(view->brokers[i].address);
        shared_release(view->brokers[i].error);
        shared_release(view->brokers[i].duties);
    }
    free((void *)view->brokers);
    shared_release(view->name);
    shared_release(view->hindsight_note);
    shared_release(view->probe);
}

static void add_groups(struct cluster_view *view, struct cluster *cluster, int64_t at_ms,
                       const struct view_style *style)
{
    const struct group_view **groups = mem_array(cluster->groups.count, sizeof(struct group_view *));
    view->groups = groups;
    view->totals = totals_empty();
    struct group_context *contexts =
        at_ms ? incidents_contexts(cluster, view->incidents, view->incident_count) : NULL;
    vec_each(slot, &cluster->groups) {
        const struct group_view *group =
            at_ms ? past_view(cluster, *slot, at_ms, &contexts[view->group_count], style)
                  : shared_retain((*slot)->view);
        struct totals totals = totals_of(group);
        totals_add(&view->totals, &totals);
        view->read_ms = max64(view->read_ms, group->read_ms);
        groups[view->group_count++] = group;
    }
    free(contexts);
    for (size_t i = 0; i < view->incident_count; i++)
        view->totals.incidents += !view->incidents[i]->until_ms;
    view->totals.lag_complete &= view->state == CLUSTER_OK && !view->untracked_groups;
    if (!view->group_count)
        view->read_ms = view->state == CLUSTER_OK ? cluster->health_ms : 0;
}

static void add_surroundings(struct cluster_view *view, struct cluster *cluster, int64_t at_ms)
{
    const struct topic_view **topics = mem_array(cluster->topics.count, sizeof(struct topic_view *));
    view->topics = topics;
    vec_each(topic, &cluster->topics)
        topics[view->topic_count++] = shared_retain(topic_view(*topic));

    view->broker_count = cluster->brokers.count;
    view->brokers = mem_copy(cluster->brokers.items, view->broker_count, sizeof *view->brokers);
    vec_each(broker, &cluster->brokers) {
        shared_retain(broker->address);
        shared_retain(broker->error);
        shared_retain(broker->duties);
    }
    if (cluster->coordinators->partitions.count)
        view->coordinators = shared_retain(topic_view(cluster->coordinators));

    view->mute_count = cluster->mutes.count;
    while (at_ms && view->mute_count && cluster->mutes.items[view->mute_count - 1]->since_ms > at_ms)
        view->mute_count--;
    view->mutes = retain_all(cluster->mutes.items, view->mute_count);

    view->event_count = cluster->events.count;
    while (at_ms && view->event_count && cluster->events.items[view->event_count - 1]->time_ms > at_ms)
        view->event_count--;
    view->events = retain_all(cluster->events.items, view->event_count);
}

static void add_errors(struct cluster_view *view, const struct cluster *cluster)
{
    const char **errors = retain_all(cluster->errors.items, cluster->errors.count);
    view->error_count = cluster->errors.count;
    if (cluster->overflowed) {
        errors = mem_resize(errors, view->error_count + 1, sizeof *errors);
        errors[view->error_count++] =
            shared_text("more than lagtop tracks: choose fewer with --groups or --topics");
        view->state = view->state == CLUSTER_OK ? CLUSTER_PARTIAL : view->state;
    }
    if (cluster->has_bad_state) {
        errors = mem_resize(errors, view->error_count + 1, sizeof *errors);
        errors[view->error_count++] =
            shared_text("part of the saved history is damaged, or of a newer lagtop, and is left out");
    }
    view->errors = errors;
}

static void add_warnings(struct cluster_view *view, const struct cluster *cluster)
{
    VEC(const char *) warnings = {0};
    vec_each(warning, &cluster->warnings)
        vec_push(&warnings, shared_text(*warning));
    for (size_t i = 0; cluster->state == CLUSTER_OK && i < cluster->links->warnings.count; i++)
        vec_push(&warnings, shared_retain(cluster->links->warnings.items[i]));
    view->warnings = warnings.items;
    view->warning_count = warnings.count;
}

const struct cluster_view *cluster_view_new(struct cluster *cluster, int64_t at_ms,
                                            const struct view_style *style)
{
    struct cluster_view_block *block = shared_new(sizeof *block, finish);
    struct cluster_view *view = &block->view;
    block->links = shared_retain(cluster->links);
    *view = (struct cluster_view){.name = shared_retain(cluster->name),
                                  .placement = group_placement_of(cluster->id),
                                  .state = cluster->state,
                                  .launch_ms = cluster->launch_ms,
                                  .resumed_ms = cluster->resumed_ms,
                                  .links = cluster->links->links.items,
                                  .link_count = cluster->links->links.count,
                                  .untracked_groups = cluster->untracked_groups,
                                  .hindsight_done = cluster->hindsight.groups_done,
                                  .hindsight_wanted = cluster->hindsight.groups_wanted,
                                  .hindsight_note = shared_retain(cluster->hindsight.note),
                                  .probe = shared_retain(cluster->probe)};
    view->incidents = incidents_at(cluster, at_ms, &view->incident_count);
    add_errors(view, cluster);
    add_warnings(view, cluster);
    add_groups(view, cluster, at_ms, style);
    add_surroundings(view, cluster, at_ms);
    return view;
}
