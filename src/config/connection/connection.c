#include "config/connection/connection.h"

#include "base/shared.h"
#include "base/text.h"
#include "config/connection/java_classes.h"
#include "config/connection/sasl.h"
#include "config/connection/tls.h"
#include "config/expand.h"

#include <string.h>

enum {
    /* Hiding a short password like "kafka" would also hide parts of host names, which would reveal it. */
    SHORTEST_REDACTED = 8
};

/* Only these keys are taken from another program's file. */
static const char *const connecting_prefixes[] = {"bootstrap.servers",
                                                  "security.protocol",
                                                  "sasl.",
                                                  "ssl.",
                                                  "enable.ssl.",
                                                  "enable.sasl.",
                                                  "https.ca.",
                                                  "client.dns.lookup",
                                                  "client.id",
                                                  "client.rack",
                                                  "broker.address.",
                                                  "broker.version.fallback",
                                                  "api.version.",
                                                  "socket.keepalive.enable",
                                                  "socket.connection.setup.timeout.ms",
                                                  "metadata.max.age.ms",
                                                  "connections.max.idle.ms",
                                                  NULL};

/* Ignored wherever they are given: they could make lagtop join, commit, create or fence. */
static const char *const unsafe_prefixes[] = {"enable.auto.",
                                              "auto.commit.",
                                              "topic.auto.commit.",
                                              "topic.enable.auto.",
                                              "group.instance.id",
                                              "group.protocol",
                                              "group.remote.assignor",
                                              "transactional.id",
                                              "allow.auto.create.topics",
                                              NULL};

/* For the schema registry, and for expanding the other values. They are used, but not by librdkafka. */
static const char *const elsewhere_prefixes[] = {"schema.registry.", "basic.auth.", "bearer.auth.",
                                                 "config.providers", NULL};

/* Java's own. java_classes.c has checked those that name code, and the rest have no bearing on who logs in:
 * they tune TLS and retries, or they check a token as the broker will. */
static const char *const java_prefixes[] = {"ssl.protocol",
                                            "ssl.enabled.protocols",
                                            "ssl.keymanager.",
                                            "ssl.trustmanager.",
                                            "ssl.secure.random.",
                                            "ssl.engine.factory.",
                                            "sasl.login.",
                                            "sasl.client.callback.",
                                            "sasl.kerberos.ticket.",
                                            "sasl.oauthbearer.clock.",
                                            "sasl.oauthbearer.expected.",
                                            "sasl.oauthbearer.header.",
                                            "sasl.oauthbearer.jwks.",
                                            "sasl.oauthbearer.jwt.",
                                            "sasl.oauthbearer.scope.claim.",
                                            NULL};

static bool starts_with_any(const char *key, const char *const *prefixes)
{
    for (; *prefixes; prefixes++)
        if (text_starts_with(key, *prefixes))
            return true;
    return false;
}

static bool is_javas_own(const struct property *property)
{
    return starts_with_any(property->key, java_prefixes) || text_equal(property->key, "ssl.provider") ||
           (text_equal(property->key, "ssl.cipher.suites") && text_starts_with(property->value, "TLS_")) ||
           (text_equal(property->key, "sasl.kerberos.kinit.cmd") && !strchr(property->value, ' '));
}

/* A stray line may be part of a private key, so only what looks like a key is ever repeated. */
static bool looks_like_a_key(const char *key)
{
    return strchr(key, '.') && !key[strspn(key, "abcdefghijklmnopqrstuvwxyz0123456789.")];
}

static void ignore(struct connection *connection, const struct property *property)
{
    if (looks_like_a_key(property->key) || text_equal(property->key, "acks"))
        strings_add(&connection->ignored_keys, property->key);
    properties_remove(&connection->properties, property->key);
}

static bool expand(struct connection *connection, struct property *property, struct error *error)
{
    char *value = expand_property(&connection->properties, property, error);
    if (!value)
        return property_blame(property, error);
    free(property->value);
    property->value = value;
    /* Templates leave keys empty; to Java an empty algorithm means "do not check". */
    if (!*value && text_equal(property->key, "ssl.endpoint.identification.algorithm"))
        mem_replace(&property->value, "none");
    else if (!*value && starts_with_any(property->key, connecting_prefixes))
        properties_remove(&connection->properties, property->key);
    return true;
}

static bool filter_and_expand(struct connection *connection, struct error *error)
{
    map_each(walk, &connection->properties.by_key) {
        struct property *property = walk.value;
        if (starts_with_any(property->key, elsewhere_prefixes))
            continue;
        if (starts_with_any(property->key, unsafe_prefixes) ||
            (property->foreign && !starts_with_any(property->key, connecting_prefixes)))
            ignore(connection, property);
        else if (!expand(connection, property, error))
            return false;
    }
    return true;
}

bool connection_refuse_no_address(struct error *error)
{
    return error_set(error, "no cluster to open: give -b HOST:PORT, or try `lagtop demo`, which needs none");
}

static bool is_loopback(const struct address *address)
{
    return text_equal(address->host, "localhost") || text_equal(address->host, "127.0.0.1");
}

/* A bootstrap address that --map-address leads to is replaced by the advertised one, which is the name in the
 * certificate. */
static void rename_seed(const struct connection *connection, struct address *seed)
{
    vec_each(route, &connection->routes) {
        const struct address *end = &route->reachable;
        if (address_equal(end, seed) || (end->port == seed->port && is_loopback(end) && is_loopback(seed))) {
            *seed = route->advertised;
            return;
        }
    }
}

static bool resolve_addresses(struct connection *connection, struct error *error)
{
    struct property *servers = properties_find(&connection->properties, "bootstrap.servers");
    if (!servers)
        return connection_refuse_no_address(error);
    if (!address_parse_list(servers->value, &connection->seeds, error))
        return property_blame(servers, error);
    vec_each(text, &connection->given_routes) {
        struct route route;
        if (!address_parse_route(*text, &route, error))
            return false;
        vec_push(&connection->routes, route);
    }

    free(servers->value);
    servers->value = address_show_list(&connection->seeds);
    vec_each(seed, &connection->seeds) {
        /* Event Hubs drops a connection after 240 s of silence. */
        if (text_ends_with(seed->host, ".servicebus.windows.net"))
            properties_default(&connection->properties, "metadata.max.age.ms", "180000");
        rename_seed(connection, seed);
    }
    return true;
}

static bool resolve_protocol(struct connection *connection, struct error *error)
{
    struct properties *properties = &connection->properties;
    if (sasl_is_implied(connection))
        properties_default(properties, "security.protocol", "SASL_SSL");
    properties_default(properties, "security.protocol", "PLAINTEXT");
    bool both = properties_is(properties, "security.protocol", "SASL_SSL");
    connection->uses_tls = both || properties_is(properties, "security.protocol", "SSL");
    connection->uses_sasl = both || properties_is(properties, "security.protocol", "SASL_PLAINTEXT");
    if (properties_is(properties, "security.protocol", connection_protocol(connection)))
        return true;
    const struct property *protocol = properties_find(properties, "security.protocol");
    error_set(error, "'%s' is not one of PLAINTEXT, SSL, SASL_PLAINTEXT, SASL_SSL", protocol->value);
    return property_blame(protocol, error);
}

bool connection_resolve(struct connection *connection, struct error *error)
{
    if (!filter_and_expand(connection, error) || !resolve_addresses(connection, error) ||
        !resolve_protocol(connection, error) || !java_classes_check(connection, error) ||
        !sasl_resolve(connection, error) || !tls_resolve(connection, error))
        return false;
    map_each(walk, &connection->properties.by_key) {
        const struct property *property = walk.value;
        if (starts_with_any(property->key, elsewhere_prefixes))
            properties_remove(&connection->properties, property->key);
        else if (is_javas_own(property))
            ignore(connection, property);
        else if (property_is_secret(property->key))
            connection_add_secret(connection, property->value);
    }
    return true;
}

struct address connection_route(const struct connection *connection, const struct address *advertised)
{
    struct address reachable = *advertised;
    vec_each(route, &connection->routes)
        if (address_equal(&route->advertised, advertised))
            reachable = route->reachable;
    return reachable;
}

const char *connection_protocol(const struct connection *connection)
{
    static const char *const names[2][2] = {{"PLAINTEXT", "SSL"}, {"SASL_PLAINTEXT", "SASL_SSL"}};
    return names[connection->uses_sasl][connection->uses_tls];
}

const char *connection_mechanism(const struct connection *connection)
{
    const char *mechanism = properties_value(&connection->properties, "sasl.mechanism");
    return mechanism ? mechanism : "GSSAPI";
}

void connection_add_secret(struct connection *connection, const char *secret)
{
    if (secret)
        strings_add(&connection->secrets, secret);
}

void connection_put_redacted(const struct connection *connection, struct buffer *out, const char *text)
{
    while (*text) {
        size_t longest = 0;
        vec_each(secret, &connection->secrets)
            if (text_starts_with(text, *secret) && strlen(*secret) > longest)
                longest = strlen(*secret);
        bool hides = longest >= SHORTEST_REDACTED;
        buffer_append(out, hides ? "***" : text, hides ? 3 : 1);
        text += hides ? longest : 1;
    }
}

static void finish(void *block)
{
    struct connection *connection = block;
    char *texts[] = {connection->token_command, connection->aws_profile, connection->aws_region,
                     connection->cache->token};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        free(texts[i]);
    struct strings *lists[] = {&connection->given_properties, &connection->given_routes,
                               &connection->ignored_keys, &connection->secrets};
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        strings_free(lists[i]);
    token_source_free(&connection->token);
    properties_free(&connection->properties);
    vec_free(&connection->seeds);
    vec_free(&connection->routes);
    pthread_mutex_destroy(&connection->cache->lock);
    free(connection->cache);
}

struct connection *connection_new(void)
{
    struct connection *connection = shared_new(sizeof *connection, finish);
    connection->cache = mem_alloc(sizeof *connection->cache);
    pthread_mutex_init(&connection->cache->lock, NULL);
    return connection;
}

bool connection_equal(const struct connection *a, const struct connection *b)
{
    bool equal = map_count(&a->properties.by_key) == map_count(&b->properties.by_key) &&
                 a->seeds.count == b->seeds.count && strings_equal(&a->given_routes, &b->given_routes) &&
                 text_equal(a->token_command, b->token_command) &&
                 text_equal(a->aws_profile, b->aws_profile) && text_equal(a->aws_region, b->aws_region) &&
                 token_source_equal(&a->token, &b->token);
    map_each(walk, &a->properties.by_key)
        equal = equal && text_equal(((const struct property *)walk.value)->value,
                                    properties_value(&b->properties, walk.key));
    for (size_t i = 0; equal && i < a->seeds.count; i++)
        equal = address_equal(&a->seeds.items[i], &b->seeds.items[i]);
    return equal;
}
