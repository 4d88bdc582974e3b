#include "config/connection/tls.h"

#include "base/text.h"
#include "config/connection/key_store.h"
#include "config/expand.h"
#include "config/text_file.h"

#include <sys/stat.h>

static const char *const trust_keys[] = {"ssl.truststore.location", "ssl.ca.location", "ssl.ca.pem", NULL};
static const char *const key_keys[] = {"ssl.keystore.location", "ssl.key.location", "ssl.key.pem", NULL};
static const char *const certificate_keys[] = {"ssl.keystore.location", "ssl.certificate.location",
                                               "ssl.certificate.pem", NULL};
static const char *const access_keys[] = {"ssl.truststore.password", "ssl.truststore.type",
                                          "ssl.keystore.password",   "ssl.keystore.type",
                                          "ssl.key.password",        NULL};

/* Of several ways to say one thing, the one from the highest layer; or NULL. */
static const struct property *highest_ranked(const struct properties *properties, const char *const *keys)
{
    const struct property *best = NULL;
    for (; *keys; keys++) {
        const struct property *property = properties_find(properties, *keys);
        if (property && (!best || property->rank > best->rank))
            best = property;
    }
    return best;
}

static void remove_all(struct properties *properties, const char *const *keys)
{
    for (; *keys; keys++)
        properties_remove(properties, *keys);
}

static bool read_file(struct key_store *store, const char *path, const struct store_access *access,
                      struct error *error)
{
    struct buffer bytes = {0};
    bool ok = text_file_read_bytes(path, &bytes, error) && (key_store_parse(store, &bytes, access, error) ||
                                                            error_set(error, "%s: %s", path, error->text));
    buffer_free(&bytes);
    return ok;
}

/* The property is a path, or is PEM itself. */
static bool read_property(struct key_store *store, const struct property *property,
                          const struct store_access *access, struct error *error)
{
    struct buffer pem = {0};
    char *path = NULL;
    if (text_ends_with(property->key, ".pem"))
        buffer_puts(&pem, property->value);
    else
        path = expand_path(property->value, property->file);
    bool ok = path ? read_file(store, path, access, error) : key_store_parse(store, &pem, access, error);
    buffer_free(&pem);
    free(path);
    return ok || property_blame(property, error);
}

/* A folder of certificates, or librdkafka's word for "look in the usual places"; NULL for what lagtop reads
 * itself. The caller frees it. */
static char *location_for_librdkafka(const struct property *source)
{
    if (!text_equal(source->key, "ssl.ca.location"))
        return NULL;
    if (text_equal(source->value, "probe"))
        return mem_strdup(source->value);
    char *path = expand_path(source->value, source->file);
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISDIR(status.st_mode))
        mem_replace(&path, NULL);
    return path;
}

static void set_and_free(struct properties *properties, const char *key, char *value)
{
    properties_default(properties, key, value);
    free(value);
}

static bool resolve_trust(struct properties *properties, struct error *error)
{
    const struct property *source = highest_ranked(properties, trust_keys);
    if (!source)
        return true;
    char *location = location_for_librdkafka(source);
    if (location) {
        remove_all(properties, trust_keys);
        set_and_free(properties, "ssl.ca.location", location);
        return true;
    }
    struct key_store store = {0};
    struct store_access access = {properties_value(properties, "ssl.truststore.password"),
                                  .password_name = "ssl.truststore.password"};
    bool ok = read_property(&store, source, &access, error) &&
              (store.certificates.count || error_set(error, "it holds no certificate") ||
               property_blame(source, error));
    remove_all(properties, trust_keys);
    if (ok)
        set_and_free(properties, "ssl.ca.pem", key_store_certificates(&store));
    key_store_free(&store);
    return ok;
}

static bool read_identity(struct key_store *store, const struct properties *properties,
                          const struct property *key, struct error *error)
{
    const struct property *certificate = highest_ranked(properties, certificate_keys);
    struct store_access access = {properties_value(properties, "ssl.keystore.password"),
                                  "ssl.keystore.password", properties_value(properties, "ssl.key.password"),
                                  .wants_key = true};
    if (!read_property(store, key, &access, error) ||
        (certificate && certificate != key && !read_property(store, certificate, &access, error)))
        return false;
    /* Java is content with a key store that holds no key, and then offers no certificate. */
    if (store->key || text_equal(key->key, "ssl.keystore.location"))
        return true;
    error_set(error, "there is no private key: set ssl.key.location to the file that has it");
    return property_blame(key, error);
}

static bool resolve_identity(struct properties *properties, struct error *error)
{
    const struct property *key = highest_ranked(properties, key_keys);
    if (!key)
        key = highest_ranked(properties, certificate_keys); /* whose file may hold the key as well */
    if (!key)
        return true;
    struct key_store store = {0};
    bool ok = read_identity(&store, properties, key, error);
    char *chain = ok && store.key ? key_store_chain(&store) : NULL;
    if (ok && store.key && !chain) {
        error_set(error, "no certificate belongs to this private key: check ssl.certificate.location");
        ok = property_blame(key, error);
    }
    remove_all(properties, key_keys);
    remove_all(properties, certificate_keys);
    if (chain) {
        set_and_free(properties, "ssl.certificate.pem", chain);
        set_and_free(properties, "ssl.key.pem", key_store_key(&store));
    }
    key_store_free(&store);
    return ok;
}

bool tls_read_stores(struct properties *properties, struct error *error)
{
    return resolve_trust(properties, error) && resolve_identity(properties, error);
}

bool tls_resolve(struct connection *connection, struct error *error)
{
    struct properties *properties = &connection->properties;
    if (connection->uses_tls && !tls_read_stores(properties, error))
        return false;
    if (!connection->uses_tls) {
        remove_all(properties, trust_keys);
        remove_all(properties, key_keys);
        remove_all(properties, certificate_keys);
    }
    remove_all(properties, access_keys);
    return true;
}
