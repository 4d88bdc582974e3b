/* The checks from the settings to a login at each broker, in their order. access.c has those that follow. */
#include "source/kafka/doctor/doctor.h"

#include "base/thread.h"
#include "source/kafka/connect/certificate.h"
#include "source/kafka/doctor/access.h"

#include <errno.h>
#include <inttypes.h>
#include <netdb.h>
#include <poll.h>
#include <unistd.h>

enum {
    RENEW_WITHIN_DAYS = 14,
    /* A cause that is guessed from a hang-up must last this long, and hold for the only address there is. */
    GUESS_LASTS_MS = 750,
};

/* Whether an address can be looked up and connected to, before any request of Kafka's. */
struct tcp_check {
    struct problem problem;        /* has the address; the kind stays PROBLEM_NONE on success */
    struct address target;         /* where its route leads */
    char number[INET6_ADDRSTRLEN]; /* what the name stands for */
    int64_t connect_ms;
    int timeout_ms;
    pthread_t thread;
    bool has_thread;
};

/* Returns 0, or an errno. */
static int try_connect(const struct addrinfo *address, int timeout_ms)
{
    int fd = socket(address->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (fd < 0)
        return errno;
    int failure = connect(fd, address->ai_addr, address->ai_addrlen) == 0 ? 0 : errno;
    if (failure == EINPROGRESS) {
        failure = ETIMEDOUT;
        if (poll(&(struct pollfd){fd, POLLOUT, 0}, 1, timeout_ms) > 0)
            getsockopt(fd, SOL_SOCKET, SO_ERROR, &failure, &(socklen_t){sizeof failure});
    }
    close(fd);
    return failure;
}

static void *run_attempt(void *argument)
{
    struct tcp_check *check = argument;
    char port[16];
    snprintf(port, sizeof port, "%d", check->target.port);
    struct addrinfo *found;
    int failure =
        getaddrinfo(check->target.host, port, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &found);
    if (failure) {
        problem_set(&check->problem, PROBLEM_LOOKUP, gai_strerror(failure));
        return NULL;
    }

    struct clock clock = clock_start();
    failure = EHOSTUNREACH;
    for (const struct addrinfo *address = found; address && failure; address = address->ai_next) {
        getnameinfo(address->ai_addr, address->ai_addrlen, check->number, sizeof check->number, NULL, 0,
                    NI_NUMERICHOST);
        int64_t start_ms = clock_now_ms(&clock);
        failure = try_connect(address, check->timeout_ms);
        check->connect_ms = clock_now_ms(&clock) - start_ms;
    }
    freeaddrinfo(found);
    if (failure)
        problem_set(&check->problem, PROBLEM_CONNECT, strerror(failure));
    return NULL;
}

/* Tries them all at once. The caller sets each problem's address. */
static void try_all(const struct doctor *doctor, struct tcp_check *checks, size_t count)
{
    for (struct tcp_check *check = checks; check < checks + count; check++) {
        check->target = connection_route(doctor->connection, &check->problem.address);
        check->timeout_ms = (int)doctor->timeout_ms;
        check->has_thread = thread_start(&check->thread, run_attempt, check, &(struct error){0});
        if (!check->has_thread)
            run_attempt(check);
    }
    for (size_t i = 0; i < count; i++)
        if (checks[i].has_thread)
            pthread_join(checks[i].thread, NULL);
}

static void report_problem(struct doctor *doctor, enum grade grade, const char *subject,
                           const struct problem *problem)
{
    struct buffer text = {0};
    problem_explain(problem, doctor->connection, &text);
    doctor_report(doctor, grade, subject, "%s", buffer_text(&text));
    buffer_free(&text);
}

static void check_settings(struct doctor *doctor)
{
    const struct connection *connection = doctor->connection;
    const char *file = doctor->cluster->command_config;
    doctor_report(doctor, GRADE_OK, "settings", "%s%s%s", connection_protocol(connection),
                  file ? ", with " : "", file ? file : "");
    if (connection->ignored_keys.count)
        doctor_report(doctor, GRADE_NOTE, "settings", "not used by lagtop: %s",
                      doctor_names(doctor, &connection->ignored_keys));
    if (!connection->uses_sasl && properties_find(&connection->properties, "sasl.mechanism"))
        doctor_report(doctor, GRADE_WARN, "settings",
                      "sasl.mechanism has no effect unless security.protocol is SASL_SSL "
                      "or SASL_PLAINTEXT");

    struct buffer subject = {0};
    int days = 0;
    if (!certificate_describe_own(connection, &subject, &days))
        return;
    if (days < 0)
        doctor_report(doctor, GRADE_FAIL, "identity",
                      "the client certificate %s has expired: renew ssl.keystore.location",
                      buffer_text(&subject));
    else
        doctor_report(doctor, days < RENEW_WITHIN_DAYS ? GRADE_WARN : GRADE_OK, "identity",
                      "client certificate %s, valid for %d more days", buffer_text(&subject), days);
    buffer_free(&subject);
}

static bool check_network(struct doctor *doctor)
{
    const struct addresses *seeds = &doctor->connection->seeds;
    struct tcp_check *checks = mem_array(seeds->count, sizeof *checks);
    for (size_t i = 0; i < seeds->count; i++)
        checks[i].problem = (struct problem){.address = seeds->items[i], .broker = UNKNOWN};
    try_all(doctor, checks, seeds->count);

    bool any = false;
    for (size_t i = 0; i < seeds->count; i++)
        any |= !checks[i].problem.kind;
    for (size_t i = 0; i < seeds->count; i++) {
        const struct problem *problem = &checks[i].problem;
        if (problem->kind != PROBLEM_LOOKUP)
            doctor_report(doctor, GRADE_OK, "lookup", "%s is %s", checks[i].target.host, checks[i].number);
        if (problem->kind) /* one bootstrap address is enough */
            report_problem(doctor, any ? GRADE_WARN : GRADE_FAIL,
                           problem->kind == PROBLEM_LOOKUP ? "lookup" : "tcp", problem);
        else
            doctor_report(doctor, GRADE_OK, "tcp", "%s connects in %" PRId64 " ms",
                          address_show(&checks[i].target).text, checks[i].connect_ms);
    }
    free(checks);
    return any;
}

/* A refusal ends the wait at once. While no problem is known it waits twice as long, for a large answer. */
static bool await_metadata(struct doctor *doctor, struct problem *problem)
{
    const struct client *client = doctor->client;
    enum problem_kind guess = PROBLEM_NONE;
    for (int64_t now_ms, guessed_ms = 0; now_ms = doctor_turn(doctor), !client->metadata.is_known;) {
        const bool has_problem = client_problem(client, UNKNOWN, problem);
        if (problem->kind != guess)
            guessed_ms = now_ms;
        guess = problem->kind;
        const bool guess_holds = guess >= PROBLEM_HUNG_UP && guess != PROBLEM_TOKEN &&
                                 doctor->connection->seeds.count == 1 &&
                                 now_ms - guessed_ms >= GUESS_LASTS_MS;
        if (client_is_refused(client) || guess_holds ||
            now_ms - client->opened_ms >= (has_problem ? 1 : 2) * doctor->timeout_ms)
            return false;
    }
    return true;
}

static void report_tls(struct doctor *doctor)
{
    const struct properties *properties = &doctor->connection->properties;
    if (!doctor->connection->uses_tls)
        return;
    if (properties_is(properties, "enable.ssl.certificate.verification", "false"))
        doctor_report(doctor, GRADE_WARN, "tls", "encrypted, but enable.ssl.certificate.verification is off");
    else if (properties_is(properties, "ssl.endpoint.identification.algorithm", "none"))
        doctor_report(doctor, GRADE_OK, "tls",
                      "the broker's certificate is trusted; its name is not checked");
    else
        doctor_report(doctor, GRADE_OK, "tls", "the broker's certificate is trusted, and has its name");
}

static void on_step(void *context)
{
    uv_stop(((struct doctor *)context)->host.loop);
}

static void on_tail_event(void *context, const struct tail_event *event)
{
    struct doctor *doctor = context;
    doctor->tail.has_event = true;
    if (event->kind == TAIL_ERROR)
        doctor->tail.error = event->error;
    if (event->kind == TAIL_RECORD) {
        doctor->tail.has_record = true;
        doctor->tail.ahead_ms = event->record.timestamp_ms - clock_now_ms(&doctor->host.clock);
    }
}

/* Opens the client. */
static bool check_login(struct doctor *doctor)
{
    static const char *const subjects[] = {[STEP_LOOKUP] = "lookup",
                                           [STEP_TCP] = "tcp",
                                           [STEP_TLS] = "tls",
                                           [STEP_LOGIN] = "login",
                                           [STEP_KAFKA] = "kafka"};
    struct error error;
    doctor->client = client_open(&doctor->host, doctor->cluster,
                                 &(struct client_hooks){doctor, on_step, on_tail_event}, &error);
    if (!doctor->client || !doctor->client->queue.transport) {
        doctor_report(doctor, GRADE_FAIL, "settings", "%s",
                      doctor->client ? doctor->client->shortage.text : error.text);
        return false;
    }

    const struct connection *connection = doctor->connection;
    struct problem problem = {0};
    if (await_metadata(doctor, &problem)) {
        report_tls(doctor);
        const char *user = properties_value(&connection->properties, "sasl.username");
        if (!connection->uses_sasl)
            doctor_report(doctor, GRADE_OK, "login", "the broker asks for no SASL login");
        else
            doctor_report(doctor, GRADE_OK, "login", "%s%s%s",
                          connection->token.kind == TOKEN_MSK ? "MSK IAM" : connection_mechanism(connection),
                          user ? " as " : "", user ? user : "");
        return true;
    }
    if (!problem.kind)
        problem = (struct problem){PROBLEM_SILENT, connection->seeds.items[0], .broker = UNKNOWN};
    if (problem_step(problem.kind) == STEP_LOGIN && problem.kind != PROBLEM_TOKEN &&
        problem.kind != PROBLEM_KERBEROS)
        report_tls(doctor);
    report_problem(doctor, GRADE_FAIL,
                   problem.only_advertised ? "broker" : subjects[problem_step(problem.kind)], &problem);
    return false;
}

/* ListGroups shows that the login works at each broker too. */
static void list_groups(struct doctor *doctor, struct tcp_check *checks, size_t count)
{
    size_t sent = 0;
    for (size_t i = 0; i < count; i++) {
        if (checks[i].problem.kind)
            continue;
        struct request request = doctor_request(doctor, REQUEST_LIST_GROUPS, checks[i].problem.broker);
        request.subject = &checks[i];
        client_send(doctor->client, request_new(request, NULL));
        sent++;
    }
    doctor_await(doctor, sent);
    doctor->survey->is_known = sent == count;
    map_each(walk, &doctor->client->metadata.topics)
        strings_add(&doctor->survey->topics, walk.key);

    for (size_t i = 0; i < doctor->answers.count; i++) {
        const struct request *answer = doctor->answers.items[i];
        struct tcp_check *check = answer->subject;
        struct problem known;
        if (!answer->error.failure || answer->error.failure == FAILURE_LONG_LIST)
            vec_push(&doctor->brokers, answer->broker);
        else if (client_problem(doctor->client, answer->broker, &known))
            problem_set(&check->problem, known.kind, known.detail);
        else
            problem_set(&check->problem, PROBLEM_OTHER, answer->error.text);
        doctor->survey->is_known &= !answer->error.failure;
        vec_each(group, &answer->groups)
            strings_add(&doctor->survey->groups, group->name);
        vec_each(group, &answer->groups)
            if (filter_group(doctor->cluster->filter, group->name))
                vec_push(&doctor->groups, (struct listed_group){mem_strdup(group->name), answer->broker, true,
                                                                group->state == GROUP_STABLE});
    }
}

/* Each broker's line names a tunnel to that broker. This is one command for them all. */
static void report_whole_tunnel(struct doctor *doctor, const struct tcp_check *checks, size_t count)
{
    VEC(struct problem) hidden = {0};
    for (size_t i = 0; i < count; i++) {
        const struct problem *problem = &checks[i].problem;
        if (problem_step(problem->kind) <= STEP_TCP && address_equal(&checks[i].target, &problem->address))
            vec_push(&hidden, *problem);
    }
    if (hidden.count > 1) {
        struct buffer text = {0};
        problem_put_tunnel(hidden.items, hidden.count, &text);
        doctor_report(doctor, GRADE_NOTE, "broker", "for all of them at once, %s", buffer_text(&text));
        buffer_free(&text);
    }
    vec_free(&hidden);
}

/* The metadata gives no address for such a broker. */
static void report_absent_brokers(struct doctor *doctor)
{
    vec_each(broker, &doctor->client->queue.brokers)
        if ((*broker)->state == BROKER_DOWN)
            doctor_report(doctor, GRADE_FAIL, "broker",
                          "%d is down: partitions have replicas on it, but it has left the cluster. Start it "
                          "again, or if it is removed permanently, move them with kafka-reassign-partitions",
                          (*broker)->id);
}

static bool check_brokers(struct doctor *doctor)
{
    const struct request_queue *queue = &doctor->client->queue;
    struct tcp_check *checks = mem_array(queue->brokers.count, sizeof *checks);
    size_t count = 0;
    vec_each(broker, &queue->brokers)
        if (broker_is_in_cluster(*broker))
            checks[count++].problem = (struct problem){
                .address = (*broker)->address, .broker = (*broker)->id, .only_advertised = true};
    try_all(doctor, checks, count);
    list_groups(doctor, checks, count);

    for (size_t i = 0; i < count; i++) {
        const struct problem *problem = &checks[i].problem;
        if (problem->kind)
            report_problem(doctor, GRADE_FAIL, "broker", problem);
        else
            doctor_report(doctor, GRADE_OK, "broker", "%d answers at %s", problem->broker,
                          address_show(&problem->address).text);
    }
    report_absent_brokers(doctor);
    report_whole_tunnel(doctor, checks, count);
    free(checks);
    return doctor->brokers.count > 0;
}

void doctor_examine(struct name_survey *survey, struct log *log, doctor_listener *listener, void *context)
{
    const struct cluster_options *cluster = survey->settings;
    uv_loop_t loop;
    struct doctor doctor = {
        cluster,  cluster->connection, cluster->timeout_ms, {&loop, clock_start(), .log = log},
        listener, .context = context,  .survey = survey};
    const int failure = uv_loop_init(&loop);
    if (failure) {
        doctor_report(&doctor, GRADE_FAIL, "settings", "lagtop cannot start: %s", uv_strerror(failure));
        return;
    }

    check_settings(&doctor);
    if (check_network(&doctor) && check_login(&doctor) && check_brokers(&doctor))
        doctor_check_access(&doctor);

    vec_each(group, &doctor.groups)
        free(group->name);
    vec_free(&doctor.groups);
    vec_free(&doctor.brokers);
    strings_free(&doctor.undescribed);
    strings_free(&doctor.texts);
    doctor_await(&doctor, 0); /* frees the last answers */
    if (doctor.client)
        client_close(doctor.client);
    while (uv_loop_close(&loop) == UV_EBUSY)
        uv_run(&loop, UV_RUN_NOWAIT);
}
