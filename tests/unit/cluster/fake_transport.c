#include "fake_transport.h"

#include "base/shared.h"
#include "base/text.h"
#include "base/units.h"
#include "config/connection/connection.h"

struct fake fake;

/* The transport */

struct transport *transport_open(const struct source_host *host, const struct cluster_options *options,
                                 int64_t timeout_ms, const struct transport_hooks *hooks, bool *is_shortage,
                                 struct error *error)
{
    (void)host, (void)options, (void)timeout_ms, (void)error;
    *is_shortage = false;
    fake.hooks = *hooks;
    return (struct transport *)&fake;
}

void transport_close(struct transport *transport)
{
    if (!transport)
        return;
    vec_each(request, &fake.in_flight)
        request_free(*request);
    vec_free(&fake.in_flight);
}

void transport_send(struct transport *transport, struct request *request)
{
    (void)transport;
    struct sent_request sent = {request->sent_ms, request->kind, request->broker,
                                .lookups = request->lookups.count};
    snprintf(sent.name, sizeof sent.name, "%s", request->names.count ? request->names.items[0] : "");
    vec_push(&fake.sent, sent);
    vec_push(&fake.in_flight, request);
}

void transport_step(struct transport *transport)
{
    (void)transport;
}

bool transport_follow(struct transport *transport, const char *topic, int32_t partition, int64_t offset,
                      struct error *error)
{
    (void)transport, (void)topic, (void)partition, (void)offset;
    return error_set(error, "this cluster has no offsets topic");
}

void transport_unfollow(struct transport *transport, const char *topic)
{
    (void)transport, (void)topic;
}

struct transport_status transport_status(struct transport *transport)
{
    (void)transport;
    return (struct transport_status){.has_answered = true, .requests_sent = (int64_t)fake.sent.count};
}

uint32_t transport_connections(struct transport *transport, int32_t broker)
{
    (void)transport;
    return fake.connections[broker];
}

bool transport_problem(struct transport *transport, int32_t broker, struct problem *problem)
{
    (void)transport, (void)broker, (void)problem;
    return false;
}

/* The cluster */

static void free_names(void *names)
{
    strings_free(names);
    free(names);
}

static void answer_groups(struct request *request)
{
    struct strings *names = request->storage = mem_alloc(sizeof *names);
    request->free_storage = free_names;
    for (int n = 0; n < fake.groups; n++) {
        const int32_t coordinator = n % FAKE_BROKERS + 1;
        if (request->broker == UNKNOWN ? !fake.is_frozen[coordinator] : request->broker == coordinator)
            vec_push(&request->groups, (struct group_answer){vec_push(names, mem_format("g%d", n)),
                                                             coordinator, GROUP_EMPTY, .consumes = true});
    }
}

static void answer_metadata(struct request *request)
{
    struct topic_answer topic = {.name = "orders"};
    for (int32_t id = 1; id <= FAKE_BROKERS; id++)
        vec_push(&request->brokers, (struct broker_answer){id, "broker", id});
    for (int32_t partition = 0; partition < FAKE_PARTITIONS; partition++)
        vec_push(&topic.partitions,
                 (struct sample_replicas){partition % FAKE_BROKERS + 1, 1, 1, LEADER_PREFERRED});
    vec_push(&request->topics, topic);
    request->cluster_id = mem_strdup(fake.cluster_id);
}

static void answer(struct request *request)
{
    if (request->kind == REQUEST_OFFSET_FETCH && fake.groups &&
        strtol(request->names.items[0] + 1, NULL, 10) % FAKE_BROKERS + 1 != request->broker) {
        request->error = (struct kafka_error){FAILURE_NOT_COORDINATOR, "not the coordinator"};
        return;
    }
    if (request->kind == REQUEST_METADATA)
        answer_metadata(request);
    if (request->kind == REQUEST_LIST_GROUPS || request->kind == REQUEST_DESCRIBE_ALL_GROUPS)
        answer_groups(request);
    if (request->kind == REQUEST_DESCRIBE_CONFIGS)
        vec_push(&request->topics,
                 (struct topic_answer){"orders",
                                       {fake.tiering ? FAILURE_NONE : FAILURE_TOPIC_DENIED, ""},
                                       .tiering = fake.tiering});
    for (int32_t partition = 0; request->kind == REQUEST_OFFSET_FETCH && partition < FAKE_PARTITIONS;
         partition++)
        vec_push(&request->commits, (struct commit_answer){"orders", partition, .offset = 10});
    vec_each(lookup, &request->lookups) {
        lookup->offset = lookup->at == OFFSET_EARLIEST ? 0 : 10;
        lookup->reason = REASON_NONE;
    }
}

void fake_run(int64_t duration_ms)
{
    for (; duration_ms > 0; duration_ms -= FAKE_STEP_MS) {
        fake.host.clock.boot_ms += FAKE_STEP_MS;
        __typeof__(fake.in_flight) arrived = fake.in_flight;
        memset(&fake.in_flight, 0, sizeof fake.in_flight);
        vec_each(slot, &arrived) {
            struct request *request = *slot;
            const bool is_frozen = request->broker != UNKNOWN && fake.is_frozen[request->broker];
            if (is_frozen && client_now_ms(fake.client) - request->sent_ms < fake.client->queue.timeout_ms) {
                vec_push(&fake.in_flight, request);
                continue;
            }
            if (is_frozen)
                request->error = (struct kafka_error){FAILURE_TIMEOUT, "timed out"};
            else if (fake.breaks > 0 && fake.breaks--)
                request->error = (struct kafka_error){FAILURE_CONNECTION, "broken"};
            else
                answer(request);
            fake.hooks.finished(fake.hooks.context, request);
        }
        vec_free(&arrived);
        client_step(fake.client);
    }
}

size_t fake_count(size_t since, enum request_kind kind, const char *name)
{
    size_t count = 0;
    for (size_t i = since; i < fake.sent.count; i++)
        count += fake.sent.items[i].kind == kind && (!name || text_equal(fake.sent.items[i].name, name));
    return count;
}

/* The engine */

static void on_sample(void *engine, const struct sample *sample)
{
    (void)engine;
    fake.samples[sample->kind]++;
}

static void on_step(void *context)
{
    (void)context;
    if (fake.poller && !fake.client->metadata.is_replaced)
        fake.has_polled = poll_step(fake.poller);
}

void fake_open(int groups, int64_t budget)
{
    fake.groups = groups;
    fake.cluster_id = "first";
    fake.options = (struct cluster_options){.name = "c",
                                            .bootstrap = "broker:1",
                                            .connection = connection_new(),
                                            .interval_ms = 2000,
                                            .timeout_ms = 10000,
                                            .request_budget = budget};
    uv_loop_init(&fake.loop);
    fake.host = (struct source_host){&fake.loop, clock_start(), .add = on_sample};
    fake.host.log = log_new(&fake.host.clock, NULL);
    fake.client =
        client_open(&fake.host, &fake.options, &(struct client_hooks){.step = on_step}, &(struct error){0});
    fake.poller = groups ? poll_open(fake.client) : NULL;
    for (int steps = 0; steps < 1000 && !(groups ? fake.has_polled : fake.client->metadata.is_known); steps++)
        fake_run(FAKE_STEP_MS);
    assert_true(fake.client->metadata.is_known);
    if (!groups)
        client_end_launch(fake.client);
}

int fake_close(void **state)
{
    (void)state;
    if (fake.poller)
        poll_close(fake.poller);
    client_close(fake.client);
    uv_run(&fake.loop, UV_RUN_NOWAIT);
    uv_loop_close(&fake.loop);
    log_free(fake.host.log);
    shared_release(fake.options.connection);
    vec_free(&fake.sent);
    fake = (struct fake){0};
    return 0;
}
