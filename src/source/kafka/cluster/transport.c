#include "source/kafka/cluster/transport.h"

#include "base/clock.h"
#include "base/shared.h"
#include "base/text.h"
#include "base/thread.h"
#include "base/units.h"
#include "source/kafka/cluster/fetch.h"
#include "source/kafka/cluster/list_offsets.h"
#include "source/kafka/cluster/reader.h"

#include <utlist.h>

enum {
    API_LIST_GROUPS = 16,
    SHORTEST_GROUP_BYTES = 5, /* in the answer to ListGroups */
    /* All of a large cluster's metadata is one long answer, and so are all the groups of a large broker. */
    METADATA_TIMEOUTS = 2,
    LONG_LIST_TIMEOUTS = 6,
    /* How long past their timeout the requests of a closed transport are waited for. */
    CLOSING_GRACE_MS = 5000,
    /* The reader's handle is closed when it has been unused for this long. It is kept for the next time
     * by a job that recurs, and before librdkafka 2.3 by stable offsets, which are read once a minute. */
    READER_IDLE_MS = 3000,
    RECURRING_IDLE_MS = 90000,
    THROTTLE_SHOWN_MS = 30000,
};

/* What librdkafka's threads have seen of one broker. */
struct broker_traffic {
    int32_t id;
    uint32_t connections;
    size_t list_bytes; /* of its last answer to ListGroups, since measuring began; or 0 */
};

/* A request that blocks, with the thread that runs it. */
struct worker {
    struct transport *transport;
    struct request *request;
    struct kafka_handle *handle; /* NULL if it makes one of its own */
    struct worker *prev, *next;
};

struct transport {
    struct transport_hooks hooks;
    struct cluster_options options; /* only what a handle needs; the connection is retained */
    struct log *log;
    struct clock clock;
    int64_t timeout_ms;
    struct handle_meter *meter;
    uv_async_t wakeup;

    struct kafka_handle *admin;
    rd_kafka_queue_t *results;
    size_t events_awaited;
    VEC(struct tail *) tails;    /* one for each topic that is followed */
    struct kafka_handle *reader; /* read_committed; or NULL */
    size_t reader_users;
    int64_t reader_kept_until_ms;

    VEC(struct request *) unmeasured; /* each a REQUEST_LIST_GROUPS */
    struct request *measuring;        /* or NULL */

    pthread_mutex_t lock; /* for all below */
    pthread_cond_t worker_ended;
    struct worker *running, *ended;
    VEC(struct broker_traffic) brokers;
    bool closed; /* written on the loop alone */
};

/* Any thread, with the lock held. That keeps the wakeup from being closed meanwhile. */
static void wake_locked(struct transport *self)
{
    if (!self->closed)
        uv_async_send(&self->wakeup);
}

/* For a queue of librdkafka's, whose callback is removed before the wakeup is closed. */
static void wake_from_queue(rd_kafka_t *rdkafka, void *context)
{
    (void)rdkafka;
    uv_async_send(&((struct transport *)context)->wakeup);
}

/* What librdkafka's threads report */

/* With the lock held. */
static struct broker_traffic *traffic_of(struct transport *self, int32_t id)
{
    vec_each(broker, &self->brokers)
        if (broker->id == id)
            return broker;
    vec_push(&self->brokers, (struct broker_traffic){.id = id});
    return &self->brokers.items[self->brokers.count - 1];
}

static struct broker_traffic read_traffic(struct transport *self, int32_t id)
{
    pthread_mutex_lock(&self->lock);
    const struct broker_traffic traffic = *traffic_of(self, id);
    pthread_mutex_unlock(&self->lock);
    return traffic;
}

static rd_kafka_resp_err_t on_response(rd_kafka_t *rdkafka, int socket, const char *name, int32_t broker,
                                       int16_t api, int16_t version, int32_t id, size_t bytes,
                                       int64_t round_trip_us, rd_kafka_resp_err_t error, void *context)
{
    (void)rdkafka, (void)socket, (void)name, (void)version, (void)id, (void)round_trip_us;
    struct transport *self = context;
    if (api == API_LIST_GROUPS && !error) {
        pthread_mutex_lock(&self->lock);
        traffic_of(self, broker)->list_bytes = bytes + 1;
        wake_locked(self);
        pthread_mutex_unlock(&self->lock);
    }
    return RD_KAFKA_RESP_ERR_NO_ERROR;
}

static rd_kafka_resp_err_t on_state(rd_kafka_t *rdkafka, int32_t broker, const char *protocol,
                                    const char *host, int port, const char *state, void *context)
{
    (void)rdkafka, (void)protocol, (void)host;
    struct transport *self = context;
    if (port != 0 && text_equal(state, "UP")) { /* the connection to the coordinator has no port */
        pthread_mutex_lock(&self->lock);
        traffic_of(self, broker)->connections++;
        pthread_mutex_unlock(&self->lock);
    }
    return RD_KAFKA_RESP_ERR_NO_ERROR;
}

static rd_kafka_resp_err_t on_new_handle(rd_kafka_t *rdkafka, const rd_kafka_conf_t *conf, void *context,
                                         char *error, size_t error_size)
{
    (void)conf, (void)error, (void)error_size;
    rd_kafka_interceptor_add_on_broker_state_change(rdkafka, "transport", on_state, context);
    return rd_kafka_interceptor_add_on_response_received(rdkafka, "transport", on_response, context);
}

static void intercept(rd_kafka_conf_t *conf, void *context)
{
    rd_kafka_conf_interceptor_add_on_new(conf, "transport", on_new_handle, context);
}

/* Any thread. */
static struct kafka_handle *open_handle(const struct transport *self, struct handle_spec spec,
                                        struct error *error)
{
    spec.meter = self->meter;
    spec.socket_timeout_ms = max64(self->options.timeout_ms, READER_LONGEST_FETCH_MS);
    return handle_new(&self->options, &spec, self->log, error);
}

static const struct admin_call *call_for(const struct request *request)
{
    return request->kind == REQUEST_LIST_OFFSETS ? &LIST_OFFSETS_CALL : admin_call_for(request->kind);
}

/* Requests that block */

static void fail_for_shortage(const struct transport *self, struct request *request,
                              const struct error *error)
{
    log_add(self->log, LEVEL_WARNING, "%s: %s", self->options.name, error->text);
    request->error = (struct kafka_error){FAILURE_LOCAL, "lagtop is out of threads or file descriptors"};
}

static void run_request(const struct transport *self, struct request *request, struct kafka_handle *handle)
{
    if (request->kind == REQUEST_READ) {
        fetch_run_job(handle, request, self->options.timeout_ms);
        return;
    }
    const int timeouts = request->is_long                    ? LONG_LIST_TIMEOUTS
                         : request->kind == REQUEST_METADATA ? METADATA_TIMEOUTS
                                                             : 1;
    request->error = kafka_error_of(
        call_for(request)->run(handle_rdkafka(handle), request, timeouts * (int)self->timeout_ms));
}

static void end_worker(struct worker *worker)
{
    struct transport *self = worker->transport;
    pthread_mutex_lock(&self->lock);
    DL_DELETE(self->running, worker);
    DL_APPEND(self->ended, worker);
    wake_locked(self);
    pthread_cond_signal(&self->worker_ended);
    pthread_mutex_unlock(&self->lock);
}

static void *work(void *argument)
{
    struct worker *worker = argument;
    const struct transport *self = worker->transport;
    const struct read_job *job = worker->request->job;
    struct error error;
    struct kafka_handle *own =
        worker->handle
            ? NULL
            : open_handle(self, fetch_reader_spec(job ? job->isolation : READ_UNCOMMITTED), &error);
    if (worker->handle || own)
        run_request(self, worker->request, own ? own : worker->handle);
    else
        fail_for_shortage(self, worker->request, &error);
    end_worker(worker);
    handle_free(own);
    return NULL;
}

static struct worker *add_worker(struct transport *self, struct request *request)
{
    struct worker *worker = mem_alloc(sizeof *worker);
    *worker = (struct worker){.transport = self, .request = request};
    pthread_mutex_lock(&self->lock);
    DL_APPEND(self->running, worker);
    pthread_mutex_unlock(&self->lock);
    return worker;
}

/* Hands a request back, on a later turn of the loop, without sending it. */
static void refuse(struct transport *self, struct request *request, struct kafka_error error)
{
    request->error = error;
    end_worker(add_worker(self, request));
}

static void start_worker(struct transport *self, struct request *request)
{
    struct worker *worker = add_worker(self, request);
    struct error error;
    bool has_handle = true;
    if (request->job ? !request->job->has_own_connections : request->isolation == READ_COMMITTED) {
        if (!self->reader)
            self->reader = open_handle(self, fetch_reader_spec(READ_COMMITTED), &error);
        worker->handle = self->reader;
        has_handle = self->reader != NULL;
        self->reader_users += has_handle;
    } else if (request->kind != REQUEST_READ && request->kind != REQUEST_MISSING_TOPICS) {
        /* Those two name a user's topic, and so get a handle that ends with them: librdkafka goes on asking
         * the brokers about such a topic for as long as the handle lives. */
        worker->handle = self->admin;
    }
    if (!has_handle || !thread_start(NULL, work, worker, &error)) {
        fail_for_shortage(self, request, &error);
        end_worker(worker);
    }
}

/* Requests that post an event */

static void start_call(struct transport *self, struct request *request)
{
    rd_kafka_t *rdkafka = handle_rdkafka(self->admin);
    rd_kafka_AdminOptions_t *options = rd_kafka_AdminOptions_new(rdkafka, RD_KAFKA_ADMIN_OP_ANY);
    rd_kafka_AdminOptions_set_request_timeout(options, (int)self->timeout_ms, NULL, 0);
    rd_kafka_AdminOptions_set_opaque(options, request);
    /* A group's request that librdkafka routes itself is used after it is freed, if it times out
     * (confluentinc/librdkafka#4605). ListOffsets always goes to the leader that the library knows. */
    if (request->kind != REQUEST_LIST_OFFSETS)
        rd_kafka_AdminOptions_set_broker(options, request->broker, NULL, 0);
    self->events_awaited++;
    call_for(request)->send(rdkafka, request, options, self->results);
}

static void free_event(void *event)
{
    rd_kafka_event_destroy(event);
}

/* The request of the next event, with its answer; NULL if none comes in time. */
static struct request *take_event(struct transport *self, int wait_ms)
{
    rd_kafka_event_t *event = rd_kafka_queue_poll(self->results, wait_ms);
    if (!event)
        return NULL;
    self->events_awaited--;
    struct request *request = rd_kafka_event_opaque(event);
    request_clear_answer(request);
    request->storage = event;
    request->free_storage = free_event;
    const rd_kafka_resp_err_t error = rd_kafka_event_error(event);
    request->error = kafka_error_of(error ? error : call_for(request)->read(request, event));
    return request;
}

/* ListGroups is sent to a broker only when its list is known to be short enough for librdkafka. The size is
 * seen on the wire, from the library's older call, which reads a list of any length. */

static void start_measuring(struct transport *self)
{
    pthread_mutex_lock(&self->lock);
    vec_each(broker, &self->brokers)
        broker->list_bytes = 0;
    pthread_mutex_unlock(&self->lock);
    /* With a name, every broker lists its groups and describes no other. */
    self->measuring = request_new((struct request){.kind = REQUEST_DESCRIBE_ALL_GROUPS}, "lagtop");
    start_worker(self, self->measuring);
}

/* `ended` is the measuring request once it is over, and else NULL. */
static void send_measured(struct transport *self, const struct request *ended)
{
    size_t kept = 0;
    vec_each(slot, &self->unmeasured) {
        struct request *request = *slot;
        const size_t bytes = read_traffic(self, request->broker).list_bytes;
        if (bytes > MOST_LISTED_GROUPS * SHORTEST_GROUP_BYTES)
            refuse(self, request, (struct kafka_error){FAILURE_LONG_LIST, "its list of groups is too long"});
        else if (!bytes && !ended)
            self->unmeasured.items[kept++] = request;
        else if (!bytes && clock_now_ms(&self->clock) - request->sent_ms >= self->timeout_ms * 9 / 10)
            refuse(self, request, kafka_error_of(RD_KAFKA_RESP_ERR__TIMED_OUT));
        else if (!bytes &&
                 (ended->error.failure == FAILURE_CONNECTION || ended->error.failure == FAILURE_TIMEOUT))
            refuse(self, request, kafka_error_of(RD_KAFKA_RESP_ERR__TRANSPORT));
        else /* it is short, or the broker does not know the older call */
            start_call(self, request);
    }
    self->unmeasured.count = kept;
}

void transport_send(struct transport *transport, struct request *request)
{
    if (request->kind == REQUEST_LIST_GROUPS && !request->list_is_short) {
        vec_push(&transport->unmeasured, request);
        if (!transport->measuring)
            start_measuring(transport);
        uv_async_send(&transport->wakeup);
    } else if (request->kind == REQUEST_READ || call_for(request)->run) {
        start_worker(transport, request);
    } else if (call_for(request)->send) {
        start_call(transport, request);
    } else {
        refuse(transport, request, kafka_error_of(RD_KAFKA_RESP_ERR__UNSUPPORTED_FEATURE));
    }
}

/* Back on the loop */

static void finish_workers(struct transport *self)
{
    pthread_mutex_lock(&self->lock);
    struct worker *ended = self->ended;
    self->ended = NULL;
    pthread_mutex_unlock(&self->lock);

    for (struct worker *worker = ended, *next; worker; worker = next) {
        next = worker->next;
        if (worker->handle && worker->handle == self->reader) {
            const struct read_job *job = worker->request->job;
            self->reader_users--;
            const int64_t idle_ms = job && !job->recurs ? READER_IDLE_MS : RECURRING_IDLE_MS;
            self->reader_kept_until_ms =
                max64(self->reader_kept_until_ms, clock_now_ms(&self->clock) + idle_ms);
        }
        if (worker->request == self->measuring) {
            self->measuring = NULL;
            send_measured(self, worker->request);
            request_free(worker->request);
        } else {
            self->hooks.finished(self->hooks.context, worker->request);
        }
        free(worker);
    }
}

static void on_wakeup(uv_async_t *wakeup)
{
    struct transport *self = wakeup->data;
    finish_workers(self);
    send_measured(self, NULL);

    /* Only those that wait now: more keep coming, and the loop has timers to run. */
    struct request *request;
    for (size_t left = rd_kafka_queue_length(self->results); left > 0 && (request = take_event(self, 0));
         left--)
        self->hooks.finished(self->hooks.context, request);
    bool tail_has_more = false;
    vec_each(tail, &self->tails)
        tail_has_more |= tail_drain(*tail, self->hooks.tail_event, self->hooks.context);
    self->hooks.idle(self->hooks.context);

    /* librdkafka calls back only when a queue ceases to be empty. */
    if (tail_has_more || rd_kafka_queue_length(self->results) > 0)
        uv_async_send(wakeup);
}

void transport_step(struct transport *transport)
{
    if (transport->reader && transport->reader_users == 0 &&
        clock_now_ms(&transport->clock) > transport->reader_kept_until_ms) {
        handle_free_later(transport->reader, NULL, NULL);
        transport->reader = NULL;
    }
}

static struct tail **find_tail(const struct transport *self, const char *topic)
{
    vec_each(tail, &self->tails)
        if (text_equal(tail_topic(*tail), topic))
            return tail;
    return NULL;
}

bool transport_follow(struct transport *transport, const char *topic, int32_t partition, int64_t offset,
                      struct error *error)
{
    if (!find_tail(transport, topic)) {
        struct kafka_handle *handle = open_handle(transport, fetch_tail_spec(), error);
        if (!handle)
            return false;
        vec_push(&transport->tails, tail_new(handle, topic, wake_from_queue, transport));
    }
    tail_start(*find_tail(transport, topic), partition, offset);
    return true;
}

void transport_unfollow(struct transport *transport, const char *topic)
{
    struct tail **tail = find_tail(transport, topic);
    if (tail) {
        tail_free(*tail);
        *tail = transport->tails.items[--transport->tails.count];
    }
}

struct transport_status transport_status(struct transport *transport)
{
    const struct handle_meter *meter = transport->meter;
    const bool is_throttled = clock_monotonic_ms() - meter->throttled_at_ms < THROTTLE_SHOWN_MS;
    return (struct transport_status){.has_answered = handle_has_answered(transport->admin),
                                     .is_refused = broker_status_is_refused(handle_status(transport->admin)),
                                     .requests_sent = meter->requests,
                                     .throttle_ms = is_throttled ? meter->throttle_ms : 0};
}

uint32_t transport_connections(struct transport *transport, int32_t broker)
{
    return read_traffic(transport, broker).connections;
}

bool transport_problem(struct transport *transport, int32_t broker, struct problem *problem)
{
    return broker_status_problem(handle_status(transport->admin), broker, problem);
}

/* Opening and closing */

static void free_transport(struct transport *self)
{
    pthread_cond_destroy(&self->worker_ended);
    pthread_mutex_destroy(&self->lock);
    vec_free(&self->brokers);
    shared_release(self->meter);
    shared_release(self->options.connection);
    free(self->options.name);
    log_free(self->log);
    free(self);
}

struct transport *transport_open(const struct source_host *host, const struct cluster_options *options,
                                 int64_t timeout_ms, const struct transport_hooks *hooks, bool *is_shortage,
                                 struct error *error)
{
    struct transport *self = mem_alloc(sizeof *self);
    *self =
        (struct transport){.hooks = *hooks,
                           .options = {.name = mem_strdup(options->name),
                                       .connection = (struct connection *)shared_retain(options->connection),
                                       .timeout_ms = options->timeout_ms},
                           .log = log_retain(host->log),
                           .clock = host->clock,
                           .timeout_ms = timeout_ms,
                           .meter = shared_new(sizeof *self->meter, NULL)};
    pthread_mutex_init(&self->lock, NULL);
    pthread_cond_init(&self->worker_ended, NULL);

    /* Timing out is also what makes librdkafka give up the connection to a frozen broker. */
    const struct handle_spec spec = {
        .type = RD_KAFKA_CONSUMER,
        .reads_uncommitted = true,
        .socket_timeout_ms = timeout_ms,
        .defaults =
            (const char *const[]){"reconnect.backoff.max.ms", "3000", "socket.nagle.disable", "true", NULL},
        .meter = self->meter,
        .is_shortage = is_shortage,
        .configure = intercept,
        .context = self,
    };
    /* A broker's thread may report before handle_new returns, but it wakes the loop only for ListGroups. */
    self->admin = handle_new(options, &spec, host->log, error);
    if (!self->admin) {
        free_transport(self);
        return NULL;
    }
    uv_async_init(host->loop, &self->wakeup, on_wakeup);
    self->wakeup.data = self;
    self->results = rd_kafka_queue_new(handle_rdkafka(self->admin));
    rd_kafka_queue_cb_event_enable(self->results, wake_from_queue, self);
    return self;
}

/* A handle may be destroyed only when its requests have ended. */
static void *await_requests_and_free(void *argument)
{
    struct transport *self = argument;
    pthread_mutex_lock(&self->lock);
    while (self->running)
        pthread_cond_wait(&self->worker_ended, &self->lock);
    pthread_mutex_unlock(&self->lock);
    for (struct worker *worker = self->ended, *next; worker; worker = next) {
        next = worker->next;
        request_free(worker->request);
        free(worker);
    }
    struct request *request;
    while (self->events_awaited > 0 && (request = take_event(self, (int)self->timeout_ms + CLOSING_GRACE_MS)))
        request_free(request);

    rd_kafka_queue_destroy(self->results);
    handle_free(self->reader);
    handle_free(self->admin);
    free_transport(self);
    return NULL;
}

static void on_closed(uv_handle_t *wakeup)
{
    struct transport *self = wakeup->data;
    struct error error;
    if (!thread_start(NULL, await_requests_and_free, self, &error))
        log_add(self->log, LEVEL_WARNING, "%s: the old connections stay open: %s", self->options.name,
                error.text);
}

void transport_close(struct transport *transport)
{
    if (!transport)
        return;
    vec_each(tail, &transport->tails)
        tail_free(*tail);
    vec_free(&transport->tails);
    rd_kafka_queue_cb_event_enable(transport->results, NULL, NULL);
    vec_each(request, &transport->unmeasured)
        request_free(*request);
    vec_free(&transport->unmeasured);

    pthread_mutex_lock(&transport->lock);
    transport->closed = true;
    for (struct worker *worker = transport->running; worker; worker = worker->next)
        if (worker->request->job)
            worker->request->job->cancelled = true;
    pthread_mutex_unlock(&transport->lock);
    uv_close((uv_handle_t *)&transport->wakeup, on_closed);
}
