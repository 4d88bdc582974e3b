#include "source/kafka/hindsight/subject.h"

#include "base/shared.h"

/* An expired record lives on until its segment is closed, a week by default, and all of that has expired. */
#define RETENTION_SLACK_MS (8 * DAY_MS)
/* A silence shorter than this, or a record younger, adds nothing to the rungs. */
#define NOTABLE_MS (30 * SECOND_MS)

enum {
    MOST_FAILURES = 2,
    MOST_ROUNDS = 400,
    LOOKUPS_FOR_AGES = 12,
};

struct subject subject_make(struct logbook *topic, const struct topic_view *topic_view,
                            const struct partition_view *log, int64_t read_ms)
{
    while (topic->pages.count <= (size_t)log->partition)
        vec_push(&topic->pages, (struct logbook_page){0});
    const struct mark present = {.time_ms = read_ms, .offset = log->end};
    const bool expires = topic_view && topic_view->retention_ms >= 0 && topic_view->retention_ms < read_ms;
    return (struct subject){
        .topic = topic,
        .partition = log->partition,
        .leader = log->leader,
        .start = log->start,
        .oldest_ms = max64(expires ? read_ms - topic_view->retention_ms - RETENTION_SLACK_MS : 1, 1),
        .curve = curve_make(present),
        .audit = audit_begin(&topic->pages.items[log->partition].credit, present),
    };
}

void subject_free(struct subject *subject)
{
    vec_free(&subject->ages);
    shared_release(subject->times);
    curve_free(&subject->curve);
}

void subject_seek_age(struct subject *subject, struct sought_age age)
{
    const struct sought_age *last =
        subject->ages.count ? &subject->ages.items[subject->ages.count - 1] : NULL;
    if (!last || last->offset != age.offset)
        vec_push(&subject->ages, age);
}

static struct credit *credit_of(const struct subject *subject)
{
    return &subject->topic->pages.items[subject->partition].credit;
}

/* One round's lookups of one subject. */
struct round {
    struct subject *subject;
    struct questions *questions;
    size_t first, most;
};

static size_t round_size(const struct round *round)
{
    return round->questions->count - round->first;
}

static void ask(struct round *round, int64_t at)
{
    for (size_t i = round->first; i < round->questions->count; i++)
        if (round->questions->items[i].at == at)
            return;
    struct subject *subject = round->subject;
    vec_push(round->questions, (struct lookup){.topic = subject->topic->name,
                                               .partition = subject->partition,
                                               .leader = subject->leader,
                                               .at = at,
                                               .tag = subject});
}

static struct dating date(const struct subject *subject, const struct sought_age *age)
{
    /* The audit has asked where the log ended a minute ago. */
    const int64_t recent = subject->audit.recent;
    if (subject->only_old && recent > 0 && age->offset >= recent)
        return (struct dating){0};
    return curve_date(&subject->curve, age->offset, age->guess_ms, subject->oldest_ms);
}

static void ask_for_ages(struct round *round)
{
    vec_each(age, &round->subject->ages) {
        if (round_size(round) == round->most)
            break;
        const int64_t ask_ms = date(round->subject, age).ask_ms;
        if (ask_ms)
            ask(round, ask_ms);
    }
}

/* The rounds start small, since on a quiet partition the first answers imply all the rest. */
static void ask_for_ends(struct round *round)
{
    struct subject *subject = round->subject;
    const size_t most = (size_t)min64((int64_t)round->most, subject->rounds);
    for (size_t i = subject->times_done; i < subject->times->count && round_size(round) < most; i++) {
        const int64_t time_ms = subject->times->items[i];
        if (curve_end_at(&subject->curve, time_ms) == UNKNOWN)
            ask(round, time_ms);
        else if (i == subject->times_done)
            subject->times_done++;
    }
}

/* A lookup before the oldest record with a credible stamp finds that record, wherever the log ended then.
 * Returns that offset, or UNKNOWN if it must be asked for. */
static int64_t find_floor(const struct subject *subject)
{
    const struct mark *first = subject->curve.marks.items;
    const bool moved = first->offset < subject->curve.present.offset;
    if (moved && subject->start != UNKNOWN)
        return subject->start;
    return curve_end_at(&subject->curve, subject->oldest_ms);
}

static void ask_for_bend(struct round *round)
{
    const int64_t bend_ms = marks_find_bend(&round->subject->curve.marks);
    round->subject->bends--;
    if (bend_ms)
        ask(round, bend_ms);
}

int64_t subject_ask(struct subject *subject, int64_t now_ms, size_t most, struct questions *questions)
{
    subject->failures += subject->failed_round;
    subject->failed_round = false;
    if (subject->failures >= MOST_FAILURES || subject->rounds++ > MOST_ROUNDS)
        return 0;
    struct round round = {subject, questions, questions->count, most};
    const bool auditing = subject->audit.step != AUDIT_DONE;
    const int64_t due_ms = audit_due_ms(&subject->audit);
    /* The audit's question goes alone, so that its answer is known for what it is. */
    if (auditing && due_ms <= now_ms) {
        ask(&round, audit_question(&subject->audit, now_ms));
        return 0;
    }
    if (!auditing && !credit_covers(credit_of(subject), 0))
        return 0;

    ask_for_ages(&round);
    if (subject->times)
        ask_for_ends(&round);
    if (subject->times && round_size(&round) == 0 && find_floor(subject) == UNKNOWN)
        ask(&round, subject->oldest_ms);
    if (round_size(&round) == 0 && subject->bends > 0)
        ask_for_bend(&round);
    return auditing ? due_ms : 0;
}

void subject_answer(const struct lookup *answer)
{
    struct subject *subject = answer->tag;
    if (answer->reason != REASON_NONE) {
        subject->failed_round = true;
        return;
    }
    /* While the audit waits to ask for the latest offset, other questions are answered. */
    const enum audit_step step = subject->audit.step;
    if (step != AUDIT_DONE && (step != AUDIT_LATEST || answer->at == OFFSET_LATEST))
        audit_answer(&subject->audit, answer->offset, credit_of(subject));
    if (answer->at > 0)
        curve_add(&subject->curve, answer->at, answer->offset, answer->stamp_ms);
}

int64_t subject_lookups_left(const struct subject *subject)
{
    const size_t ends = subject->times ? subject->times->count - subject->times_done : 0;
    return (int64_t)ends + subject->bends + (subject->ages.count ? LOOKUPS_FOR_AGES : 0);
}

void subject_hurry(struct subject *subject)
{
    subject->bends = 0;
    if (subject->times)
        subject->times_done = subject->times->count;
}

static void report_ages(const struct subject *subject, struct findings *ends, struct ages *ages)
{
    const char *topic = subject->topic->name;
    vec_each(age, &subject->ages) {
        const struct dating dating = date(subject, age);
        if (!dating.stamp_ms || !credit_covers(credit_of(subject), age->offset))
            continue;
        vec_push(ages, (struct sample_offset){topic, subject->partition, REASON_NONE, age->offset,
                                              dating.stamp_ms});

        /* They fix the moment at which the end passed the commit, and so the start of a stall. */
        const bool pinned = subject->pin_from_ms && dating.stamp_ms >= subject->pin_from_ms &&
                            subject->curve.present.time_ms - dating.stamp_ms >= NOTABLE_MS;
        if (pinned)
            findings_add(ends, topic, subject->partition, dating.before);
        if (pinned && dating.after.time_ms - dating.stamp_ms < NOTABLE_MS)
            findings_add(ends, topic, subject->partition, dating.after);
    }
}

static bool is_credible_end(const struct subject *subject, const struct mark *mark, int64_t floor)
{
    const bool above_floor = floor == 0 || mark->offset > floor || (mark->stamped && floor != UNKNOWN);
    return above_floor && mark->time_ms > subject->oldest_ms &&
           credit_covers(credit_of(subject), mark->offset);
}

static void report_ends(const struct subject *subject, struct findings *ends)
{
    const int64_t floor = find_floor(subject);
    const struct marks *marks = &subject->curve.marks;
    int64_t from_ms = subject->curve.present.time_ms, told_ms = 0;
    vec_each(time_ms, subject->times)
        from_ms = min64(from_ms, *time_ms);
    for (size_t i = marks_before(marks, from_ms); floor != UNKNOWN && i + 1 < marks->count; i++) {
        const struct mark *mark = &marks->items[i];
        if (is_credible_end(subject, mark, floor) &&
            (!mark->stamped || mark->time_ms - told_ms > NOTABLE_MS)) {
            findings_add(ends, subject->topic->name, subject->partition, *mark);
            told_ms = mark->time_ms;
        }
    }
}

void subject_report(const struct subject *subject, struct findings *ends, struct ages *ages)
{
    if (subject->audit.step != AUDIT_DONE)
        return;
    const size_t before = ends->count;
    report_ages(subject, ends, ages);
    if (subject->times)
        report_ends(subject, ends);

    /* Under a ceiling, no line may be drawn from the last credible end to the present. */
    const struct mark present = subject->curve.present;
    if (ends->count > before && !credit_covers(credit_of(subject), present.offset))
        findings_add(
            ends, subject->topic->name, subject->partition,
            (struct mark){.time_ms = present.time_ms - 1, .offset = present.offset, .after_gap = true});
}
