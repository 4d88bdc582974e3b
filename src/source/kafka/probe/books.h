/* What the probe's threads share, behind one lock: the ledger, the layout and the state of the run. Each
 * entry is timed as it is made. Any thread. */
#pragma once

#include "base/error.h"
#include "source/kafka/probe/ledger.h"

enum probe_state {
    PROBE_STARTING,
    PROBE_SENDING,
    PROBE_DRAINING, /* it only reads */
    PROBE_FAILED,
    PROBE_CLOSED,
};

struct books;

struct books *books_new(const char *topic, int64_t late_ms);
void books_free(struct books *books);

int64_t books_now_us(void);

enum probe_state books_state(struct books *books);
/* Nothing follows PROBE_CLOSED, and only a new start follows PROBE_FAILED. The last error stays in the
 * report until sending begins. */
void books_advance(struct books *books, enum probe_state state);
void books_fail(struct books *books, const struct error *error);
/* Sleeps for so long, or until the state is `until` or later. Returns false in that case. */
bool books_rest(struct books *books, int64_t duration_ms, enum probe_state until);

void books_set_layout(struct books *books, const struct layout *layout);
size_t books_partition_count(struct books *books);
bool books_is_led(struct books *books, size_t partition);

/* As in the ledger, but that sending gives -1 in any state other than PROBE_SENDING. */
int64_t books_send(struct books *books, int32_t partition);
void books_acked(struct books *books, struct receipt receipt, int32_t broker);
void books_failed(struct books *books, struct receipt receipt, const char *reason);
void books_read(struct books *books, struct receipt receipt);
void books_committed(struct books *books, const char *failure, int64_t latency_us);
void books_close(struct books *books);

struct probe_troubles {
    struct error fatal, send, commit; /* the last of each, or "" */
};

enum probe_state books_report(struct books *books, enum ledger_span span, struct probe_report *report,
                              struct probe_troubles *troubles);
