#include "config/schema_options.h"

#include "base/shared.h"
#include "base/text.h"
#include "config/connection/tls.h"
#include "config/curl_setup.h"
#include "config/expand.h"
#include "config/text_file.h"

#include <string.h>

#define FIELD(name) offsetof(struct schema_options, name)
#define READERS (IN(DASHBOARD) | IN(PEEK))
#define PREFIX "schema.registry."

const struct option_spec schema_option_table[] = {
    {"schema-registry", 0, OPTION_TEXT, FIELD(url), READERS, "URL",
     .help = "decode records with its schemas"},
    {"descriptor-set", 0, OPTION_PATH, FIELD(descriptor_set), READERS, "FILE",
     .help = "decode Protobuf with the output of `protoc -o`"},
    {"message-type", 0, OPTION_TEXT, FIELD(message_type), READERS, "NAME",
     .help = "which message of that file the values are"},
    {0},
};

struct properties schema_options_take_properties(struct properties *all)
{
    struct properties own = {0};
    map_each(walk, &all->by_key) {
        struct property property = *(struct property *)walk.value;
        if (text_starts_with(property.key, "config.providers")) /* for expanding the others */
            properties_add(&own, &property);
        if (text_starts_with(property.key, PREFIX))
            property.key += strlen(PREFIX);
        else if (!text_starts_with(property.key, "basic.auth.") &&
                 !text_starts_with(property.key, "bearer.auth."))
            continue;
        if (*property.value)
            properties_add(&own, &property);
        properties_remove(all, walk.key);
    }
    return own;
}

static void finish(void *block)
{
    struct registry_login *login = block;
    char *texts[] = {login->problem,        login->user_info,       login->token,  login->trusted_pem,
                     login->trusted_folder, login->certificate_pem, login->key_pem};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        free(texts[i]);
    strings_free(&login->urls);
    strings_free(&login->headers);
}

/* The caller frees it. NULL if the URL has no such part. */
static char *part_of(CURLU *url, CURLUPart part, unsigned flags)
{
    char *text = NULL;
    curl_url_get(url, part, &text, flags);
    char *copy = mem_strdup(text);
    curl_free(text);
    return copy;
}

/* A login in the URL is taken out of it, since the URL is shown in messages. */
static bool add_url(struct registry_login *login, const char *text, struct error *error)
{
    CURLU *url = curl_url();
    if (!url)
        mem_exhausted();
    const bool ok = curl_url_set(url, CURLUPART_URL, text, CURLU_GUESS_SCHEME) == CURLUE_OK;
    char *user = part_of(url, CURLUPART_USER, CURLU_URLDECODE);
    char *password = part_of(url, CURLUPART_PASSWORD, CURLU_URLDECODE);
    if (user && !login->user_info)
        login->user_info = mem_format("%s:%s", user, password ? password : "");
    const CURLUPart dropped[] = {CURLUPART_USER, CURLUPART_PASSWORD, CURLUPART_QUERY, CURLUPART_FRAGMENT};
    for (size_t i = 0; i < COUNT_OF(dropped); i++)
        curl_url_set(url, dropped[i], NULL, 0);
    char *plain = part_of(url, CURLUPART_URL, 0);
    const bool is_http =
        ok && plain && (text_starts_with(plain, "http://") || text_starts_with(plain, "https://"));
    while (is_http && text_ends_with(plain, "/"))
        plain[strlen(plain) - 1] = '\0';
    if (is_http)
        strings_add(&login->urls, plain);
    free(plain);
    free(password);
    free(user);
    curl_url_cleanup(url);
    return is_http ||
           error_set(error, "the schema registry's URL is not valid: write it like https://registry:8081");
}

static bool add_urls(struct registry_login *login, const char *list, struct error *error)
{
    char *copy = mem_strdup(list), *rest = copy;
    bool ok = true;
    for (char *url; ok && (url = strsep(&rest, ","));)
        if (*(url = text_trim(url)) || !login->urls.count)
            ok = add_url(login, url, error);
    free(copy);
    return ok;
}

static bool expand_all(struct properties *own, struct error *error)
{
    map_each(walk, &own->by_key) {
        struct property *property = walk.value;
        char *value = expand_property(own, property, error);
        if (!value)
            return property_blame(property, error);
        free(property->value);
        property->value = value;
        if (text_starts_with(property->key, "bearer.") && strpbrk(text_trim(value), "\r\n"))
            return error_set(error, "it has more than one line") || property_blame(property, error);
    }
    return true;
}

static void add_header(struct registry_login *login, const char *name, const char *value)
{
    if (value)
        vec_push(&login->headers, mem_format("%s: %s", name, value));
}

static void take_login(struct registry_login *login, const struct properties *own,
                       const struct properties *of_kafka)
{
    const char *user = properties_value(of_kafka, "sasl.username");
    const char *password = properties_value(of_kafka, "sasl.password");
    if (!login->user_info && properties_is(own, "basic.auth.credentials.source", "SASL_INHERIT") && user &&
        password)
        login->user_info = mem_format("%s:%s", user, password);
    else if (!login->user_info)
        login->user_info = mem_strdup(properties_value(own, "basic.auth.user.info"));
    login->token = mem_strdup(properties_value(own, "bearer.auth.token"));
    add_header(login, "target-sr-cluster", properties_value(own, "bearer.auth.logical.cluster"));
    add_header(login, "Confluent-Identity-Pool-Id", properties_value(own, "bearer.auth.identity.pool.id"));
    login->trusted_pem = mem_strdup(properties_value(own, "ssl.ca.pem"));
    if (!properties_is(own, "ssl.ca.location", "probe"))
        login->trusted_folder = mem_strdup(properties_value(own, "ssl.ca.location"));
    login->certificate_pem = mem_strdup(properties_value(own, "ssl.certificate.pem"));
    login->key_pem = mem_strdup(properties_value(own, "ssl.key.pem"));
}

static bool read_properties(struct registry_login *login, struct properties *own,
                            const struct properties *of_kafka, struct error *error)
{
    if (!expand_all(own, error) || !tls_read_stores(own, error))
        return false;
    take_login(login, own, of_kafka);
    return login->urls.count || add_urls(login, properties_value(own, "url"), error);
}

bool schema_options_resolve(struct schema_options *options, struct properties *own,
                            const struct properties *of_kafka, struct error *error)
{
    if (options->message_type && !options->descriptor_set)
        return error_set(error,
                         "--message-type names a message of a descriptor set: give --descriptor-set too");
    if (!options->url && !properties_find(own, "url"))
        return true;
    struct registry_login *login = shared_new(sizeof *login, finish);
    options->registry = login;
    if (options->url && !add_urls(login, options->url, error))
        return false;
    if (!read_properties(login, own, of_kafka, error))
        login->problem = mem_strdup(error->text);
    return true;
}
