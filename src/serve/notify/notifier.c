#include "serve/notify/notifier.h"

#include "base/mailbox.h"
#include "base/shared.h"
#include "base/text.h"
#include "base/thread.h"
#include "base/units.h"
#include "serve/notify/target_queue.h"

#include <poll.h>

#define FLUSH_TIMEOUT_MS (2 * SECOND_MS)

enum {
    WAKE_EVERY_MS = 250 /* how late a retry, a digest or the stop may be */
};

struct notifier {
    struct clock clock;
    struct target_queue_host host;
    pthread_t thread;
    struct mailbox *configs, *inputs, *saved;
    atomic_bool stopping;

    /* The thread's own. */
    const struct notify_config *config;
    VEC(struct target_queue *) queues;
    struct map places; /* by cluster: the struct store_place that its alerts were last restored from */
    bool must_save;
};

/* The reading of one cluster's store. */
struct restoration {
    struct notifier *notifier;
    const struct cluster_view *cluster;
    int64_t wall_ms;
    bool is_own;
    size_t restored, damaged, orphaned;
};

/* Takes the first queue to that URL out of the list. */
static struct target_queue *take_queue(struct notifier *notifier, const char *url)
{
    vec_each(slot, &notifier->queues) {
        struct target_queue *queue = *slot;
        if (queue && text_equal(target_queue_target(queue)->url, url)) {
            *slot = NULL;
            return queue;
        }
    }
    return NULL;
}

/* Takes the config over. */
static void adopt_config(struct notifier *notifier, const struct notify_config *config)
{
    __typeof__(notifier->queues) queues = {0};
    for (size_t i = 0; i < config->targets.count; i++) {
        const struct notify_target *target = &config->targets.items[i];
        struct target_queue *queue = take_queue(notifier, target->url);
        if (queue)
            target_queue_retarget(queue, target);
        vec_push(&queues, queue ? queue : target_queue_new(&notifier->host, target));
    }
    vec_each(unused, &notifier->queues)
        if (*unused)
            target_queue_free(*unused, NULL);
    vec_free(&notifier->queues);
    shared_release(notifier->config);
    notifier->queues = queues;
    notifier->config = config;
    notifier->must_save = true;
}

static struct target_queue *find_queue(const struct notifier *notifier, struct alert_id target)
{
    vec_each(queue, &notifier->queues)
        if (text_equal(target_queue_target(*queue)->id.text, target.text))
            return *queue;
    return NULL;
}

/* Another lagtop that has the store sends what waits there itself, and may watch other groups. */
static bool is_for_this_run(const struct restoration *restoration, const struct saved_alert *entry)
{
    const struct alert *alert = entry->alert;
    return restoration->is_own ||
           (entry->role != SAVED_WAITING && text_equal(alert->cluster, restoration->cluster->name) &&
            (!alert->group || cluster_view_group(restoration->cluster, alert->group->name)));
}

static void restore_note(void *context, const char *name, const void *bytes, size_t length)
{
    struct restoration *restoration = context;
    struct saved_alert entry;
    if (!saved_alert_decode(&entry, name, bytes, length)) {
        restoration->damaged++;
        return;
    }
    struct target_queue *queue = find_queue(restoration->notifier, entry.target);
    restoration->orphaned += !queue;
    if (queue && is_for_this_run(restoration, &entry)) {
        target_queue_restore(queue, &entry, restoration->wall_ms);
        restoration->restored++;
    }
    shared_release(entry.alert);
}

static void log_restoration(const struct restoration *done)
{
    struct log *log = done->notifier->host.log;
    const char *name = done->cluster->name;
    if (done->restored)
        log_add(log, LEVEL_INFO, "%s: loaded %zu open or waiting alert%s from the store", name,
                done->restored, text_plural(done->restored));
    if (done->orphaned && done->is_own)
        log_add(log, LEVEL_WARNING,
                "%s: forgot %zu alert%s of a target that is no longer configured; resolve them there by hand",
                name, done->orphaned, text_plural(done->orphaned));
    if (done->damaged)
        log_add(log, LEVEL_WARNING, "%s: cannot read %zu stored alert%s, which may be opened again", name,
                done->damaged, text_plural(done->damaged));
}

static void free_place(void *block)
{
    struct store_place *place = block;
    if (place)
        free(place->folder);
    free(place);
}

/* A store is read when it is first known, and again when it is taken over from another lagtop. */
static void restore_cluster(struct notifier *notifier, const struct notifier_input *input, size_t index)
{
    const struct cluster_view *cluster = input->snapshot->clusters[index];
    const struct store_place *place = &input->places[index],
                             *last = map_get(&notifier->places, cluster->name);
    if (!place->folder || (last && text_equal(last->folder, place->folder) && last->is_own >= place->is_own))
        return;
    struct restoration restoration = {notifier, cluster, input->snapshot->time_ms, .is_own = place->is_own};
    input->read_notes(place->folder, SAVED_ALERT_PREFIX, restore_note, &restoration);
    log_restoration(&restoration);
    free_place(map_remove(&notifier->places, cluster->name));
    map_put(&notifier->places, cluster->name,
            mem_copy(&(struct store_place){mem_strdup(place->folder), place->is_own}, 1, sizeof *place));
    notifier->must_save = true;
}

static void observe(struct notifier *notifier, const struct notifier_input *input)
{
    map_each(place, &notifier->places)
        if (!input->read_notes || !snapshot_cluster(input->snapshot, place.key))
            free_place(map_remove(&notifier->places, place.key));
    for (size_t i = 0; input->read_notes && i < input->snapshot->cluster_count; i++)
        restore_cluster(notifier, input, i);
    vec_each(queue, &notifier->queues) {
        struct open_alerts *alerts = target_queue_open_alerts(*queue);
        alerts->is_starting = input->is_starting;
        alerts->awaits_store =
            input->read_notes && map_count(&notifier->places) < input->snapshot->cluster_count;
        target_queue_observe(*queue, input->snapshot, clock_now_ms(&notifier->clock));
    }
}

static struct saved_clusters *save_all(const struct notifier *notifier)
{
    struct saved_clusters *saved = saved_clusters_new();
    map_each(each, &notifier->places) {
        const struct store_place *place = each.value;
        if (place->is_own)
            saved_clusters_add_cluster(saved, each.key, place->folder);
    }
    for (size_t i = 0; saved->clusters.count && i < notifier->queues.count; i++)
        target_queue_save(notifier->queues.items[i], saved);
    return saved;
}

static void save_changes(struct notifier *notifier)
{
    vec_each(queue, &notifier->queues) {
        struct open_alerts *alerts = target_queue_open_alerts(*queue);
        notifier->must_save |= alerts->has_changed;
        alerts->has_changed = false;
    }
    if (notifier->must_save)
        mailbox_put(notifier->saved, save_all(notifier));
    notifier->must_save = false;
}

static void read_mailboxes(struct notifier *notifier)
{
    /* In this order, so that no input is seen without the config that was set before it. */
    const struct notifier_input *input = mailbox_take(notifier->inputs);
    const struct notify_config *config = mailbox_take(notifier->configs);
    if (config)
        adopt_config(notifier, config);
    if (input)
        observe(notifier, input);
    shared_release(input);
}

/* Returns whether anything is being sent. */
static bool advance(struct notifier *notifier)
{
    int64_t now_ms = clock_now_ms(&notifier->clock);
    bool sending = false;
    vec_each(queue, &notifier->queues) {
        target_queue_advance(*queue, now_ms);
        sending = sending || target_queue_fd(*queue) >= 0;
    }
    return sending;
}

static void await_work(struct notifier *notifier)
{
    VEC(struct pollfd) waits = {0};
    vec_push(&waits, (struct pollfd){.fd = mailbox_fd(notifier->configs), .events = POLLIN});
    vec_push(&waits, (struct pollfd){.fd = mailbox_fd(notifier->inputs), .events = POLLIN});
    vec_each(queue, &notifier->queues)
        vec_push(&waits, (struct pollfd){.fd = target_queue_fd(*queue), .events = POLLIN});
    poll(waits.items, waits.count, WAKE_EVERY_MS);
    vec_free(&waits);
}

static void *run(void *context)
{
    struct notifier *notifier = context;
    while (!notifier->stopping) {
        read_mailboxes(notifier);
        save_changes(notifier);
        advance(notifier);
        save_changes(notifier);
        await_work(notifier);
    }
    read_mailboxes(notifier);
    vec_each(queue, &notifier->queues)
        target_queue_flush(*queue);
    int64_t deadline_ms = clock_now_ms(&notifier->clock) + FLUSH_TIMEOUT_MS;
    while (advance(notifier) && clock_now_ms(&notifier->clock) < deadline_ms)
        await_work(notifier);
    return NULL;
}

static void free_notifier(struct notifier *notifier)
{
    mailbox_free(notifier->configs);
    mailbox_free(notifier->inputs);
    mailbox_free(notifier->saved);
    map_free(&notifier->places, free_place);
    vec_free(&notifier->queues);
    shared_release(notifier->config);
    free(notifier);
}

struct notifier *notifier_start(const struct clock *clock, struct log *log, struct serve_health *health,
                                struct error *error)
{
    struct notifier *notifier = mem_alloc(sizeof *notifier);
    notifier->clock = *clock;
    notifier->host = (struct target_queue_host){log, health};
    notifier->configs = mailbox_new(shared_drop, error);
    notifier->inputs = mailbox_new(shared_drop, error);
    notifier->saved = mailbox_new(shared_drop, error);
    if (notifier->configs && notifier->inputs && notifier->saved &&
        thread_start(&notifier->thread, run, notifier, error))
        return notifier;
    free_notifier(notifier);
    return NULL;
}

struct saved_clusters *notifier_stop(struct notifier *notifier)
{
    notifier->stopping = true;
    pthread_join(notifier->thread, NULL);
    struct saved_clusters *saved = save_all(notifier);
    vec_each(queue, &notifier->queues)
        target_queue_free(*queue, saved);
    free_notifier(notifier);
    return saved;
}

void notifier_set_config(struct notifier *notifier, const struct notify_config *config)
{
    mailbox_put(notifier->configs, (void *)shared_retain(config));
}

static void finish_input(void *block)
{
    struct notifier_input *input = block;
    for (size_t i = 0; i < input->snapshot->cluster_count; i++)
        free(input->places[i].folder);
    shared_release(input->snapshot);
}

struct notifier_input *notifier_input_new(const struct snapshot *snapshot)
{
    struct notifier_input *input =
        shared_new(sizeof *input + snapshot->cluster_count * sizeof *input->places, finish_input);
    input->snapshot = shared_retain(snapshot);
    return input;
}

void notifier_observe(struct notifier *notifier, struct notifier_input *input)
{
    mailbox_put(notifier->inputs, input);
}

struct saved_clusters *notifier_take_saved(struct notifier *notifier)
{
    return mailbox_take(notifier->saved);
}

int notifier_saved_fd(const struct notifier *notifier)
{
    return mailbox_fd(notifier->saved);
}

static bool send_now(const struct notify_target *target, const struct alert *alert, struct error *error)
{
    struct buffer message = {0};
    target_compose(&message, target, &(struct alert_batch){.items = &alert, .count = 1});
    struct delivery_result result = delivery_attempt(target, buffer_text(&message));
    buffer_free(&message);
    shared_release(alert);
    *error = result.failure;
    for (size_t i = 0; i < result.refusals.count; i++)
        error_set(error, "%s%s%s", i ? error->text : "", i ? "; " : "", result.refusals.items[i]);
    const bool reached_all = result.delivered && !result.refusals.count;
    delivery_result_free(&result);
    return reached_all;
}

bool notifier_test(const struct notify_target *target, const char *cluster, int64_t now_ms,
                   struct error *error)
{
    enum alert_on alert_on = target->filter.alert_on;
    return send_now(target, alert_example(ALERT_OPEN, alert_on, cluster, now_ms), error) &&
           send_now(target, alert_example(ALERT_CLOSE, alert_on, cluster, now_ms), error);
}
