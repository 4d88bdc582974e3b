#include "config/connection/oauth.h"

#include "base/text.h"
#include "config/connection/java_classes.h"
#include "config/connection/msk_options.h"
#include "config/connection/strimzi.h"
#include "config/connection/unsecured_token.h"
#include "config/expand.h"
#include "config/text_file.h"

#define ASSERTION_PREFIX "sasl.oauthbearer.assertion."
#define URLENCODE_KEY "sasl.oauthbearer.header.urlencode"

static void take_extensions(struct connection *connection, struct jaas *jaas)
{
    struct strings *extensions = &connection->token.extensions;
    jaas_collect(jaas, "extension_", extensions);
    char *list = properties_take(&connection->properties, "sasl.oauthbearer.extensions"), *rest = list;
    for (char *pair; (pair = strsep(&rest, ","));) {
        if (!*text_trim(pair))
            continue;
        strings_add(extensions, text_trim(strsep(&pair, "=")));
        strings_add(extensions, pair ? text_trim(pair) : "");
    }
    free(list);
}

static bool use_secret(struct connection *connection, const struct oauth_client *client, struct error *error)
{
    struct properties *properties = &connection->properties;
    char **form = &connection->token.request.form;
    if (!client->id || !client->secret)
        return error_set(error,
                         "OIDC needs sasl.oauthbearer.client.id and sasl.oauthbearer.client.secret, or "
                         "clientId and clientSecret in sasl.jaas.config");
    bool encodes = properties_is(properties, URLENCODE_KEY, "true");
    properties_remove(properties, URLENCODE_KEY);
    void (*put)(struct buffer *, const char *) = encodes ? text_put_url_part : buffer_puts;
    struct buffer id = {0}, secret = {0};
    put(&id, client->id);
    put(&secret, client->secret);
    token_endpoint_set_login(connection, buffer_text(&id), buffer_text(&secret));
    buffer_free(&id);
    buffer_free(&secret);

    /* Java puts the scope into the form as it is, so a file for Java may have it encoded already. */
    if (client->scope && !encodes && properties_find(properties, LOGIN_HANDLER_KEY))
        *form = mem_format("scope=%s", client->scope);
    else
        token_form_add(form, "scope", client->scope);
    token_form_add(form, "grant_type", "client_credentials");
    return true;
}

/* A JWT is either the grant itself, or what the client logs in with (RFC 7523). */
static bool use_assertion(struct connection *connection, const struct oauth_client *client, bool is_grant,
                          struct error *error)
{
    struct token_request *request = &connection->token.request;
    const struct property *file = properties_find(&connection->properties, ASSERTION_PREFIX "file");
    if (!file)
        return error_set(error, "lagtop does not support " ASSERTION_PREFIX "private.key.file, and signs no "
                                "assertion: set " ASSERTION_PREFIX "file, or give --token-command");
    request->file = expand_path(file->value, file->file);
    request->file_field = mem_strdup(is_grant ? "assertion" : "client_assertion");
    properties_remove(&connection->properties, ASSERTION_PREFIX "file");
    token_form_add(&request->form, "scope", client->scope);
    if (is_grant) {
        token_form_add(&request->form, "grant_type", "urn:ietf:params:oauth:grant-type:jwt-bearer");
        return true;
    }
    token_form_add(&request->form, "grant_type", "client_credentials");
    token_form_add(&request->form, "client_assertion_type", JWT_ASSERTION_TYPE);
    token_form_add(&request->form, "client_id", client->id);
    return true;
}

/* lagtop asks the endpoint itself, since Debian's librdkafka is built without OIDC. */
static bool use_endpoint(struct connection *connection, struct jaas *jaas, const struct oauth_client *client,
                         struct error *error)
{
    const struct properties *properties = &connection->properties;
    connection->token.kind = TOKEN_OIDC;
    connection->token.setting = TOKEN_ENDPOINT_KEY;
    bool is_grant = java_class_is(properties_value(properties, TOKEN_RETRIEVER_KEY), "JwtBearerJwtRetriever");
    bool asserts = is_grant || properties_find(properties, ASSERTION_PREFIX "file") ||
                   properties_find(properties, ASSERTION_PREFIX "claim.iss");
    return (asserts ? use_assertion(connection, client, is_grant, error)
                    : use_secret(connection, client, error)) &&
           token_endpoint_resolve_tls(connection, jaas, "", error);
}

static void use_file_url(struct token_source *token)
{
    const char *scheme = text_starts_with(token->location, "file://") ? "file://" : "file:";
    token->kind = TOKEN_FILE;
    token->setting = TOKEN_ENDPOINT_KEY;
    mem_replace(&token->location, token->location + strlen(scheme));
}

static bool choose_source(struct connection *connection, struct jaas *jaas, const struct oauth_client *client,
                          struct error *error)
{
    struct properties *properties = &connection->properties;
    struct token_source *token = &connection->token;
    if (connection->token_command && !properties_is(properties, "sasl.mechanism", "AWS_MSK_IAM")) {
        token->kind = TOKEN_COMMAND;
        token->setting = "--token-command";
        return true;
    }
    if (msk_options_are_used(connection, jaas))
        return msk_options_resolve(connection, jaas, error);
    if (token->location && text_starts_with(token->location, "file:")) {
        use_file_url(token);
        return true;
    }
    if (strimzi_is_used(properties, jaas))
        return strimzi_resolve(connection, jaas, client, error);
    if (unsecured_token_is_used(properties, jaas))
        return unsecured_token_resolve(token, jaas, error);
    if (token->location)
        return use_endpoint(connection, jaas, client, error);
    if (connection->aws_profile || connection->aws_region)
        return msk_options_resolve(connection, jaas, error);
    return error_set(error, "OAUTHBEARER needs a source of tokens: set " TOKEN_ENDPOINT_KEY
                            ", or give --token-command");
}

/* Its own unsigned tokens, and the grants that only newer librdkafkas have. */
static bool is_left_to_librdkafka(const struct properties *properties)
{
    const char *grant = properties_value(properties, "sasl.oauthbearer.grant.type");
    return properties_is(properties, "enable.sasl.oauthbearer.unsecure.jwt", "true") ||
           properties_find(properties, "sasl.oauthbearer.metadata.authentication.type") ||
           (grant && !text_equal(grant, "client_credentials"));
}

bool oauth_resolve(struct connection *connection, struct jaas *jaas, struct error *error)
{
    struct properties *properties = &connection->properties;
    if (!connection->token_command && is_left_to_librdkafka(properties))
        return true;
    connection->token.location = properties_take(properties, TOKEN_ENDPOINT_KEY);
    struct oauth_client client = {properties_take(properties, "sasl.oauthbearer.client.id"),
                                  properties_take(properties, "sasl.oauthbearer.client.secret"),
                                  properties_take(properties, "sasl.oauthbearer.scope")};
    properties_remove(properties, "sasl.oauthbearer.method");
    properties_remove(properties, "sasl.oauthbearer.grant.type");
    connection_add_secret(connection, client.secret);
    take_extensions(connection, jaas);
    bool ok = choose_source(connection, jaas, &client, error);
    free(client.id);
    free(client.secret);
    free(client.scope);
    return ok;
}
