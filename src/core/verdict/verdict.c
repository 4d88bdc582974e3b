#include "core/verdict/verdict.h"

#include "core/verdict/draft.h"
#include "core/verdict/hearing.h"

#define REPORT_LIFE_MS (30 * SECOND_MS) /* of a consumer's own lag, and of a stable offset */

static bool is_current(const struct hearing *hearing, int64_t time_ms)
{
    if (!time_ms || hearing->now_ms >= time_ms + REPORT_LIFE_MS)
        return false;
    hearing->group->due_ms = min64(hearing->group->due_ms, time_ms + REPORT_LIFE_MS);
    return true;
}

static void state_offsets(const struct hearing *hearing, struct finding *finding)
{
    const struct cursor *cursor = finding->cursor;
    const struct partition *partition = finding->partition;
    struct partition_view *view = finding->view;
    bool is_read = cursor->read_ms && !cursor->failure && !hearing->group->gone_ms;
    view->start = partition_start(partition);
    view->committed = is_read ? cursor->committed : cursor->said;
    view->end = is_read ? cursor->end : UNKNOWN;
    if (view->committed != UNKNOWN && view->end != UNKNOWN)
        view->lag = max64(view->end - view->committed, 0);
    bool is_overtaken = !partition->in_transaction && partition->stable < view->end;
    if (is_read && partition->stable_ms && hearing->now_ms < partition->stable_ms + REPORT_LIFE_MS &&
        !is_overtaken)
        view->stable = min64(partition->stable, view->end);
    if (is_current(hearing, cursor->client_lag_ms)) {
        view->read_lag = cursor->client_lag;
        finding->silent = cursor->client_lag == UNKNOWN;
    }
    hearing->view->read_ms = max64(hearing->view->read_ms, cursor->read_ms);
}

static void state_owner(const struct hearing *hearing, struct finding *finding, struct draft *draft)
{
    const struct cursor *cursor = finding->cursor;
    if (cursor->owned) {
        finding->view->owner = cursor->member;
        finding->owner = &hearing->owners[cursor->member - hearing->view->members];
        finding->owner->count++;
    } else {
        finding->view->last_owner = cursor->member;
        draft_hold(draft, cursor->roster);
    }
}

/* Gives each owner its share of `slots`, which has one for every finding. */
static void deal_to_owners(const struct hearing *hearing, struct finding **slots)
{
    for (struct owner *owner = hearing->owners; owner < hearing->owners + hearing->view->member_count;
         owner++) {
        owner->findings = slots;
        slots += owner->count;
        owner->count = 0;
    }
    findings_each(finding, hearing)
        if (finding->owner)
            finding->owner->findings[finding->owner->count++] = finding;
}

static void state_facts(struct hearing *hearing, struct draft *draft)
{
    struct group *group = hearing->group;
    draft->view.state = group->state;
    draft->view.error = group->error;
    draft_hold(draft, group->error);
    if (is_current(hearing, group->client_lag_max_ms))
        draft->view.read_lag_max = group->client_lag_max;
    for (size_t i = 0; i < hearing->count; i++) {
        struct cursor *cursor = &group->cursors.items[i];
        struct finding *finding = &hearing->findings[i];
        *finding = (struct finding){
            .cursor = cursor, .partition = cursor_partition(cursor), .view = &draft->partitions[i]};
        state_offsets(hearing, finding);
        state_owner(hearing, finding, draft);
    }
}

static void ignore(struct draft *draft)
{
    for (size_t i = 0; i < draft->view.partition_count; i++)
        draft->partitions[i].severity = SEVERITY_OK;
    if (draft->view.severity != SEVERITY_OK)
        draft->view.reason = REASON_IGNORED;
    draft->view.severity = SEVERITY_OK;
}

const struct group_view *verdict_give(const struct cluster *cluster, struct group *group, int64_t now_ms,
                                      const struct view_style *style)
{
    struct draft *draft = draft_new(group, group->roster);
    struct hearing hearing = {.cluster = cluster,
                              .group = group,
                              .policy = overrides_policy(cluster->overrides),
                              .now_ms = now_ms,
                              .view = &draft->view,
                              .findings = mem_resize(NULL, group->cursors.count, sizeof(struct finding)),
                              .count = group->cursors.count,
                              .owners = mem_array(draft->view.member_count, sizeof(struct owner))};
    struct finding **slots = mem_array(hearing.count, sizeof(struct finding *));
    group->due_ms = INT64_MAX;
    state_facts(&hearing, draft);
    deal_to_owners(&hearing, slots);

    measure_all(&hearing);
    rules_apply(&hearing);
    outlook_work_out(&hearing);
    summary_of_figures(hearing.view);
    summary_of_status(&hearing);
    cause_find(&hearing);
    if (group->override.ignore)
        ignore(draft);

    free(slots);
    free(hearing.owners);
    free(hearing.findings);
    return draft_finish(draft, group, now_ms, style);
}
