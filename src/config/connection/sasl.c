#include "config/connection/sasl.h"

#include "base/text.h"
#include "config/connection/java_classes.h"
#include "config/connection/kafka_opts.h"
#include "config/connection/kerberos.h"
#include "config/connection/oauth.h"
#include "config/connection/strimzi.h"
#include "config/text_file.h"

#include <string.h>
#include <strings.h>

struct jaas_translation {
    const char *option, *key;
    bool key_wins; /* in Java, where one file has both */
};

static const struct jaas_translation kafka_options[] = {
    {"username", .key = "sasl.username"},
    {"password", .key = "sasl.password"},
    {"principal", .key = "sasl.kerberos.principal"},
    {"serviceName", .key = "sasl.kerberos.service.name"},
    {"clientId", .key = "sasl.oauthbearer.client.id", .key_wins = true},
    {"clientSecret", .key = "sasl.oauthbearer.client.secret", .key_wins = true},
    {"scope", .key = "sasl.oauthbearer.scope", .key_wins = true},
    {0},
};
static const struct jaas_translation keytab_options[] = {{"keyTab", .key = "sasl.kerberos.keytab"}, {0}};
static const struct jaas_translation strimzi_options[] = {
    {"oauth.client.id", .key = "sasl.oauthbearer.client.id"},
    {"oauth.client.secret", .key = "sasl.oauthbearer.client.secret"},
    {"oauth.scope", .key = "sasl.oauthbearer.scope"},
    {"oauth.token.endpoint.uri", .key = TOKEN_ENDPOINT_KEY},
    {0},
};

bool sasl_is_implied(const struct connection *connection)
{
    return connection->token_command ||
           properties_is(&connection->properties, "sasl.mechanism", "AWS_MSK_IAM") ||
           (connection->aws_profile && !properties_find(&connection->properties, "sasl.mechanism"));
}

bool sasl_needs_password(const struct connection *connection)
{
    const char *mechanism = connection_mechanism(connection);
    return connection->uses_sasl && (text_equal(mechanism, "PLAIN") || text_starts_with(mechanism, "SCRAM-"));
}

/* Kafka's tools also take the login from a file that is named in $KAFKA_OPTS. */
static bool read_jaas_file(struct jaas *jaas, struct error *error)
{
    char *path = kafka_opts_value("java.security.auth.login.config");
    if (!path)
        return true;
    char *text = text_file_read(path + (*path == '='), error); /* == means "this file alone" */
    bool ok = text && (jaas_parse_file(text, jaas, error) || error_set(error, "%s: %s", path, error->text));
    free(text);
    free(path);
    return ok || error_set(error, "$KAFKA_OPTS: %s", error->text);
}

static void translate(struct properties *properties, struct jaas *jaas, const struct jaas_translation *rows)
{
    const struct property *entry = properties_find(properties, "sasl.jaas.config");
    const struct property *source = entry ? entry : &(struct property){.origin = "$KAFKA_OPTS"};
    for (const struct jaas_translation *row = rows; row->option; row++) {
        const char *value = jaas_option(jaas, row->option);
        const struct property *present = properties_find(properties, row->key);
        /* Within Java's file the order of the lines does not count. */
        bool in_one_file = present && present->foreign && source->foreign;
        if (!value || (in_one_file && row->key_wins))
            continue;
        if (in_one_file)
            properties_remove(properties, row->key);
        properties_derive(properties, source, row->key, value);
    }
}

static bool read_jaas(struct connection *connection, struct jaas *jaas, struct error *error)
{
    struct properties *properties = &connection->properties;
    const struct property *entry = properties_find(properties, "sasl.jaas.config");
    if (entry && !jaas_parse(entry->value, jaas, error))
        return property_blame(entry, error);
    bool has_other_login = properties_find(properties, "sasl.username") || sasl_is_implied(connection);
    if (!entry && !has_other_login && !read_jaas_file(jaas, error))
        return false;
    if (jaas_is_true(jaas, "tokenauth"))
        return error_set(error,
                         "librdkafka cannot log in with a delegation token (tokenauth): use a SCRAM user");
    const struct property *user = properties_find(properties, "sasl.username");
    bool is_replaced = connection->token_command || (user && !user->foreign);
    if (!is_replaced && !java_classes_check_module(jaas->module, error))
        return false;

    jaas->file = entry ? entry->file : NULL;
    translate(properties, jaas, kafka_options);
    if (kerberos_uses_keytab(jaas))
        translate(properties, jaas, keytab_options);
    if (strimzi_is_used(properties, jaas)) {
        strimzi_add_environment(properties, jaas);
        translate(properties, jaas, strimzi_options);
    }
    return true;
}

static bool resolve_mechanism(struct connection *connection, const struct jaas *jaas, struct error *error)
{
    static const char *const known[] = {"PLAIN",       "SCRAM-SHA-256", "SCRAM-SHA-512",
                                        "OAUTHBEARER", "GSSAPI",        "AWS_MSK_IAM"};
    struct properties *properties = &connection->properties;
    if (connection->token_command)
        properties_default(properties, "sasl.mechanism", "OAUTHBEARER");
    if (connection->aws_profile)
        properties_default(properties, "sasl.mechanism", "AWS_MSK_IAM");
    if (jaas->module && text_ends_with(jaas->module, "PlainLoginModule"))
        properties_default(properties, "sasl.mechanism", "PLAIN");

    struct property *mechanism = properties_find(properties, "sasl.mechanism");
    if (!mechanism)
        return !properties_find(properties, "sasl.username") ||
               error_set(
                   error,
                   "a user is given but no sasl.mechanism: set it to PLAIN, SCRAM-SHA-256 or SCRAM-SHA-512");
    for (size_t i = 0; i < COUNT_OF(known); i++) {
        if (strcasecmp(mechanism->value, known[i]) == 0) {
            mem_replace(&mechanism->value, known[i]);
            return true;
        }
    }
    error_set(error,
              "'%s' is not one of PLAIN, SCRAM-SHA-256, SCRAM-SHA-512, OAUTHBEARER, GSSAPI, AWS_MSK_IAM",
              mechanism->value);
    return property_blame(mechanism, error);
}

static bool resolve_login(struct connection *connection, struct jaas *jaas, struct error *error)
{
    if (text_equal(connection_mechanism(connection), "GSSAPI"))
        return kerberos_resolve(&connection->properties, jaas, error);
    if (!sasl_needs_password(connection))
        return oauth_resolve(connection, jaas, error);
    if (properties_find(&connection->properties, "sasl.username"))
        return true;
    const struct property *entry = properties_find(&connection->properties, "sasl.jaas.config");
    if (!entry)
        return error_set(error, "%s needs a user: set sasl.username or sasl.jaas.config",
                         connection_mechanism(connection));
    error_set(error, "it has no username; if it goes on over several lines, end each with a backslash");
    return property_blame(entry, error);
}

bool sasl_resolve(struct connection *connection, struct error *error)
{
    struct jaas jaas = {0};
    bool ok = !connection->uses_sasl ||
              (read_jaas(connection, &jaas, error) && resolve_mechanism(connection, &jaas, error) &&
               resolve_login(connection, &jaas, error));
    map_each(walk, &jaas.options)
        if (!map_get(&jaas.used, walk.key))
            strings_add(&connection->ignored_keys, walk.key);
    jaas_free(&jaas);
    properties_remove(&connection->properties, "sasl.jaas.config");
    return ok;
}
