/* The probe's accounts: every record from its sending until its fate is known, charged to the broker that
 * led its partition when it was sent. No I/O, no clock and no lock: times are monotonic microseconds. */
#pragma once

#include "core/probe.h"
#include "source/kafka/probe/layout.h"

enum {
    /* A broker that keeps a record waiting for this long, or usually does, is sick. */
    LEDGER_SICK_US = 2000000,
    /* A record that is still missing this long after it became late is lost. */
    LEDGER_PATIENCE_US = 120000000,
};

enum ledger_span {
    SPAN_LAST_MINUTE,
    SPAN_WHOLE_RUN
};

struct ledger;

struct receipt {
    int32_t partition;
    int64_t sequence;
    int64_t offset;
    int64_t time_us;
};

struct ledger *ledger_new(int64_t late_us);
void ledger_free(struct ledger *ledger);

void ledger_set_layout(struct ledger *ledger, const struct layout *layout);

/* Enters a record for a partition of the layout, and returns its number there. One of the next two must
 * follow, though the record may be read back first. */
int64_t ledger_send(struct ledger *ledger, int32_t partition, int64_t now_us);
/* `broker` gave the acknowledgement, or is UNKNOWN. */
void ledger_acked(struct ledger *ledger, struct receipt receipt, int32_t broker);
void ledger_failed(struct ledger *ledger, struct receipt receipt);
/* Numbers that were never sent are ignored. */
void ledger_read(struct ledger *ledger, struct receipt receipt);

/* `latency_us` is UNKNOWN for a commit that was not timed. */
void ledger_committed(struct ledger *ledger, bool succeeded, int64_t latency_us, int64_t now_us);

/* The run is over: what is still pending counts against availability, though it is not known to be lost. */
void ledger_close(struct ledger *ledger, int64_t now_us);
/* Judges what is overdue, and fills in all but the topic and the error. */
void ledger_report(struct ledger *ledger, enum ledger_span span, int64_t now_us, struct probe_report *report);
