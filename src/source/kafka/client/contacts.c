#include "source/kafka/client/contacts.h"

#include "base/clock.h"
#include "base/text.h"
#include "core/vocabulary.h"
#include "source/kafka/client/token/token.h"

#include <stdio.h>
#include <string.h>

enum {
    /* librdkafka is silent about a hanging connection for 30 s, which is longer than people wait. */
    HANGING_MS = 500
};

/* Since librdkafka 2.10 a bootstrap address and the broker behind it are two connections, and two peers. */
struct peer {
    struct problem problem; /* has its address and id; the kind is that of the last failure since an answer */
    struct problem certificate;
    bool has_answered, is_up;
    enum problem_kind if_hanging; /* what it would mean if the present state lasted */
    int64_t state_since_ms;
};

struct contacts {
    pthread_mutex_t lock;
    const struct connection *connection;
    struct clock clock;
    int64_t start_ms;
    VEC(struct peer) peers;
    bool has_answered, had_token;
    struct problem token;
};

struct contacts *contacts_new(const struct connection *connection)
{
    struct contacts *contacts = mem_alloc(sizeof *contacts);
    *contacts = (struct contacts){.connection = connection, .clock = clock_start()};
    contacts->start_ms = clock_now_ms(&contacts->clock);
    pthread_mutex_init(&contacts->lock, NULL);
    return contacts;
}

void contacts_free(struct contacts *contacts)
{
    pthread_mutex_destroy(&contacts->lock);
    vec_free(&contacts->peers);
    free(contacts);
}

static struct peer *find_peer(struct contacts *contacts, const struct address *address, int32_t broker)
{
    vec_each(peer, &contacts->peers) {
        if (peer->problem.broker != broker ||
            (broker == UNKNOWN && !address_equal(&peer->problem.address, address)))
            continue;
        if (!address_equal(&peer->problem.address, address)) /* it has moved */
            *peer = (struct peer){.problem = {.address = *address, .broker = broker}};
        return peer;
    }
    vec_push(&contacts->peers, (struct peer){.problem = {.address = *address, .broker = broker}});
    return &contacts->peers.items[contacts->peers.count - 1];
}

/* By "[PROTOCOL://]HOST:PORT/ID". NULL for other names, such as that of the coordinator's connection. */
static struct peer *find_named_peer(struct contacts *contacts, const char *name)
{
    const char *scheme_end = strstr(name, "://");
    char text[sizeof(struct address_text) + 16];
    snprintf(text, sizeof text, "%s", scheme_end ? scheme_end + 3 : name);
    char *slash = strchr(text, '/');
    if (!slash)
        return NULL;
    *slash = '\0';
    char *colon = strrchr(text, ':'), *end;
    if (!colon)
        return NULL;
    *colon = '\0';
    if (text[0] == '[')
        colon[-1] = '\0';
    struct address address = address_of(text + (text[0] == '['), (int)strtol(colon + 1, NULL, 10));
    long broker = strtol(slash + 1, &end, 10);
    return find_peer(contacts, &address, end > slash + 1 ? (int32_t)broker : UNKNOWN);
}

void contacts_note_state(struct contacts *contacts, const struct address *address, int32_t broker,
                         const char *state)
{
    enum problem_kind if_hanging = PROBLEM_NONE;
    if (text_equal(state, "CONNECT"))
        if_hanging = PROBLEM_CONNECT;
    else if (text_equal(state, "SSL_HANDSHAKE") || text_equal(state, "APIVERSION_QUERY"))
        if_hanging = PROBLEM_SILENT;

    pthread_mutex_lock(&contacts->lock);
    struct peer *peer = find_peer(contacts, address, broker);
    peer->if_hanging = if_hanging;
    peer->state_since_ms = clock_now_ms(&contacts->clock);
    peer->is_up &= text_equal(state, "UP");
    pthread_mutex_unlock(&contacts->lock);
}

void contacts_note_answer(struct contacts *contacts, const char *name)
{
    pthread_mutex_lock(&contacts->lock);
    struct peer *peer = find_named_peer(contacts, name);
    if (peer && !peer->is_up) {
        peer->problem.kind = peer->if_hanging = PROBLEM_NONE;
        contacts->has_answered = peer->has_answered = peer->is_up = true;
        /* Bootstrap addresses are no longer the trouble, whatever was wrong with some of them. */
        vec_each(other, &contacts->peers)
            if (other->problem.broker == UNKNOWN)
                other->problem.kind = other->if_hanging = PROBLEM_NONE;
    }
    pthread_mutex_unlock(&contacts->lock);
}

void contacts_note_certificate(struct contacts *contacts, const char *name, enum problem_kind kind,
                               const char *detail)
{
    char *full_name = mem_format("%s/bootstrap", name);
    pthread_mutex_lock(&contacts->lock);
    struct peer *peer = find_named_peer(contacts, full_name);
    if (peer)
        problem_set(&peer->certificate, kind, detail);
    pthread_mutex_unlock(&contacts->lock);
    free(full_name);
}

static void note_failure(struct contacts *contacts, struct peer *peer, const char *text)
{
    problem_classify(&peer->problem, text, contacts->connection, contacts->has_answered);
    peer->is_up = false;
    if (peer->problem.kind != PROBLEM_UNTRUSTED)
        return;
    vec_each(other, &contacts->peers)
        if (other->certificate.kind && address_equal(&other->problem.address, &peer->problem.address))
            problem_set(&peer->problem, other->certificate.kind, other->certificate.detail);
}

void contacts_note_failure(struct contacts *contacts, const char *line)
{
    const char *separator = strstr(line, ": ");
    if (!separator)
        return;
    char *name = mem_strndup(line, (size_t)(separator - line));
    pthread_mutex_lock(&contacts->lock);
    struct peer *peer = find_named_peer(contacts, name);
    if (peer)
        note_failure(contacts, peer, separator + 2);
    pthread_mutex_unlock(&contacts->lock);
    free(name);
}

void contacts_note_token(struct contacts *contacts, const char *failure)
{
    pthread_mutex_lock(&contacts->lock);
    problem_set(&contacts->token, failure ? PROBLEM_TOKEN : PROBLEM_NONE, failure ? failure : "");
    contacts->had_token |= !failure;
    pthread_mutex_unlock(&contacts->lock);
}

static bool has_answered_at(const struct contacts *contacts, const struct address *address)
{
    vec_each(peer, &contacts->peers)
        if (peer->has_answered && address_equal(&peer->problem.address, address))
            return true;
    return false;
}

static struct problem problem_of(const struct contacts *contacts, const struct peer *peer)
{
    struct problem problem = peer->problem;
    if (!problem.kind && peer->if_hanging &&
        clock_now_ms(&contacts->clock) - peer->state_since_ms >= HANGING_MS)
        problem_set(&problem, peer->if_hanging, peer->if_hanging == PROBLEM_CONNECT ? "no answer" : "");
    problem.only_advertised = problem.broker != UNKNOWN && !has_answered_at(contacts, &problem.address);
    return problem;
}

static struct problem token_problem(const struct contacts *contacts)
{
    struct problem problem = contacts->token;
    problem.address = contacts->connection->seeds.items[0];
    problem.broker = UNKNOWN;
    bool is_awaited = contacts->connection->token.kind != TOKEN_NONE && !contacts->had_token && !problem.kind;
    if (is_awaited && clock_now_ms(&contacts->clock) - contacts->start_ms >= HANGING_MS) {
        problem.kind = PROBLEM_TOKEN;
        snprintf(problem.detail, sizeof problem.detail, "%s: no answer yet",
                 token_source_name(contacts->connection));
    }
    return problem;
}

bool contacts_problem(struct contacts *contacts, int32_t broker, struct problem *problem)
{
    pthread_mutex_lock(&contacts->lock);
    *problem = token_problem(contacts);
    vec_each(peer, &contacts->peers) {
        if (broker != UNKNOWN && peer->problem.broker != broker)
            continue;
        struct problem candidate = problem_of(contacts, peer);
        /* Of equals, a broker says more than the bootstrap address that led to it. */
        if (candidate.kind > problem->kind ||
            (candidate.kind == problem->kind && problem->broker == UNKNOWN && candidate.broker != UNKNOWN))
            *problem = candidate;
    }
    pthread_mutex_unlock(&contacts->lock);
    return problem->kind != PROBLEM_NONE;
}

bool contacts_are_refused(struct contacts *contacts)
{
    pthread_mutex_lock(&contacts->lock);
    bool refused = contacts->token.kind && !contacts->had_token, any_up = false;
    vec_each(peer, &contacts->peers) {
        refused |= problem_is_final(peer->problem.kind);
        any_up |= peer->is_up;
    }
    pthread_mutex_unlock(&contacts->lock);
    return refused && !any_up;
}
