#include "core/verdict/draft.h"

#include "base/shared.h"
#include "core/chart.h"
#include "core/verdict/hearing.h"
#include "core/verdict/verdict.h"

#include <math.h>

enum {
    USUALLY_HELD = 6
};

static void finish(void *block)
{
    struct draft *draft = block;
    vec_each(held, &draft->held)
        shared_release(*held);
    vec_free(&draft->held);
    free((void *)draft->view.history);
}

void draft_hold(struct draft *draft, const void *block)
{
    if (block && (!draft->held.count || draft->held.items[draft->held.count - 1] != block))
        vec_push(&draft->held, shared_retain(block));
}

static struct partition_view blank_partition(const struct cursor *cursor)
{
    const struct sample_replicas *replicas = &cursor_partition(cursor)->replicas;
    return (struct partition_view){
        .topic = cursor->topic->name,
        .partition = cursor->index,
        .leader = replicas->leader,
        .replicas = replicas->replicas,
        .in_sync = replicas->in_sync,
        .compacted = cursor->topic->retention.compacted,
        .start = UNKNOWN,
        .committed = UNKNOWN,
        .stable = UNKNOWN,
        .end = UNKNOWN,
        .lag = UNKNOWN,
        .read_lag = UNKNOWN,
        .lag_seconds = NAN,
        .in_rate = NAN,
        .out_rate = NAN,
        .eta_seconds = NAN,
        .loss_in_seconds = NAN,
        .status = STATUS_UNKNOWN,
        .severity = SEVERITY_UNKNOWN,
    };
}

struct draft *draft_new(const struct group *group, const struct roster *roster)
{
    size_t count = group->cursors.count;
    struct draft *draft = shared_new(sizeof *draft + count * sizeof *draft->partitions, finish);
    draft->view = (struct group_view){
        .name = group->name,
        .protocol = group->protocol,
        .evidence = {.factor = NAN, .rhythm_seconds = NAN},
        .lag = UNKNOWN,
        .live_lag = UNKNOWN,
        .lost_records = UNKNOWN,
        .uncommitted = UNKNOWN,
        .read_lag = UNKNOWN,
        .read_lag_max = UNKNOWN,
        .lag_seconds = NAN,
        .in_rate = NAN,
        .out_rate = NAN,
        .eta_seconds = NAN,
        .loss_in_seconds = NAN,
        .lag_skew = NAN,
        .input_skew = NAN,
        .members_known = roster != NULL,
        .member_count = roster ? roster->count : 0,
        .members = roster ? roster->members : NULL,
        .partition_count = count,
        .partitions = draft->partitions,
    };
    vec_reserve(&draft->held, USUALLY_HELD);
    draft_hold(draft, group->name);
    draft_hold(draft, group->protocol);
    draft_hold(draft, roster);
    for (size_t i = 0; i < count; i++) {
        draft->partitions[i] = blank_partition(&group->cursors.items[i]);
        draft_hold(draft, draft->partitions[i].topic);
    }
    return draft;
}

const struct group_view *draft_finish(struct draft *draft, struct group *group, int64_t now_ms,
                                      const struct view_style *style)
{
    struct group_view *view = &draft->view;
    struct buffer why = {0};
    why_write(&why, view, now_ms);
    view->why = shared_text(buffer_text(&why));
    vec_push(&draft->held, view->why);
    buffer_free(&why);
    chart_trend(group, view, now_ms, style->span_ms, view->trend);
    if (style->with_history)
        view->history = chart_history(group, view, &view->history_count);
    return view;
}

const struct group_view *verdict_restyle(struct group *group, int64_t now_ms, const struct view_style *style)
{
    const struct draft *old = (const struct draft *)group->view;
    size_t size = sizeof *old + old->view.partition_count * sizeof *old->partitions;
    struct draft *draft = memcpy(shared_new(size, finish), old, size);
    struct group_view *view = &draft->view;
    draft->held.items = mem_copy(old->held.items, old->held.count, sizeof *old->held.items);
    draft->held.capacity = old->held.count;
    vec_each(held, &draft->held)
        shared_retain(*held);
    view->partitions = draft->partitions;
    view->worst = old->view.worst ? draft->partitions + (old->view.worst - old->partitions) : NULL;
    view->history = mem_copy(old->view.history, view->history_count, sizeof *view->history);
    chart_trend(group, view, now_ms, style->span_ms, view->trend);
    return view;
}
