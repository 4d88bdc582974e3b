/* The status of each partition. Each predicate is one sentence of docs/verdicts.md. */
#include "core/verdict/hearing.h"

#include <math.h>

#define STALL_WITHOUT_RHYTHM_MS (45 * SECOND_MS)
#define LONGEST_COMMIT_INTERVAL_SECONDS 70.0      /* Kafka Connect's is a minute */
#define LONGEST_CHECKPOINT_INTERVAL_SECONDS 660.0 /* Flink's and Spark's run to ten */
#define FIRST_COMMIT_DUE_MS (2 * MINUTE_MS)
#define LONG_REBALANCE_MS MINUTE_MS
#define MATERIAL_JUMP_SECONDS 30.0
#define STABLE_OFFSET_LIFE_MS (45 * SECOND_MS)
#define SHORTEST_LIFE_MS (75 * SECOND_MS)

static void rule(struct finding *finding, enum status status, enum severity severity, int64_t since_ms)
{
    finding->view->status = status;
    finding->view->severity = severity;
    finding->view->since_ms = since_ms;
    finding->view->reason = REASON_NONE;
    finding->suspect |= severity_alarms(severity);
}

static void remark(struct finding *finding, enum status status, enum reason reason)
{
    rule(finding, status, status == STATUS_UNKNOWN ? SEVERITY_UNKNOWN : SEVERITY_OK, 0);
    finding->view->reason = reason;
}

/* Where the members cannot be read, or are being dealt their partitions, the group's state decides. */
static bool has_owner(const struct hearing *hearing, const struct finding *finding)
{
    const struct group *group = hearing->group;
    if (finding->cursor->owned)
        return true;
    if (group_state_rebalancing(group->state))
        return finding->cursor->member || !group->lineups.count;
    return !group->roster && group->state == GROUP_STABLE;
}

static bool is_material(const struct finding *finding, int64_t offsets)
{
    return offsets > LARGEST_RESIDUE && !((double)offsets <= MATERIAL_JUMP_SECONDS * finding->in_rate);
}

static bool is_leftover(const struct hearing *hearing, const struct finding *finding)
{
    int64_t after_ms = hearing->policy->inactive_after_ms;
    double age_seconds = finding->age_seconds;
    bool is_all_deleted = partition_start(finding->partition) >= finding->commit + finding->lag;
    if (is_all_deleted)
        age_seconds = fmax(age_seconds, units_seconds(finding->cursor->topic->retention.retention_ms));
    return finding->lag && !has_owner(hearing, finding) && age_seconds >= units_seconds(after_ms) &&
           finding->at_ms - finding->cursor->active_ms >= after_ms;
}

/* A start that moved after the reading may have followed a newer commit, as Kafka Streams' purges do. */
static bool retention_has_passed_the_commit(const struct finding *finding)
{
    const struct series *starts = &finding->partition->starts;
    size_t known = series_count_until(starts, finding->at_ms);
    int64_t start = starts->count ? series_point(starts, known ? known - 1 : 0).offset : UNKNOWN;
    bool only_markers = finding->resting && start >= finding->commit + finding->lag;
    return finding->lag && start > finding->commit && !only_markers;
}

static bool stays_beyond_the_end(const struct finding *finding)
{
    const struct cursor *cursor = finding->cursor;
    bool stands = finding->at_ms > finding->moved_ms;
    return cursor->ahead_readings &&
           (stands || (cursor->ahead_readings > 1 && is_material(finding, cursor->committed - cursor->end)));
}

/* Until its rhythm is known, a group may only be between two rare commits. */
static bool may_commit_rarely(const struct hearing *hearing, const struct finding *finding)
{
    bool has_had_members = finding->cursor->member || has_owner(hearing, finding);
    return hearing->rhythm_ms == UNKNOWN && finding->in_rate > 0 &&
           finding->age_seconds <
               (has_had_members ? LONGEST_COMMIT_INTERVAL_SECONDS : LONGEST_CHECKPOINT_INTERVAL_SECONDS);
}

static int64_t patience_ms(const struct hearing *hearing, const struct finding *finding)
{
    const struct group *group = hearing->group;
    int64_t allowed_ms = hearing_patience_ms(hearing);
    if (hearing->rhythm_ms == UNKNOWN)
        allowed_ms = max64(allowed_ms, STALL_WITHOUT_RHYTHM_MS);
    else if (finding->seen_moving && finding->cursor->waited_ms < finding->at_ms - 2 * hearing->window_ms)
        allowed_ms = max64(allowed_ms, 2 * measure_rhythm_ms(finding->cursor));
    int64_t rebalanced_ms = group->rebalancing_ms ? finding->at_ms : group->settled_ms;
    allowed_ms += min64(max64(rebalanced_ms - finding->stood_ms, 0), LONG_REBALANCE_MS);
    return max64(allowed_ms, group->override.grace_ms);
}

static bool waits_for_a_rebalance(const struct hearing *hearing, const struct finding *finding)
{
    const struct group *group = hearing->group;
    return group->rebalancing_ms && group->rebalancing_ms - finding->stood_ms < hearing_patience_ms(hearing);
}

static bool stands_unusually_long(const struct hearing *hearing, const struct finding *finding)
{
    return finding->lag && !finding->resting &&
           (finding->cursor->stalled || finding->still_ms >= hearing_patience_ms(hearing) / 2);
}

/* Once stalled, it is so until the commit moves. */
static bool stands_too_long(const struct hearing *hearing, const struct finding *finding)
{
    return finding->cursor->stalled ||
           (finding->still_ms >= patience_ms(hearing, finding) && !waits_for_a_rebalance(hearing, finding) &&
            !may_commit_rarely(hearing, finding));
}

static bool waits_at_the_stable_offset(const struct finding *finding)
{
    const struct partition *partition = finding->partition;
    int64_t short_by = partition->stable - finding->commit;
    return partition->in_transaction &&
           partition->stable_ms > max64(finding->moved_ms, finding->at_ms - STABLE_OFFSET_LIFE_MS) &&
           partition->stable < finding->commit + finding->lag && short_by >= 0 &&
           short_by <= LARGEST_RESIDUE && finding->lag > short_by + LARGEST_RESIDUE * (short_by > 1);
}

/* Members that commit their other partitions should get round to this one. */
static bool never_commits_what_arrives(const struct hearing *hearing, const struct finding *finding)
{
    const struct cursor *cursor = finding->cursor;
    int64_t due_ms =
        max64(max64(FIRST_COMMIT_DUE_MS, hearing_patience_ms(hearing)), hearing->group->override.grace_ms);
    int64_t then_ms = cursor->read_ms - due_ms;
    const struct series *ends = &finding->partition->ends;
    return cursor->owned && hearing->rhythm_ms != UNKNOWN && cursor->owned_ms <= then_ms &&
           series_unbroken_since(ends, then_ms, cursor->read_ms) == then_ms &&
           series_offset_at(ends, then_ms) - series_offset_at(ends, cursor->owned_ms) > 0;
}

static void rule_without_commit(const struct hearing *hearing, struct finding *finding)
{
    const struct partition_view *view = finding->view;
    if (!finding->cursor->read_ms || finding->cursor->committed != UNKNOWN) {
        remark(finding, STATUS_UNKNOWN, REASON_WATCHING);
    } else if (view->end != UNKNOWN && view->end == max64(view->start, 0)) {
        remark(finding, STATUS_IDLE, REASON_NO_COMMIT);
    } else if (never_commits_what_arrives(hearing, finding)) {
        finding->stood_ms = finding->cursor->owned_ms;
        rule(finding, STATUS_STALLED, SEVERITY_ERROR, finding->stood_ms);
        finding->view->reason = REASON_NO_COMMIT;
    } else {
        remark(finding, STATUS_UNKNOWN, REASON_NO_COMMIT);
    }
}

/* Its backlog came at some time in a long stretch of which no end is known. */
static bool may_have_stood_too_long(const struct hearing *hearing, const struct finding *finding)
{
    return finding->doubt_ms > hearing->window_ms &&
           finding->still_ms + finding->doubt_ms >= patience_ms(hearing, finding);
}

static void rule_at_rest(const struct hearing *hearing, struct finding *finding)
{
    bool is_quiet = !(finding->in_rate > 0);
    bool has_rested = finding->still_ms >= SHORTEST_STALL_MS ||
                      (is_quiet && finding->age_seconds >= units_seconds(SHORTEST_STALL_MS));
    if (finding->resting && has_rested) {
        remark(finding, STATUS_IDLE, REASON_MARKER);
        finding->view->lag_seconds = 0;
        finding->view->precision = PRECISION_ESTIMATED;
    } else if (finding->lag ? finding->stood_all_along || may_have_stood_too_long(hearing, finding)
                            : finding->cursor->ahead_readings && !finding->seen_moving) {
        remark(finding, STATUS_UNKNOWN, REASON_WATCHING);
    } else if (hearing->rhythm_ms == UNKNOWN && finding->suspect &&
               finding->still_ms >= STALL_WITHOUT_RHYTHM_MS) {
        remark(finding, STATUS_UNKNOWN, REASON_WATCHING);
    } else {
        remark(finding, !finding->lag && is_quiet ? STATUS_IDLE : STATUS_OK, REASON_NONE);
    }
}

/* The first pass: whether the commit moves at all. */
static void rule_on_standstill(const struct hearing *hearing, struct finding *finding)
{
    struct cursor *cursor = finding->cursor;
    if (is_leftover(hearing, finding)) {
        remark(finding, STATUS_INACTIVE, REASON_NONE);
        return;
    }
    bool blocked = waits_at_the_stable_offset(finding);
    finding->suspect = stands_unusually_long(hearing, finding);
    finding->in_turn = finding->suspect && !blocked && turns_waits_its_turn(hearing, finding);
    if (finding->in_turn) {
        finding->suspect = false;
        cursor->waited_ms = finding->at_ms;
        remark(finding, STATUS_CATCHUP, REASON_IN_TURN);
    } else if (finding->suspect && stands_too_long(hearing, finding)) {
        enum status status = has_owner(hearing, finding) ? STATUS_STALLED : STATUS_STOPPED;
        bool is_read = status == STATUS_STALLED || !cursor->member;
        rule(finding, blocked && is_read ? STATUS_BLOCKED : status, SEVERITY_ERROR, finding->stood_ms);
    } else if (stays_beyond_the_end(finding)) {
        finding->distance = cursor->committed - cursor->end;
        rule(finding, STATUS_AHEAD, SEVERITY_WARN, finding->moved_ms);
    } else {
        rule_at_rest(hearing, finding);
    }
    cursor->stalled = status_stands_still(finding->view->status);
    if (finding->owner && cursor->waited_ms > finding->at_ms - 2 * hearing->window_ms)
        finding->owner->takes_turns = true;
}

static bool delay_is_material(const struct hearing *hearing, double delay_seconds, bool was_growing)
{
    const struct override *override = &hearing->group->override;
    int64_t floor_ms = override->objective_ms ? override->objective_ms : hearing->policy->delay_floor_ms;
    return delay_seconds >= units_seconds(floor_ms) / (was_growing ? 2 : 1);
}

static bool has_real_backlog(const struct hearing *hearing, const struct finding *finding)
{
    double least_seconds = fmin(REAL_BACKLOG_SECONDS, units_seconds(hearing->policy->delay_floor_ms));
    return finding->in_turn ||
           (finding->lag > LARGEST_RESIDUE &&
            (finding->delay_seconds >= least_seconds ||
             (double)finding->lag > 2 * least_seconds * finding->in_rate +
                                        units_seconds(hearing_patience_ms(hearing)) * finding->out_rate));
}

static void rule_on_course(const struct hearing *hearing, struct lane lane)
{
    int64_t since_ms = 0;
    double delay_seconds = 0, drain = 0;
    bool has_backlog = false;
    for (size_t i = 0; i < lane.count; i++) {
        since_ms = max64(since_ms, lane.findings[i]->cursor->growing_since_ms);
        delay_seconds = fmax(delay_seconds, lane.findings[i]->delay_seconds);
        has_backlog |= has_real_backlog(hearing, lane.findings[i]);
    }
    enum course course = has_backlog ? growth_course(hearing, lane, &drain) : COURSE_LEVEL;
    bool grows = course == COURSE_RISING && delay_is_material(hearing, delay_seconds, since_ms);
    if (grows && !since_ms)
        since_ms = growth_began_ms(hearing, lane);
    grows = grows && lane.findings[0]->at_ms - since_ms >= hearing->group->override.grace_ms;

    for (size_t i = 0; i < lane.count; i++) {
        struct finding *finding = lane.findings[i];
        finding->cursor->growing_since_ms = grows ? since_ms : 0;
        if (!has_real_backlog(hearing, finding))
            continue;
        finding->suspect |= course == COURSE_RISING;
        finding->drain = course == COURSE_DRAINING ? drain : 0;
        if (grows)
            rule(finding, STATUS_GROWING, SEVERITY_WARN, since_ms);
        else if (course == COURSE_DRAINING)
            remark(finding, STATUS_CATCHUP, finding->in_turn ? REASON_IN_TURN : REASON_NONE);
    }
}

static bool flows(const struct finding *finding)
{
    enum status status = finding->view->status;
    return finding->measured && (status == STATUS_OK || status == STATUS_CATCHUP || status == STATUS_IDLE);
}

/* The second pass: whether what moves keeps up. */
static void rule_on_lanes(const struct hearing *hearing)
{
    findings_each(finding, hearing) {
        if (!flows(finding))
            finding->cursor->growing_since_ms = 0;
        else if (!finding->owner || !finding->owner->takes_turns)
            rule_on_course(hearing, (struct lane){&finding, 1});
    }
    for (struct owner *owner = hearing->owners; owner < hearing->owners + hearing->view->member_count;
         owner++) {
        if (!owner->takes_turns)
            continue;
        VEC(struct finding *) flowing = {0};
        for (size_t i = 0; i < owner->count; i++)
            if (flows(owner->findings[i]))
                vec_push(&flowing, owner->findings[i]);
        if (flowing.count)
            rule_on_course(hearing, (struct lane){flowing.items, flowing.count});
        vec_free(&flowing);
    }
}

/* The third pass: what outranks the first two. */
static void rule_on_jumps_and_loss(const struct hearing *hearing, struct finding *finding)
{
    struct partition_view *view = finding->view;
    int64_t when_ms = 0, objective_ms = hearing->group->override.objective_ms;
    if (view->status == STATUS_INACTIVE)
        return;
    if (view->severity != SEVERITY_ERROR && measure_rewind(finding, &when_ms) != UNKNOWN &&
        is_material(finding, finding->distance))
        rule(finding, STATUS_REWOUND, SEVERITY_WARN, when_ms);
    if (objective_ms && flows(finding) && view->lag_seconds > units_seconds(objective_ms))
        rule(finding, view->status, SEVERITY_WARN,
             finding->at_ms - llround(view->lag_seconds * 1000.0) + objective_ms);
    if (retention_has_passed_the_commit(finding)) {
        finding->underlying = view->status;
        rule(finding, STATUS_LOSS, SEVERITY_ERROR, view->since_ms ? view->since_ms : finding->stood_ms);
    }
}

/* What could not be read is unknown, but an alarm is held for as long as its reading lives. */
static void rule_on_freshness(const struct hearing *hearing, struct finding *finding)
{
    /* The clock may have gone back. */
    finding->view->since_ms = min64(finding->view->since_ms, hearing->now_ms);
    struct group *group = hearing->group;
    const struct cursor *cursor = finding->cursor;
    int64_t expiry_ms = (cursor->read_ms ? cursor->read_ms : group->first_ms) +
                        max64(SHORTEST_LIFE_MS, 3 * hearing->cadence_ms);
    bool is_stale = group->first_ms && hearing->now_ms >= expiry_ms;
    enum reason failure = group->failure ? group->failure : cursor->failure;
    if (!is_stale && group->first_ms)
        group->due_ms = min64(group->due_ms, expiry_ms);
    if (is_stale || group->gone_ms || (failure && !severity_alarms(finding->view->severity))) {
        remark(finding, STATUS_UNKNOWN, failure ? failure : REASON_STALE);
        finding->suspect = false;
    } else if (group->rebalancing_ms && finding->measured && finding->view->status >= STATUS_UNKNOWN &&
               finding->view->status != STATUS_INACTIVE) {
        bool is_long =
            hearing->now_ms - group->rebalancing_ms >= max64(LONG_REBALANCE_MS, group->override.grace_ms);
        rule(finding, STATUS_REBALANCING, is_long ? SEVERITY_WARN : SEVERITY_OK, group->rebalancing_ms);
    }
    if (cursor->doubted || (finding->view->status == STATUS_UNKNOWN && (is_stale || failure))) {
        finding->view->in_rate = finding->view->out_rate = NAN;
        finding->drain = 0;
    }
    if (cursor->failure || cursor->doubted || group->gone_ms) {
        finding->view->lag_seconds = NAN;
        finding->view->precision = PRECISION_NONE;
    }
}

void rules_apply(struct hearing *hearing)
{
    findings_each(finding, hearing)
        (finding->measured ? rule_on_standstill : rule_without_commit)(hearing, finding);
    rule_on_lanes(hearing);
    findings_each(finding, hearing) {
        if (finding->measured)
            rule_on_jumps_and_loss(hearing, finding);
        rule_on_freshness(hearing, finding);
    }
}
