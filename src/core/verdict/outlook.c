/* When each partition will have caught up, and when retention will reach what it has not read. */
#include "core/verdict/hearing.h"

#include <math.h>

#define FALLING_BEHIND_SHARE 0.9 /* output below this share of input is no noise */

enum {
    START_MOVES_RECALLED = 8
};

/* A member that takes turns drains its partitions as one. */
static double seconds_to_catch_up(const struct finding *finding)
{
    if (!(finding->drain > 0))
        return NAN;
    const struct owner *owner = finding->owner;
    if (owner && owner->takes_turns)
        return owner->backlog / finding->drain;
    return (double)finding->lag / finding->drain;
}

/* The oldest unread record ages by whatever share of the input is not being read. */
static double seconds_to_loss_by_settings(const struct finding *finding, double out_rate)
{
    int64_t retention_ms = finding->cursor->topic->retention.retention_ms;
    double ageing = out_rate > 0 ? 1 - out_rate / finding->in_rate : 1;
    if (retention_ms == UNKNOWN || !(ageing > 0))
        return NAN;
    return fmax(units_seconds(retention_ms) - finding->age_seconds, 0) / ageing;
}

/* The log start moves a segment at a time: its pace is taken from one move to another. */
static double seconds_to_loss_by_pace(const struct finding *finding, double out_rate)
{
    const struct series *starts = &finding->partition->starts;
    if (starts->count < 3)
        return NAN;
    struct point last = series_last(starts);
    struct point first =
        series_point(starts, starts->count > START_MOVES_RECALLED ? starts->count - START_MOVES_RECALLED : 1);
    double span_seconds = units_seconds(last.time_ms - first.time_ms);
    double pace = (double)(last.offset - first.offset) / span_seconds;
    double since_seconds = units_seconds(max64(finding->at_ms - last.time_ms, 0));
    if (!(pace > out_rate) || since_seconds > 2 * span_seconds)
        return NAN;
    return fmax((double)(finding->commit - last.offset) - pace * since_seconds, 0) / (pace - out_rate);
}

static double seconds_to_loss(const struct finding *finding)
{
    enum status status = finding->view->status;
    double out_rate = status_stands_still(status) ? 0 : finding->out_rate;
    bool falls_behind =
        status == STATUS_GROWING || (finding->suspect && out_rate < FALLING_BEHIND_SHARE * finding->in_rate &&
                                     finding->delay_seconds >= REAL_BACKLOG_SECONDS);
    if (status == STATUS_LOSS)
        return 0;
    if (!status_stands_still(status) && !falls_behind)
        return NAN;
    return fmin(seconds_to_loss_by_settings(finding, out_rate), seconds_to_loss_by_pace(finding, out_rate));
}

void outlook_work_out(struct hearing *hearing)
{
    struct group_view *view = hearing->view;
    findings_each(finding, hearing)
        if (finding->owner && finding->drain > 0)
            finding->owner->backlog += (double)finding->lag;

    findings_each(finding, hearing) {
        enum status status =
            finding->view->status == STATUS_LOSS ? finding->underlying : finding->view->status;
        view->never_catches_up |= status_stands_still(status) || status == STATUS_GROWING;
        if (!finding->measured)
            continue;
        double eta_seconds = seconds_to_catch_up(finding), loss_seconds = seconds_to_loss(finding);
        finding->view->eta_seconds = (float)eta_seconds;
        finding->view->loss_in_seconds = (float)loss_seconds;
        view->eta_seconds = fmax(view->eta_seconds, eta_seconds);
        view->loss_in_seconds = fmin(view->loss_in_seconds, loss_seconds);
    }
    if (view->never_catches_up)
        view->eta_seconds = NAN;
}
