#include "serve/notify/target_queue.h"

#include "base/shared.h"
#include "base/units.h"

#include <string.h>

#define FIRST_RETRY_MS SECOND_MS
#define LONGEST_RETRY_MS MINUTE_MS
#define LONGEST_DEFERRAL_MS (10 * MINUTE_MS)
#define PACE_MS 250 /* Teams takes four requests a second */
#define GIVE_UP_MS (6 * HOUR_MS)

enum {
    MAX_MESSAGES = 10000,
    MAX_QUEUE_BYTES = 32 * 1024 * 1024,
    MAX_DIGEST_ALERTS = 10000,
    MAX_WEBHOOK_DIGEST_BYTES = 26000, /* Teams takes 28 KB */
    FINAL_REFUSALS = 3,
    /* Each new alert delays a digest by --notify-gather, up to this many times that duration in all. */
    LONGEST_GATHER_FACTOR = 6
};

struct queued_message {
    struct queued_message *next;
    char *body, *headline;
    struct alert_batch alerts; /* that it was composed from, for the store */
    size_t bytes;
    int64_t made_ms;
    unsigned refusals;
    /* Of an email that has reached the other recipients. It waits by itself, and holds up no other message.
     */
    struct strings deferred;
    int64_t deferred_until_ms;
};

struct target_queue {
    const struct target_queue_host *host;
    const struct notify_target *target;
    struct open_alerts open_alerts;
    int64_t clock_offset_ms; /* of the last snapshot's time from the notifier's clock, which never jumps */
    bool has_observed;

    struct alert_batch gathered;
    int64_t digest_due_ms, digest_latest_ms;

    struct queued_message *first, *last;
    size_t count, bytes;
    const struct delivery *delivery; /* of `first`; or NULL */
    int64_t retry_at_ms, backoff_ms;
    bool is_flushing;
};

/* `previous` is the message before it, or NULL for the first. */
static struct queued_message *unlink_message(struct target_queue *queue, struct queued_message *previous)
{
    struct queued_message **link = previous ? &previous->next : &queue->first, *message = *link;
    *link = message->next;
    if (queue->last == message)
        queue->last = previous;
    return message;
}

static void remove_message(struct target_queue *queue, struct queued_message *previous)
{
    struct queued_message *message = unlink_message(queue, previous);
    queue->count--;
    queue->bytes -= message->bytes;
    queue->open_alerts.has_changed = true;
    alert_batch_free(&message->alerts);
    queue->host->health->notifications_pending--;
    strings_free(&message->deferred);
    free(message->body);
    free(message->headline);
    free(message);
}

static void drop_oldest(struct target_queue *queue, const char *reason)
{
    struct queued_message *previous = queue->delivery ? queue->first : NULL;
    log_add(queue->host->log, LEVEL_ERROR, "%s: dropped, since %s: %s", queue->target->label, reason,
            (previous ? previous->next : queue->first)->headline);
    queue->host->health->notifications_dropped++;
    remove_message(queue, previous);
}

/* A message keeps its groups' views alive, which may be far larger than its body. */
static size_t bytes_of(const struct buffer *body, const struct alert_batch *batch)
{
    size_t held = 0;
    vec_each(alert, batch)
        held += (*alert)->group ? (*alert)->group->partition_count * sizeof(struct partition_view) : 0;
    return held > body->length ? held : body->length;
}

static void enqueue(struct target_queue *queue, const struct alert_batch *batch, int64_t now_ms)
{
    struct buffer body = {0}, headline = {0};
    target_compose(&body, queue->target, batch);
    if (!queue->target->from && batch->count > 1 && body.length > MAX_WEBHOOK_DIGEST_BYTES) {
        const size_t half = batch->count / 2;
        buffer_free(&body);
        enqueue(queue, &(struct alert_batch){.items = batch->items, .count = half}, now_ms);
        enqueue(queue, &(struct alert_batch){.items = batch->items + half, .count = batch->count - half},
                now_ms);
        return;
    }
    alert_batch_put_headline(&headline, batch);
    size_t bytes = bytes_of(&body, batch);
    while (queue->count > 1 && (queue->count >= MAX_MESSAGES || queue->bytes + bytes > MAX_QUEUE_BYTES))
        drop_oldest(queue, "the queue is full");

    queue->count++;
    queue->bytes += bytes;
    queue->host->health->notifications_pending++;
    struct queued_message *message = mem_alloc(sizeof *message);
    *message = (struct queued_message){
        .body = buffer_take(&body), .headline = buffer_take(&headline), .bytes = bytes, .made_ms = now_ms};
    vec_each(alert, batch)
        vec_push(&message->alerts, shared_retain(*alert));
    *(queue->last ? &queue->last->next : &queue->first) = message;
    queue->last = message;
}

void target_queue_observe(struct target_queue *queue, const struct snapshot *snapshot, int64_t now_ms)
{
    /* Detects a step of the system clock. The delay of a snapshot is far too small to look like one. */
    int64_t step_ms = snapshot->time_ms - now_ms - queue->clock_offset_ms;
    if (queue->has_observed && llabs(step_ms) > CLOCK_TOLERANCE_MS / 2)
        open_alerts_shift(&queue->open_alerts, step_ms);
    queue->clock_offset_ms += step_ms;
    queue->has_observed = true;

    size_t before = queue->gathered.count;
    open_alerts_observe(&queue->open_alerts, snapshot, &queue->target->filter, &queue->gathered);
    if (queue->gathered.count == before)
        return;
    if (!before)
        queue->digest_latest_ms = now_ms + LONGEST_GATHER_FACTOR * queue->target->gather_ms;
    queue->digest_due_ms = min64(now_ms + queue->target->gather_ms, queue->digest_latest_ms);
}

static bool has_message_for_all(const struct target_queue *queue)
{
    const struct queued_message *message = queue->first;
    while (message && message->deferred.count)
        message = message->next;
    return message;
}

/* While a message is still waiting, a digest goes on gathering: an outage of the mail server ends in two
 * emails, not in a hundred. */
static bool digest_is_due(const struct target_queue *queue, int64_t now_ms)
{
    return queue->gathered.count >= MAX_DIGEST_ALERTS ||
           (queue->gathered.count && now_ms >= queue->digest_due_ms && !has_message_for_all(queue));
}

static void compose_messages(struct target_queue *queue, int64_t now_ms)
{
    if (!queue->target->digests) {
        vec_each(alert, &queue->gathered)
            enqueue(queue, &(struct alert_batch){.items = alert, .count = 1}, now_ms);
        alert_batch_free(&queue->gathered);
    } else if (digest_is_due(queue, now_ms)) {
        enqueue(queue, &queue->gathered, now_ms);
        alert_batch_free(&queue->gathered);
    }
}

static void note_failure(struct target_queue *queue, const struct delivery_result *result, int64_t now_ms)
{
    queue->host->health->notifications_failed++;
    queue->backoff_ms = min64(max64(2 * queue->backoff_ms, FIRST_RETRY_MS), LONGEST_RETRY_MS);
    int64_t wait_ms = max64(queue->backoff_ms, result->retry_after_ms);
    queue->retry_at_ms = now_ms + wait_ms;
    log_add(queue->host->log, LEVEL_WARNING, "%s: %s; the next attempt is in %s", queue->target->label,
            result->failure.text, units_roughly(units_seconds(wait_ms)).text);
    queue->first->refusals += result->is_final;
    if (queue->first->refusals >= FINAL_REFUSALS) {
        drop_oldest(queue, "the server keeps refusing it");
        queue->backoff_ms = 0;
    }
    while (queue->first && now_ms - queue->first->made_ms > GIVE_UP_MS)
        drop_oldest(queue, "it is too old");
}

/* The waits grow with the message's age. */
static void defer_first(struct target_queue *queue, int64_t now_ms)
{
    struct queued_message *message = queue->first;
    const int64_t age_ms = now_ms - message->made_ms;
    const int64_t wait_ms = min64(max64(age_ms, FIRST_RETRY_MS), LONGEST_DEFERRAL_MS);
    message->deferred_until_ms = now_ms + wait_ms;
    if (age_ms > GIVE_UP_MS)
        drop_oldest(queue, "a recipient is still refused");
    else
        log_add(queue->host->log, LEVEL_WARNING, "%s: the next attempt for %s%s is in %s",
                queue->target->label, message->deferred.items[0],
                message->deferred.count > 1 ? " and others" : "", units_roughly(units_seconds(wait_ms)).text);
}

static void note_success(struct target_queue *queue, const struct delivery_result *result, int64_t now_ms)
{
    struct queued_message *message = queue->first;
    log_add(queue->host->log, LEVEL_INFO, "%s: sent %s", queue->target->label, message->headline);
    queue->host->health->notifications_sent += !message->deferred.count;
    queue->backoff_ms = 0;
    queue->retry_at_ms = queue->target->is_paced && !queue->is_flushing ? now_ms + PACE_MS : 0;
    strings_free(&message->deferred);
    vec_each(recipient, &result->deferred)
        strings_add(&message->deferred, *recipient);
    if (message->deferred.count)
        defer_first(queue, now_ms);
    else
        remove_message(queue, NULL);
}

static void take_result(struct target_queue *queue, int64_t now_ms)
{
    struct delivery_result result;
    if (!queue->delivery || !delivery_take_result(queue->delivery, &result))
        return;
    shared_release(queue->delivery);
    queue->delivery = NULL;
    vec_each(refusal, &result.refusals)
        log_add(queue->host->log, LEVEL_ERROR, "%s: %s", queue->target->label, *refusal);
    queue->host->health->recipients_refused += result.refusals.count;
    if (result.delivered)
        note_success(queue, &result, now_ms);
    else if (!queue->first->deferred.count)
        note_failure(queue, &result, now_ms);
    else if (result.is_final)
        drop_oldest(queue, "a recipient is refused for good");
    else
        defer_first(queue, now_ms);
    delivery_result_free(&result);
}

/* Puts first the oldest message for all recipients, or else a deferred one that is due. False if there is
 * neither. */
static bool choose_message(struct target_queue *queue, int64_t now_ms)
{
    const bool is_for_all = has_message_for_all(queue);
    struct queued_message *previous = NULL, *message = queue->first;
    while (message && (is_for_all ? message->deferred.count > 0 : now_ms < message->deferred_until_ms)) {
        previous = message;
        message = message->next;
    }
    if (message && previous) {
        unlink_message(queue, previous)->next = queue->first;
        queue->first = message;
    }
    return message;
}

void target_queue_advance(struct target_queue *queue, int64_t now_ms)
{
    take_result(queue, now_ms);
    compose_messages(queue, now_ms);
    if (queue->delivery || now_ms < queue->retry_at_ms || !choose_message(queue, now_ms))
        return;
    const struct queued_message *message = queue->first;
    struct delivery_result not_started = {0};
    queue->delivery = delivery_start(queue->target, message->body,
                                     message->deferred.count ? &message->deferred : &queue->target->to,
                                     &not_started.failure);
    if (!queue->delivery)
        note_failure(queue, &not_started, now_ms);
}

void target_queue_flush(struct target_queue *queue)
{
    queue->is_flushing = true;
    queue->digest_due_ms = queue->retry_at_ms = 0;
}

int target_queue_fd(const struct target_queue *queue)
{
    return queue->delivery ? delivery_fd(queue->delivery) : -1;
}

struct target_queue *target_queue_new(const struct target_queue_host *host,
                                      const struct notify_target *target)
{
    struct target_queue *queue = mem_alloc(sizeof *queue);
    queue->host = host;
    queue->target = target;
    return queue;
}

void target_queue_retarget(struct target_queue *queue, const struct notify_target *target)
{
    queue->target = target;
    queue->retry_at_ms = queue->backoff_ms = 0; /* retry at once: the new settings may work */
}

const struct notify_target *target_queue_target(const struct target_queue *queue)
{
    return queue->target;
}

struct open_alerts *target_queue_open_alerts(struct target_queue *queue)
{
    return &queue->open_alerts;
}

/* A close is worth sending however late, since a pager may still have its alert open. */
void target_queue_restore(struct target_queue *queue, const struct saved_alert *entry, int64_t wall_ms)
{
    const struct alert *alert = entry->alert;
    if (entry->role != SAVED_WAITING) {
        open_alerts_restore(&queue->open_alerts, entry, queue->target->filter.alert_on);
    } else if (alert->event == ALERT_CLOSE || wall_ms - alert->time_ms <= GIVE_UP_MS) {
        vec_push(&queue->gathered, shared_retain(alert));
    } else {
        log_add(queue->host->log, LEVEL_ERROR, "%s: dropped, since it is too old: %s", queue->target->label,
                alert->text);
        queue->host->health->notifications_dropped++;
    }
}

static void save_waiting(const struct target_queue *queue, const struct alert_batch *batch,
                         struct saved_clusters *saved)
{
    vec_each(alert, batch)
        saved_clusters_add(saved, (struct saved_alert){queue->target->id, SAVED_WAITING, *alert});
}

void target_queue_save(const struct target_queue *queue, struct saved_clusters *saved)
{
    open_alerts_save(&queue->open_alerts, queue->target->id, saved);
    for (const struct queued_message *message = queue->first; message; message = message->next)
        save_waiting(queue, &message->alerts, saved);
    save_waiting(queue, &queue->gathered, saved);
}

static size_t count_unsent(const struct target_queue *queue, const struct saved_clusters *saved,
                           bool is_saved)
{
    size_t count = 0;
    for (const struct queued_message *message = queue->first; message; message = message->next)
        count += saved_clusters_cover(saved, message->alerts.items[0]) == is_saved;
    vec_each(alert, &queue->gathered)
        count += saved_clusters_cover(saved, *alert) == is_saved;
    return count;
}

void target_queue_free(struct target_queue *queue, const struct saved_clusters *saved)
{
    shared_release(queue->delivery);
    size_t unsent = count_unsent(queue, saved, false), kept = count_unsent(queue, saved, true);
    if (kept)
        log_add(queue->host->log, LEVEL_WARNING, "%s: %zu undelivered, kept in the store for the next start",
                queue->target->label, kept);
    if (unsent)
        log_add(queue->host->log, LEVEL_ERROR, "%s: closed with %zu undelivered", queue->target->label,
                unsent);
    queue->host->health->notifications_dropped += unsent;
    while (queue->first)
        remove_message(queue, NULL);
    alert_batch_free(&queue->gathered);
    open_alerts_free(&queue->open_alerts);
    free(queue);
}
