/* A group as it was at an earlier moment. */
#include "core/verdict/verdict.h"

#include "base/text.h"
#include "core/verdict/draft.h"
#include "core/verdict/hearing.h"

#include <math.h>

/* An alarm counts from when its trouble began, which may be before lagtop was there to give it. */
static const struct past_verdict *verdict_at(const struct group *group, int64_t at_ms)
{
    for (size_t i = group->verdicts.count; i--;) {
        const struct past_verdict *verdict = &group->verdicts.items[i];
        bool had_begun =
            severity_alarms(verdict->severity) && verdict->status != STATUS_LOSS && verdict->since_ms < at_ms;
        if (verdict->from_ms <= at_ms || had_begun)
            return verdict;
    }
    return NULL;
}

static const struct lineup *lineup_at(const struct group *group, int64_t at_ms)
{
    vec_each(lineup, &group->lineups)
        if (lineup->until_ms > at_ms)
            return lineup;
    return NULL;
}

static void recall_figures(struct partition_view *view, const struct cursor *cursor, int64_t at_ms)
{
    const struct partition *partition = cursor_partition(cursor);
    enum precision precision = PRECISION_NONE;
    double lag = cursor_lag_at(cursor, at_ms);
    view->lag_seconds = (float)cursor_age_at(cursor, at_ms, &precision);
    view->precision = precision;
    view->start = round_offset(series_offset_at(&partition->starts, at_ms));
    view->committed = round_offset(series_offset_at(&cursor->readings, at_ms));
    view->in_rate = (float)series_rate(&partition->ends, at_ms - RATE_WINDOW_MS, at_ms);
    view->out_rate = (float)series_rate(&cursor->readings, at_ms - RATE_WINDOW_MS, at_ms);
    if (!isnan(lag) && view->committed != UNKNOWN) {
        view->lag = round_offset(lag);
        view->end = add_offsets(view->committed, view->lag);
    }
}

/* What the figures alone say. */
static enum status plain_status(const struct partition_view *view)
{
    if (view->lag == UNKNOWN)
        return STATUS_UNKNOWN;
    if (view->lag_seconds >= REAL_BACKLOG_SECONDS && view->out_rate > 1.15 * view->in_rate)
        return STATUS_CATCHUP;
    return view->lag > LARGEST_RESIDUE || view->in_rate > 0 ? STATUS_OK : STATUS_IDLE;
}

static bool shares_the_trouble(const struct partition_view *view, const struct past_verdict *verdict)
{
    if (view->partition == verdict->partition && text_equal(view->topic, verdict->topic))
        return true;
    if (verdict->evidence.troubled < 2 || view->lag <= LARGEST_RESIDUE)
        return false;
    return status_stands_still(verdict->status) ? view->out_rate < 0.9 * view->in_rate || view->out_rate == 0
                                                : view->lag_seconds >= REAL_BACKLOG_SECONDS;
}

static void recall_status(struct partition_view *view, const struct partition_view *present,
                          const struct past_verdict *alarm)
{
    view->status = plain_status(view);
    /* A backlog that there is no evidence on yet had none then. */
    bool lacks_evidence = present->reason == REASON_WATCHING && view->lag > 0;
    if (present->status == STATUS_INACTIVE || lacks_evidence)
        view->status = present->status;
    view->severity = view->status == STATUS_UNKNOWN ? SEVERITY_UNKNOWN : SEVERITY_OK;
    if (view->status == STATUS_UNKNOWN)
        view->reason =
            lacks_evidence || present->reason == REASON_NO_COMMIT ? present->reason : REASON_NO_HISTORY;
    if (alarm && view->status != STATUS_INACTIVE && shares_the_trouble(view, alarm)) {
        view->status = alarm->status;
        view->severity = alarm->severity;
        view->since_ms = alarm->since_ms;
    }
}

static void recall_owner(struct partition_view *view, const struct group *group, size_t index,
                         const struct lineup *lineup)
{
    const struct cursor *cursor = &group->cursors.items[index];
    if (!lineup && cursor->owned)
        view->owner = cursor->member;
    else if (lineup && lineup->shape == group->shape && lineup->owners[index] != UNKNOWN)
        view->owner = &lineup->roster->members[lineup->owners[index]];
}

static void recall_verdict(struct group_view *view, const struct past_verdict *alarm)
{
    for (const struct partition_view *partition = view->partitions;
         partition < view->partitions + view->partition_count; partition++)
        if (!view->worst || view->worst->lag == UNKNOWN ||
            (partition->lag != UNKNOWN && partition_view_compare(partition, view->worst) < 0))
            view->worst = partition;
    view->status = view->worst ? view->worst->status : STATUS_UNKNOWN;
    view->severity = view->worst ? view->worst->severity : SEVERITY_UNKNOWN;
    view->reason = view->worst ? view->worst->reason : REASON_NO_HISTORY;
    view->evidence.troubled = view->partition_count;
    if (alarm && severity_alarms(view->severity)) {
        const struct partition_view *culprit = group_view_partition(view, alarm->topic, alarm->partition);
        view->worst = culprit ? culprit : view->worst; /* the group may have lost it since */
        view->cause = alarm->cause;
        view->since_ms = alarm->since_ms;
        view->evidence = alarm->evidence;
        view->never_catches_up = status_stands_still(view->status) || view->status == STATUS_GROWING;
    }
}

const struct group_view *verdict_recall(struct group *group, int64_t at_ms, const struct view_style *style)
{
    const struct past_verdict *verdict = verdict_at(group, at_ms);
    const struct past_verdict *alarm = verdict && severity_alarms(verdict->severity) ? verdict : NULL;
    const struct lineup *lineup = lineup_at(group, at_ms);
    struct draft *draft = draft_new(group, lineup ? lineup->roster : group->roster);
    draft->view.state = lineup ? lineup->state : group->state;
    draft->view.read_ms = min64(at_ms, group->view->read_ms);
    for (size_t i = 0; i < group->cursors.count; i++) {
        recall_figures(&draft->partitions[i], &group->cursors.items[i], at_ms);
        recall_status(&draft->partitions[i], &group->view->partitions[i], alarm);
        recall_owner(&draft->partitions[i], group, i, lineup);
    }
    summary_of_figures(&draft->view);
    recall_verdict(&draft->view, alarm);
    if (status_stands_still(draft->view.status) && draft->view.since_ms == group->view->since_ms)
        draft->view.loss_in_seconds =
            group->view->loss_in_seconds + units_seconds(group->view->read_ms - draft->view.read_ms);
    return draft_finish(draft, group, at_ms, style);
}
