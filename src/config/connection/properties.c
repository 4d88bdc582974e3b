#include "config/connection/properties.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

static const struct {
    const char *alias, *key;
} aliases[] = {
    {"metadata.broker.list", "bootstrap.servers"},
    {"sasl.mechanisms", "sasl.mechanism"},
    {"sasl.oauthbearer.client.credentials.client.id", "sasl.oauthbearer.client.id"},
    {"sasl.oauthbearer.client.credentials.client.secret", "sasl.oauthbearer.client.secret"},
    {"ssl.truststore.certificates", "ssl.ca.pem"},
    {"ssl.keystore.certificate.chain", "ssl.certificate.pem"},
    {"ssl.keystore.key", "ssl.key.pem"},
};

static char *canonical_key(const char *key)
{
    for (size_t i = 0; i < COUNT_OF(aliases); i++)
        if (strcasecmp(key, aliases[i].alias) == 0)
            return mem_strdup(aliases[i].key);
    char *lower = mem_strdup(key);
    for (char *at = lower; *at; at++)
        *at = (char)tolower((unsigned char)*at);
    return lower;
}

static void free_property(void *block)
{
    struct property *property = block;
    if (!property)
        return;
    free(property->key);
    free(property->value);
    free(property->origin);
    free(property->file);
    free(property);
}

static void put(struct properties *properties, const struct property *source, const char *key,
                const char *value, size_t rank)
{
    struct property *copy = mem_alloc(sizeof *copy);
    *copy = (struct property){canonical_key(key),       mem_strdup(value), mem_strdup(source->origin),
                              mem_strdup(source->file), source->foreign,   rank};
    /* Removed first, so that the map's order is the order of arrival. */
    free_property(map_remove(&properties->by_key, copy->key));
    map_put(&properties->by_key, copy->key, copy);
}

void properties_add(struct properties *properties, const struct property *property)
{
    put(properties, property, property->key, property->value, ++properties->last_rank);
}

void properties_derive(struct properties *properties, const struct property *source, const char *key,
                       const char *value)
{
    const struct property *present = properties_find(properties, key);
    if (!present || present->rank <= source->rank)
        put(properties, source, key, value, source->rank);
}

void properties_default(struct properties *properties, const char *key, const char *value)
{
    if (!properties_find(properties, key))
        put(properties, &(struct property){.origin = "lagtop"}, key, value, 0);
}

void properties_remove(struct properties *properties, const char *key)
{
    free_property(map_remove(&properties->by_key, key));
}

char *properties_take(struct properties *properties, const char *key)
{
    char *value = mem_strdup(properties_value(properties, key));
    properties_remove(properties, key);
    return value;
}

void properties_free(struct properties *properties)
{
    map_free(&properties->by_key, free_property);
}

struct property *properties_find(const struct properties *properties, const char *key)
{
    char *canonical = canonical_key(key);
    struct property *property = map_get(&properties->by_key, canonical);
    free(canonical);
    return property;
}

const char *properties_value(const struct properties *properties, const char *key)
{
    const struct property *property = properties_find(properties, key);
    return property ? property->value : NULL;
}

bool properties_is(const struct properties *properties, const char *key, const char *value)
{
    const char *present = properties_value(properties, key);
    return present && strcasecmp(present, value) == 0;
}

bool property_blame(const struct property *property, struct error *error)
{
    return error_set(error, "%s: %s: %s", property->origin, property->key, error->text);
}

bool property_is_secret(const char *key)
{
    static const char *const marks[] = {
        "password",     "passphrase",         "secret",         "jaas",      "key.pem",
        "keystore.key", "oauthbearer.config", "auth.user.info", "auth.token"};
    for (size_t i = 0; i < COUNT_OF(marks); i++)
        if (strstr(key, marks[i]))
            return true;
    return false;
}

bool property_check_pair(const char *text, struct error *error)
{
    return (text[0] != '=' && strchr(text, '=')) || error_set(error, "expected KEY=VALUE");
}
