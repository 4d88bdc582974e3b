/* Each group's trouble, in the terms by which groups are compared. A group that has begun to fall behind
 * counts before it has an alarm: alarms with one cause come up to a minute apart, and must make one page. */
#include "core/incidents/search.h"

#include "base/text.h"

bool trouble_is_behind(const struct group_view *view, double lag_seconds)
{
    return lag_seconds >= BEHIND_SECONDS + 2 * fmax(view->evidence.commit_interval_seconds, BEHIND_SECONDS);
}

static bool partition_is_behind(const struct group_view *view, const struct partition_view *partition)
{
    return severity_alarms(partition->severity) ||
           (partition->status != STATUS_INACTIVE && partition->status != STATUS_IDLE &&
            trouble_is_behind(view, partition->lag_seconds));
}

static bool partition_is_well(const struct group_view *view, const struct partition_view *partition)
{
    return partition->owner && partition->in_rate > 0 && partition->severity == SEVERITY_OK &&
           !partition_is_behind(view, partition);
}

bool trouble_is_unknown(const struct trouble *trouble)
{
    const struct group_view *view = trouble->view;
    return trouble->is_judged && view->severity == SEVERITY_UNKNOWN && view->reason != REASON_GONE &&
           view->reason != REASON_NOT_FOUND;
}

void trouble_find_well_members(const struct trouble *trouble, const char *host, bool *here, bool *elsewhere)
{
    const struct group_view *view = trouble->view;
    *here = *elsewhere = false;
    for (size_t i = 0; i < view->partition_count; i++) {
        const struct partition_view *partition = &view->partitions[i];
        if (partition_is_well(view, partition))
            *(text_equal(member_view_host(partition->owner), host) ? here : elsewhere) = true;
    }
}

static bool stands_on_all_partitions(const struct group_view *view)
{
    for (size_t i = 0; i < view->partition_count; i++) {
        const struct partition_view *partition = &view->partitions[i];
        if (partition->in_rate > 0 && partition->status != STATUS_INACTIVE &&
            !trouble_is_behind(view, units_seconds(view->read_ms - partition->moved_ms)))
            return false;
    }
    return true;
}

/* Where one broker leads nearly everything, all trouble is on its partitions. It is not slow for a group that
 * keeps up with a similar input there. */
static bool keeps_up_on(const struct group_view *view, int32_t leader)
{
    for (size_t i = 0; view->worst && view->cause != CAUSE_BROKER && i < view->partition_count; i++) {
        const struct partition_view *partition = &view->partitions[i];
        if (partition->leader == leader && partition_is_well(view, partition) &&
            2 * partition->in_rate >= view->worst->in_rate)
            return true;
    }
    return false;
}

static void find_host_and_leader(struct trouble *trouble)
{
    const struct group_view *view = trouble->view;
    bool is_first = true;
    int32_t leader = UNKNOWN;
    for (size_t i = 0; i < view->partition_count; i++) {
        const struct partition_view *partition = &view->partitions[i];
        if (!partition_is_behind(view, partition))
            continue;
        const struct member_view *member = partition->owner ? partition->owner : partition->last_owner;
        const char *host = member && *member->host ? member_view_host(member) : NULL;
        trouble->host = is_first || text_equal(host, trouble->host) ? host : NULL;
        leader = is_first || partition->leader == leader ? partition->leader : UNKNOWN;
        is_first = false;
    }
    if (leader != UNKNOWN && !keeps_up_on(view, leader))
        trouble->leader = units_label("%d", leader);
}

static enum trouble_shape shape_of_alarm(const struct trouble *trouble)
{
    const struct group_view *view = trouble->view;
    switch (view->cause) {
    case CAUSE_RETENTION:
        if (view->evidence.underlying == STATUS_GROWING)
            return SHAPE_SLOW;
        return !trouble->stands ? SHAPE_OWN : view->member_count ? SHAPE_HUNG : SHAPE_GONE;
    case CAUSE_NO_CONSUMERS:
        return SHAPE_GONE;
    case CAUSE_STUCK_MEMBER:
        return trouble->stands ? SHAPE_HUNG : SHAPE_OWN;
    case CAUSE_STUCK_PARTITION: /* with only one, a stuck record and a stuck member look alike */
        return view->partition_count == 1 ? SHAPE_HUNG : SHAPE_OWN;
    case CAUSE_REBALANCE_LOOP:
        return view->evidence.evictions ? SHAPE_SLOW : SHAPE_OWN;
    case CAUSE_PRODUCER_SURGE:
        return SHAPE_SURGE;
    case CAUSE_SLOW_MEMBER:
    case CAUSE_BROKER:
    case CAUSE_CONSUMER_SLOWDOWN:
    case CAUSE_UNDER_PROVISIONED:
        return SHAPE_SLOW;
    default:
        return SHAPE_OWN;
    }
}

/* When the worst partition last kept up; 0 if it never has. */
static int64_t find_start_of_delay(const struct trouble *trouble)
{
    const struct group_view *view = trouble->view;
    const struct group_partition *gp = &trouble->group->partitions.items[view->worst - view->partitions];
    for (size_t i = series_count_until(&gp->readings, view->read_ms); i--;) {
        enum precision precision;
        int64_t time_ms = series_point(&gp->readings, i).time_ms;
        if (group_partition_age_at(gp, time_ms, &precision) <= fmax(BEHIND_SECONDS, view->lag_seconds / 8))
            return time_ms;
    }
    return 0;
}

static void describe_alarm(struct trouble *trouble)
{
    const struct group_view *view = trouble->view;
    trouble->stands = view->status != STATUS_GROWING && stands_on_all_partitions(view);
    trouble->shape = shape_of_alarm(trouble);
    trouble->since_ms = view->since_ms ? view->since_ms : view->read_ms;
    trouble->is_dated = view->since_ms && view->since_kind != PRECISION_AT_LEAST;
}

static void describe_delay(struct trouble *trouble)
{
    const struct group_view *view = trouble->view;
    if (!view->worst || !trouble_is_behind(view, view->lag_seconds) || view->status == STATUS_INACTIVE ||
        view->status == STATUS_IDLE || view->reason == REASON_IGNORED || view->reason == REASON_SCHEDULED ||
        view->reason == REASON_LONG_TRANSACTION || !(view->out_rate < SLOW_SHARE * view->in_rate))
        return;
    trouble->since_ms = find_start_of_delay(trouble);
    if (!trouble->since_ms)
        return;
    trouble->is_dated = true;
    trouble->stands = stands_on_all_partitions(view);
    trouble->shape = !trouble->stands ? SHAPE_SLOW : view->member_count ? SHAPE_HUNG : SHAPE_GONE;
}

static int compare_starts(const void *left, const void *right)
{
    const struct trouble *a = *(struct trouble *const *)left, *b = *(struct trouble *const *)right;
    if (a->since_ms != b->since_ms)
        return a->since_ms < b->since_ms ? -1 : 1;
    return (a > b) - (a < b);
}

void trouble_describe_all(struct incident_search *search)
{
    for (size_t i = 0; i < search->cluster->groups.count; i++) {
        struct trouble *trouble = &search->all[i];
        if (!trouble->is_judged)
            continue;
        trouble->alarms = severity_alarms(trouble->view->severity);
        (trouble->alarms ? describe_alarm : describe_delay)(trouble);
        if (!trouble->shape)
            continue;
        find_host_and_leader(trouble);
        vec_push(&search->troubled, trouble);
    }
    if (search->troubled.count)
        qsort(search->troubled.items, search->troubled.count, sizeof(struct trouble *), compare_starts);
}
