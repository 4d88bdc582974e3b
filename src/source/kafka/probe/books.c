#include "source/kafka/probe/books.h"

#include <pthread.h>
#include <stdio.h>
#include <time.h>

struct books {
    pthread_mutex_t lock;
    pthread_cond_t changed; /* the state */
    char *topic;
    enum probe_state state;
    struct probe_troubles troubles;
    struct layout layout;
    struct ledger *ledger;
};

struct books *books_new(const char *topic, int64_t late_ms)
{
    struct books *books = mem_alloc(sizeof *books);
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(&books->changed, &attributes);
    pthread_condattr_destroy(&attributes);
    pthread_mutex_init(&books->lock, NULL);
    books->topic = mem_strdup(topic);
    books->ledger = ledger_new(late_ms * 1000);
    return books;
}

void books_free(struct books *books)
{
    ledger_free(books->ledger);
    layout_free(&books->layout);
    free(books->topic);
    pthread_cond_destroy(&books->changed);
    pthread_mutex_destroy(&books->lock);
    free(books);
}

int64_t books_now_us(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

/* Returns the time, read under the lock so that the ledger never sees it go back. */
static int64_t enter(struct books *books)
{
    pthread_mutex_lock(&books->lock);
    return books_now_us();
}

static void leave(struct books *books)
{
    pthread_mutex_unlock(&books->lock);
}

enum probe_state books_state(struct books *books)
{
    enter(books);
    enum probe_state state = books->state;
    leave(books);
    return state;
}

static bool move(struct books *books, enum probe_state state)
{
    bool restarts = books->state == PROBE_FAILED && state == PROBE_STARTING;
    if (state <= books->state && !restarts)
        return false;
    books->state = state;
    pthread_cond_broadcast(&books->changed);
    return true;
}

void books_advance(struct books *books, enum probe_state state)
{
    enter(books);
    if (move(books, state) && state == PROBE_SENDING)
        books->troubles.fatal.text[0] = '\0';
    leave(books);
}

void books_fail(struct books *books, const struct error *error)
{
    enter(books);
    if (move(books, PROBE_FAILED))
        books->troubles.fatal = *error;
    leave(books);
}

bool books_rest(struct books *books, int64_t duration_ms, enum probe_state until)
{
    int64_t deadline_us = enter(books) + duration_ms * 1000;
    struct timespec deadline = {deadline_us / 1000000, deadline_us % 1000000 * 1000};
    while (books->state < until && pthread_cond_timedwait(&books->changed, &books->lock, &deadline) == 0)
        continue;
    bool rested = books->state < until;
    leave(books);
    return rested;
}

void books_set_layout(struct books *books, const struct layout *layout)
{
    enter(books);
    /* A topic cannot shrink under a run: that is a broker with old metadata. */
    if (books->state == PROBE_STARTING || layout->partitions.count >= books->layout.partitions.count) {
        books->layout.partitions.count = 0;
        vec_each(placement, &layout->partitions)
            vec_push(&books->layout.partitions, *placement);
        ledger_set_layout(books->ledger, layout);
    }
    leave(books);
}

size_t books_partition_count(struct books *books)
{
    enter(books);
    size_t count = books->layout.partitions.count;
    leave(books);
    return count;
}

bool books_is_led(struct books *books, size_t partition)
{
    enter(books);
    bool led = books->layout.partitions.items[partition].led;
    leave(books);
    return led;
}

int64_t books_send(struct books *books, int32_t partition)
{
    int64_t now_us = enter(books);
    int64_t sequence = books->state == PROBE_SENDING ? ledger_send(books->ledger, partition, now_us) : -1;
    leave(books);
    return sequence;
}

void books_acked(struct books *books, struct receipt receipt, int32_t broker)
{
    receipt.time_us = enter(books);
    ledger_acked(books->ledger, receipt, broker);
    leave(books);
}

void books_failed(struct books *books, struct receipt receipt, const char *reason)
{
    receipt.time_us = enter(books);
    ledger_failed(books->ledger, receipt);
    error_set(&books->troubles.send, "%s", reason);
    leave(books);
}

void books_read(struct books *books, struct receipt receipt)
{
    receipt.time_us = enter(books);
    ledger_read(books->ledger, receipt);
    leave(books);
}

void books_committed(struct books *books, const char *failure, int64_t latency_us)
{
    int64_t now_us = enter(books);
    ledger_committed(books->ledger, !failure, latency_us, now_us);
    if (failure)
        error_set(&books->troubles.commit, "%s", failure);
    leave(books);
}

void books_close(struct books *books)
{
    int64_t now_us = enter(books);
    ledger_close(books->ledger, now_us);
    leave(books);
}

enum probe_state books_report(struct books *books, enum ledger_span span, struct probe_report *report,
                              struct probe_troubles *troubles)
{
    int64_t now_us = enter(books);
    ledger_report(books->ledger, span, now_us, report);
    *troubles = books->troubles;
    enum probe_state state = books->state;
    leave(books);
    (void)snprintf(report->topic, sizeof report->topic, "%s", books->topic);
    (void)snprintf(report->error, sizeof report->error, "%.*s", (int)sizeof report->error - 1,
                   troubles->fatal.text);
    return state;
}
