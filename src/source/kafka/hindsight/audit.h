/* Whether a partition's timestamps can be believed. Producers choose them, and a lookup by time takes them
 * at their word, so they are held against the one thing that we have seen: where the log ended, and when.
 * No I/O. */
#pragma once

#include "source/kafka/hindsight/marks.h"
#include "source/kafka/offsets.h"

/* What is remembered of a partition from one audit to the next. A zeroed one has had none. */
struct credit {
    struct mark witness; /* a live reading of the end */
    int64_t audited_ms;
    int64_t ceiling; /* timestamps say nothing of offsets from this one on */
    bool backdated;  /* records have been seen to arrive with old timestamps, or none */
};

enum audit_step {
    AUDIT_DONE,
    AUDIT_RECENT,  /* which is the first record stamped around the witness, or later? */
    AUDIT_FUTURE,  /* there is one: is any stamped in the future? */
    AUDIT_LATEST,  /* there is none: has the log grown all the same? */
    AUDIT_CONFIRM, /* it has: is there still none? */
};

struct audit {
    enum audit_step step;
    struct mark witness, present;
    int64_t recent; /* the answer to AUDIT_RECENT */
};

/* Already done if the last is fresh. `present` is the newest live reading of the end. */
struct audit audit_begin(const struct credit *credit, struct mark present);
/* What to look up next, and how early: a log that seems silent is given a moment in which to grow. */
int64_t audit_question(const struct audit *audit, int64_t now_ms);
int64_t audit_due_ms(const struct audit *audit);
void audit_answer(struct audit *audit, int64_t offset, struct credit *credit);

static inline bool credit_covers(const struct credit *credit, int64_t offset)
{
    return !credit->backdated && offset < credit->ceiling;
}
