/* How to reach and log in to one cluster, in librdkafka's terms, whatever terms it was given in.
 *
 * A connection is a shared block (base/shared.h). Once resolved it does not change, but for its cache of
 * a token, so clients on any thread retain it and outlive the options. */
#pragma once

#include "base/buffer.h"
#include "config/connection/address.h"
#include "config/connection/properties.h"
#include "config/connection/token_source.h"

#include <pthread.h>

/* One token serves all of a cluster's clients. */
struct token_cache {
    pthread_mutex_t lock;
    char *token;
    int64_t fetched_ms, expires_ms;
};

struct connection {
    /* As given. */
    struct strings given_properties; /* "KEY=VALUE" */
    struct strings given_routes;     /* "ADVERTISED=REACHABLE" */
    char *token_command;
    char *aws_profile, *aws_region;
    bool ask_password;

    /* As resolved. */
    struct properties properties;
    struct addresses seeds; /* the bootstrap addresses, under their advertised names if they have routes */
    VEC(struct route) routes;
    bool uses_tls, uses_sasl;
    bool password_was_typed;
    struct token_source token;
    struct token_cache *cache;
    struct strings ignored_keys;
    struct strings secrets;
};

struct connection *connection_new(void);
/* Translates `properties`, once they have been gathered, and reads the files that they name. */
bool connection_resolve(struct connection *connection, struct error *error);
/* The hint for someone who has named no cluster. Returns false. */
bool connection_refuse_no_address(struct error *error);

/* Where to connect for an advertised address: itself, unless it has a route. */
struct address connection_route(const struct connection *connection, const struct address *advertised);
/* "SASL_SSL" */
const char *connection_protocol(const struct connection *connection);
/* "SCRAM-SHA-512" */
const char *connection_mechanism(const struct connection *connection);
/* Notes a text that connection_put_redacted must hide, unless it is NULL. */
void connection_add_secret(struct connection *connection, const char *secret);
/* Appends another program's words, which might repeat a secret, with any that they do starred out. */
void connection_put_redacted(const struct connection *connection, struct buffer *out, const char *text);

/* Whether a client would connect and log in the same way with either. */
bool connection_equal(const struct connection *a, const struct connection *b);
