#include "source/kafka/connect/broker_status.h"

#include "base/clock.h"
#include "base/text.h"
#include "core/enums.h"

#include <stdio.h>
#include <string.h>

enum {
    /* librdkafka logs nothing about a hanging connection for 30 s, which is longer than people wait. */
    HANGING_MS = 500
};

/* Since librdkafka 2.10 a bootstrap address and the broker behind it are two connections, and two peers. */
struct broker_peer {
    struct problem problem; /* has its address and id; the kind is that of the last failure since an answer */
    struct problem certificate;
    bool has_answered, is_up;
    enum problem_kind if_hanging; /* what it would mean if the present state lasted */
    int64_t state_since_ms;
};

struct broker_status {
    pthread_mutex_t lock;
    const struct connection *connection;
    struct clock clock;
    int64_t start_ms;
    VEC(struct broker_peer) peers;
    bool has_answered, had_token;
    struct problem token;
};

struct broker_status *broker_status_new(const struct connection *connection)
{
    struct broker_status *status = mem_alloc(sizeof *status);
    *status = (struct broker_status){.connection = connection, .clock = clock_start()};
    status->start_ms = clock_now_ms(&status->clock);
    pthread_mutex_init(&status->lock, NULL);
    return status;
}

void broker_status_free(struct broker_status *status)
{
    pthread_mutex_destroy(&status->lock);
    vec_free(&status->peers);
    free(status);
}

static struct broker_peer *find_peer(struct broker_status *status, const struct address *address,
                                     int32_t broker)
{
    vec_each(peer, &status->peers) {
        if (peer->problem.broker != broker ||
            (broker == UNKNOWN && !address_equal(&peer->problem.address, address)))
            continue;
        if (!address_equal(&peer->problem.address, address)) /* it has moved */
            *peer = (struct broker_peer){.problem = {.address = *address, .broker = broker}};
        return peer;
    }
    vec_push(&status->peers, (struct broker_peer){.problem = {.address = *address, .broker = broker}});
    return &status->peers.items[status->peers.count - 1];
}

/* By "[PROTOCOL://]HOST:PORT/ID". NULL for other names, such as that of the coordinator's connection. */
static struct broker_peer *find_named_peer(struct broker_status *status, const char *name)
{
    const char *scheme_end = strstr(name, "://");
    char text[sizeof(struct address_text) + 16];
    snprintf(text, sizeof text, "%s", scheme_end ? scheme_end + 3 : name);
    char *slash = strchr(text, '/');
    if (!slash)
        return NULL;
    *slash = '\0';
    struct address address;
    if (!address_split(text, &address) || address.port == ADDRESS_NO_PORT)
        return NULL;
    char *end;
    long broker = strtol(slash + 1, &end, 10);
    return find_peer(status, &address, end > slash + 1 ? (int32_t)broker : UNKNOWN);
}

void broker_status_note_state(struct broker_status *status, const struct address *address, int32_t broker,
                              const char *state)
{
    enum problem_kind if_hanging = PROBLEM_NONE;
    if (text_equal(state, "CONNECT"))
        if_hanging = PROBLEM_CONNECT;
    else if (text_equal(state, "SSL_HANDSHAKE") || text_equal(state, "APIVERSION_QUERY"))
        if_hanging = PROBLEM_SILENT;

    pthread_mutex_lock(&status->lock);
    struct broker_peer *peer = find_peer(status, address, broker);
    peer->if_hanging = if_hanging;
    peer->state_since_ms = clock_now_ms(&status->clock);
    peer->is_up &= text_equal(state, "UP");
    pthread_mutex_unlock(&status->lock);
}

void broker_status_note_answer(struct broker_status *status, const char *name)
{
    pthread_mutex_lock(&status->lock);
    struct broker_peer *peer = find_named_peer(status, name);
    if (peer && !peer->is_up) {
        peer->problem.kind = peer->if_hanging = PROBLEM_NONE;
        status->has_answered = peer->has_answered = peer->is_up = true;
        /* Once a broker has answered, failures of bootstrap addresses no longer matter. */
        vec_each(other, &status->peers)
            if (other->problem.broker == UNKNOWN)
                other->problem.kind = other->if_hanging = PROBLEM_NONE;
    }
    pthread_mutex_unlock(&status->lock);
}

void broker_status_note_certificate(struct broker_status *status, const char *name, enum problem_kind kind,
                                    const char *detail)
{
    char *full_name = mem_format("%s/bootstrap", name);
    pthread_mutex_lock(&status->lock);
    struct broker_peer *peer = find_named_peer(status, full_name);
    if (peer)
        problem_set(&peer->certificate, kind, detail);
    pthread_mutex_unlock(&status->lock);
    free(full_name);
}

void broker_status_note_failure(struct broker_status *status, const char *line)
{
    const char *separator = strstr(line, ": ");
    if (!separator)
        return;
    char *name = mem_strndup(line, (size_t)(separator - line));
    pthread_mutex_lock(&status->lock);
    struct broker_peer *peer = find_named_peer(status, name);
    if (peer) {
        problem_classify(&peer->problem, separator + 2, status->connection, status->has_answered);
        peer->is_up = false;
    }
    if (peer && peer->problem.kind == PROBLEM_UNTRUSTED)
        vec_each(other, &status->peers)
            if (other->certificate.kind && address_equal(&other->problem.address, &peer->problem.address))
                problem_set(&peer->problem, other->certificate.kind, other->certificate.detail);
    pthread_mutex_unlock(&status->lock);
    free(name);
}

void broker_status_note_token(struct broker_status *status, const char *failure)
{
    pthread_mutex_lock(&status->lock);
    problem_set(&status->token, failure ? PROBLEM_TOKEN : PROBLEM_NONE, failure ? failure : "");
    status->had_token |= !failure;
    pthread_mutex_unlock(&status->lock);
}

static struct problem problem_of(const struct broker_status *status, const struct broker_peer *peer)
{
    struct problem problem = peer->problem;
    if (!problem.kind && peer->if_hanging &&
        clock_now_ms(&status->clock) - peer->state_since_ms >= HANGING_MS)
        problem_set(&problem, peer->if_hanging, peer->if_hanging == PROBLEM_CONNECT ? "no answer" : "");
    problem.only_advertised = problem.broker != UNKNOWN;
    vec_each(other, &status->peers)
        if (other->has_answered && address_equal(&other->problem.address, &problem.address))
            problem.only_advertised = false;
    return problem;
}

static struct problem token_problem(const struct broker_status *status)
{
    struct problem problem = status->token;
    problem.address = status->connection->seeds.items[0];
    problem.broker = UNKNOWN;
    bool is_awaited = status->connection->token.kind != TOKEN_NONE && !status->had_token && !problem.kind;
    if (is_awaited && clock_now_ms(&status->clock) - status->start_ms >= HANGING_MS) {
        problem.kind = PROBLEM_TOKEN;
        snprintf(problem.detail, sizeof problem.detail, "%s: no answer yet",
                 status->connection->token.setting);
    }
    return problem;
}

bool broker_status_problem(struct broker_status *status, int32_t broker, struct problem *problem)
{
    pthread_mutex_lock(&status->lock);
    *problem = token_problem(status);
    vec_each(peer, &status->peers) {
        if (broker != UNKNOWN && peer->problem.broker != broker)
            continue;
        struct problem candidate = problem_of(status, peer);
        /* For the same kind of problem, prefer a broker to a bootstrap address. */
        if (candidate.kind > problem->kind ||
            (candidate.kind == problem->kind && problem->broker == UNKNOWN && candidate.broker != UNKNOWN))
            *problem = candidate;
    }
    pthread_mutex_unlock(&status->lock);
    return problem->kind != PROBLEM_NONE;
}

bool broker_status_is_any_up(struct broker_status *status)
{
    pthread_mutex_lock(&status->lock);
    bool any_up = false;
    vec_each(peer, &status->peers)
        any_up |= peer->is_up;
    pthread_mutex_unlock(&status->lock);
    return any_up;
}

bool broker_status_is_refused(struct broker_status *status)
{
    pthread_mutex_lock(&status->lock);
    bool refused = status->token.kind && !status->had_token;
    vec_each(peer, &status->peers)
        refused |= problem_is_final(peer->problem.kind);
    pthread_mutex_unlock(&status->lock);
    return refused && !broker_status_is_any_up(status);
}
