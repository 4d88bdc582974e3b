#include "source/kafka/connect/conf.h"

#include "base/nearest.h"
#include "base/text.h"
#include "base/units.h"
#include "config/connection/connection.h"

#include <inttypes.h>
#include <string.h>

enum {
    /* librdkafka refuses a socket.timeout.ms outside this range. */
    SHORTEST_SOCKET_TIMEOUT_MS = 10,
    LONGEST_SOCKET_TIMEOUT_MS = 300000,
};

/* clang-format off */
static const char *const defaults[] = {
    "client.id", "lagtop",
    "client.software.name", "lagtop",
    "client.software.version", LAGTOP_VERSION,
    "socket.keepalive.enable", "true",
    NULL,
};

static const char *const safeguards[] = {
    "allow.auto.create.topics", "false",
    "enable.auto.commit", "false",
    "enable.auto.offset.store", "false",
    "enable.metrics.push", "false",
    "log.thread.name", "false", /* failures are told apart by the start of their text */
    "log.connection.close", "true",
    "log.queue", "false",
    NULL,
};
/* clang-format on */

/* Ours may be unknown to an old librdkafka, which then does not do what they forbid either. */
static void set_all(rd_kafka_conf_t *conf, const char *const *pairs)
{
    for (; pairs && *pairs; pairs += 2)
        rd_kafka_conf_set(conf, pairs[0], pairs[1], NULL, 0);
}

static bool refuse_unknown(const struct property *property, struct error *error)
{
    static const char *const translated[] = {"sasl.jaas.config", "ssl.truststore.location",
                                             "ssl.truststore.password"};
    char *table = NULL;
    size_t size;
    FILE *stream = open_memstream(&table, &size);
    if (!stream)
        mem_exhausted();
    rd_kafka_conf_properties_show(stream);
    fclose(stream);

    struct nearest nearest = {.typed = property->key};
    for (size_t i = 0; i < COUNT_OF(translated); i++)
        nearest_offer(&nearest, translated[i]);
    for (char *rest = table, *line; (line = strsep(&rest, "\n"));)
        if (strstr(line, " | "))
            nearest_offer(&nearest, strsep(&line, " "));
    error_set(error, "%s: unknown property '%s'; did you mean '%s'?", property->origin, property->key,
              nearest.word);
    free(table);
    return false;
}

/* Whether the login would differ without a property that only later librdkafkas have. */
static bool login_needs(const struct connection *connection, const struct property *property)
{
    const char *mechanism = connection->uses_sasl ? connection_mechanism(connection) : "";
    if (text_equal(property->key, "client.dns.lookup"))
        return text_equal(mechanism, "GSSAPI") && strcasestr(property->value, "canonical");
    return text_equal(mechanism, "OAUTHBEARER") && connection->token.kind == TOKEN_NONE &&
           text_starts_with(property->key, "sasl.oauthbearer.");
}

static bool set_property(rd_kafka_conf_t *conf, const struct connection *connection,
                         const struct property *property, struct error *error)
{
    char reason[512];
    rd_kafka_conf_res_t result =
        rd_kafka_conf_set(conf, property->key, property->value, reason, sizeof reason);
    if (result == RD_KAFKA_CONF_OK)
        return true;
    if (result == RD_KAFKA_CONF_UNKNOWN && property->foreign && login_needs(connection, property)) {
        error_set(error, "librdkafka %s does not support it: use lagtop's tarball, which has a newer one",
                  rd_kafka_version_str());
        return property_blame(property, error);
    }
    if (result == RD_KAFKA_CONF_UNKNOWN)
        return property->foreign || refuse_unknown(property, error);
    /* Java's ranges differ, as in connections.max.idle.ms=-1. Only security must not be passed over. */
    if (property->foreign && !strstr(property->key, "ssl.") && !strstr(property->key, "sasl."))
        return true;
    error_set(error, "%s", property_is_secret(property->key) ? "librdkafka refuses the value" : reason);
    return property_blame(property, error);
}

/* The broker audits each lookup of a group that the user may not describe, so prefer one that they named. */
static const char *placeholder_group(const struct cluster_options *cluster)
{
    const char *given = properties_value(&cluster->connection->properties, "group.id");
    const struct strings *named = filter_named_groups(cluster->filter);
    return given && *given ? given : named->count ? named->items[0] : "lagtop";
}

rd_kafka_conf_t *conf_build(const struct cluster_options *cluster, const struct handle_spec *spec,
                            struct error *error)
{
    rd_kafka_conf_t *conf = rd_kafka_conf_new();
    set_all(conf, defaults);
    set_all(conf, spec->defaults);
    if (spec->socket_timeout_ms) {
        const int64_t timeout_ms =
            min64(max64(spec->socket_timeout_ms, SHORTEST_SOCKET_TIMEOUT_MS), LONGEST_SOCKET_TIMEOUT_MS);
        rd_kafka_conf_set(conf, "socket.timeout.ms", units_label("%" PRId64, timeout_ms).text, NULL, 0);
    }
    map_each(walk, &cluster->connection->properties.by_key) {
        if (!text_equal(walk.key, "group.id") &&
            !set_property(conf, cluster->connection, walk.value, error)) {
            rd_kafka_conf_destroy(conf);
            return NULL;
        }
    }
    char *seeds = address_show_list(&cluster->connection->seeds);
    rd_kafka_conf_set(conf, "bootstrap.servers", seeds, NULL, 0);
    free(seeds);
    if (spec->type == RD_KAFKA_CONSUMER && !spec->groupless)
        rd_kafka_conf_set(conf, "group.id", placeholder_group(cluster), NULL, 0);
    set_all(conf, safeguards);
    rd_kafka_conf_set(conf, "isolation.level",
                      spec->reads_uncommitted ? "read_uncommitted" : "read_committed", NULL, 0);
    set_all(conf, spec->forced);
    return conf;
}
