#include "config/connection/token_endpoint.h"

#include "base/text.h"
#include "config/connection/tls.h"

static void move(struct properties *from, const char *key, struct properties *to, const char *new_key)
{
    const struct property *property = properties_find(from, key);
    if (property)
        properties_derive(to, property, new_key, property->value);
    properties_remove(from, key);
}

static void add_options(struct properties *stores, struct jaas *jaas, const char *prefix)
{
    struct property source = {.origin = "the JAAS entry", .file = jaas->file};
    map_each(walk, &jaas->options) {
        const char *key = text_starts_with(walk.key, prefix) ? walk.key + strlen(prefix) : "";
        if (text_starts_with(key, "ssl.truststore.") || text_starts_with(key, "ssl.keystore.") ||
            text_equal(key, "ssl.key.password")) {
            source.key = (char *)key;
            source.value = (char *)jaas_option(jaas, walk.key);
            if (*source.value)
                properties_add(stores, &source);
        }
    }
}

bool token_endpoint_resolve_tls(struct connection *connection, struct jaas *jaas, const char *prefix,
                                struct error *error)
{
    struct properties stores = {.last_rank = connection->properties.last_rank};
    move(&connection->properties, "https.ca.location", &stores, "ssl.ca.location");
    move(&connection->properties, "https.ca.pem", &stores, "ssl.ca.pem");
    add_options(&stores, jaas, prefix);
    bool ok =
        tls_read_stores(&stores, error) || error_set(error, "the token endpoint's TLS: %s", error->text);
    if (ok && properties_find(&stores, "ssl.ca.location") &&
        !properties_is(&stores, "ssl.ca.location", "probe"))
        ok = error_set(error, "https.ca.location is a folder: name the CA's file");

    struct token_request *request = &connection->token.request;
    request->trusted_pem = properties_take(&stores, "ssl.ca.pem");
    request->certificate_pem = properties_take(&stores, "ssl.certificate.pem");
    request->key_pem = properties_take(&stores, "ssl.key.pem");
    properties_free(&stores);
    return ok;
}

void token_endpoint_set_login(struct connection *connection, const char *id, const char *secret)
{
    connection->token.request.user = mem_strdup(id);
    connection->token.request.password = mem_strdup(secret);
    connection_add_secret(connection, secret);
}
