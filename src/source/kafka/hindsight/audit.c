#include "source/kafka/hindsight/audit.h"

#define FRESH_MS MINUTE_MS
/* Beyond this, retention may have deleted what followed the witness. */
#define OLDEST_WITNESS_MS (10 * MINUTE_MS)
#define SHORTEST_WATCH_MS INT64_C(400)

struct audit audit_begin(const struct credit *credit, struct mark present)
{
    const bool fresh = credit->backdated || present.time_ms - credit->audited_ms < FRESH_MS;
    const bool witnessed = present.time_ms - credit->witness.time_ms < OLDEST_WITNESS_MS &&
                           credit->witness.offset <= present.offset;
    return (struct audit){.step = fresh ? AUDIT_DONE : AUDIT_RECENT,
                          .witness = witnessed ? credit->witness : present,
                          .present = present};
}

int64_t audit_question(const struct audit *audit, int64_t now_ms)
{
    if (audit->step == AUDIT_LATEST)
        return OFFSET_LATEST;
    return audit->step == AUDIT_FUTURE ? now_ms + SKEW_MS : audit->witness.time_ms - SKEW_MS;
}

int64_t audit_due_ms(const struct audit *audit)
{
    return audit->step == AUDIT_LATEST ? audit->witness.time_ms + SHORTEST_WATCH_MS : 0;
}

static void conclude(struct audit *audit, struct credit *credit, int64_t ceiling)
{
    audit->step = AUDIT_DONE;
    credit->witness = audit->present;
    credit->audited_ms = audit->present.time_ms;
    credit->ceiling = ceiling;
}

/* The record at the witnessed end arrived after the witness, so its stamp cannot be much older. */
static void judge_recent(struct audit *audit, int64_t offset, struct credit *credit)
{
    audit->recent = offset;
    if (offset == UNKNOWN && audit->step == AUDIT_RECENT) {
        audit->step = AUDIT_LATEST;
    } else if (offset == UNKNOWN || offset > audit->witness.offset) {
        credit->backdated = true;
        conclude(audit, credit, 0);
    } else {
        audit->step = AUDIT_FUTURE;
    }
}

/* A record from the future captures every lookup that gets as far as it. If it is a stray, those before it
 * are sound; if the stamps lead up to it, a clock is fast, and none is. */
static int64_t ceiling_under(const struct audit *audit, int64_t future_offset)
{
    if (future_offset == UNKNOWN)
        return INT64_MAX;
    return future_offset == audit->recent ? future_offset : 0;
}

void audit_answer(struct audit *audit, int64_t offset, struct credit *credit)
{
    if (audit->step == AUDIT_FUTURE)
        conclude(audit, credit, ceiling_under(audit, offset));
    else if (audit->step != AUDIT_LATEST)
        judge_recent(audit, offset, credit);
    else if (offset > audit->witness.offset)
        audit->step = AUDIT_CONFIRM;
    else
        conclude(audit, credit, INT64_MAX);
}
