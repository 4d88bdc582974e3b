/* What Kafka's and Strimzi's requests to a token endpoint have in common. */
#pragma once

#include "config/connection/connection.h"
#include "config/connection/jaas.h"

#define TOKEN_ENDPOINT_KEY "sasl.oauthbearer.token.endpoint.url"
#define JWT_ASSERTION_TYPE "urn:ietf:params:oauth:client-assertion-type:jwt-bearer"

/* The properties of both, once the JAAS options have been translated. Any may be NULL. */
struct oauth_client {
    char *id, *secret, *scope;
};

/* From https.ca.*, or from the JAAS options whose names are `prefix` and then ssl.truststore.location,
 * ssl.keystore.location and the like. */
bool token_endpoint_resolve_tls(struct connection *connection, struct jaas *jaas, const char *prefix,
                                struct error *error);
/* The client's id and secret go in the Authorization header. */
void token_endpoint_set_login(struct connection *connection, const char *id, const char *secret);
