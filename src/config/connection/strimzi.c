#include "config/connection/strimzi.h"

#include "base/text.h"
#include "base/units.h"
#include "config/connection/java_classes.h"
#include "config/connection/kafka_opts.h"
#include "config/expand.h"

#include <ctype.h>

#define HANDLER "JaasClientOauthLoginCallbackHandler"

/* Those that bear on the login. The others set timeouts, metrics, or the name in the client's own log. */
static const char *const option_names[] = {
    "oauth.access.token",
    "oauth.access.token.location",
    "oauth.audience",
    "oauth.client.assertion",
    "oauth.client.assertion.location",
    "oauth.client.assertion.type",
    "oauth.client.credentials.grant.type",
    "oauth.client.id",
    "oauth.client.secret",
    "oauth.max.token.expiry.seconds",
    "oauth.password.grant.password",
    "oauth.password.grant.username",
    "oauth.refresh.token",
    "oauth.refresh.token.location",
    "oauth.scope",
    "oauth.ssl.endpoint.identification.algorithm",
    "oauth.ssl.truststore.certificates",
    "oauth.ssl.truststore.location",
    "oauth.ssl.truststore.password",
    "oauth.token.endpoint.uri",
};

bool strimzi_is_used(const struct properties *properties, const struct jaas *jaas)
{
    const char *handler = properties_value(properties, LOGIN_HANDLER_KEY);
    return handler ? java_class_is(handler, HANDLER) : jaas_has_prefix(jaas, "oauth.");
}

static char *outside_value(const char *name)
{
    char *variable = mem_strdup(name), *value = kafka_opts_value(name);
    for (char *at = variable; *at; at++)
        *at = (char)(*at == '.' ? '_' : toupper((unsigned char)*at));
    if (!value)
        value = mem_strdup(getenv(variable) ? getenv(variable) : getenv(name));
    free(variable);
    return value;
}

void strimzi_add_environment(const struct properties *properties, struct jaas *jaas)
{
    if (!java_class_is(properties_value(properties, LOGIN_HANDLER_KEY), HANDLER))
        return;
    for (size_t i = 0; i < COUNT_OF(option_names); i++) {
        char *value = outside_value(option_names[i]);
        if (value)
            jaas_set(jaas, option_names[i], value);
        free(value);
    }
}

/* A token that is given as option `name`, or in the file that `name`.location names, which outranks it. */
struct given_token {
    const char *text, *path;
};

static bool find_token(struct connection *connection, struct jaas *jaas, const char *name,
                       struct given_token *token)
{
    char *location = mem_format("%s.location", name);
    token->path = jaas_option(jaas, location);
    token->text = token->path ? NULL : jaas_option(jaas, name);
    connection_add_secret(connection, token->text);
    free(location);
    return token->path || token->text;
}

static void add_token(struct token_request *request, const struct jaas *jaas, const char *field,
                      struct given_token token)
{
    token_form_add(&request->form, field, token.text);
    if (token.path) {
        request->file_field = mem_strdup(field);
        request->file = expand_path(token.path, jaas->file);
    }
}

static const char *option_or(struct jaas *jaas, const char *name, const char *usual)
{
    const char *value = jaas_option(jaas, name);
    return value ? value : usual;
}

static bool use_password(struct connection *connection, struct jaas *jaas, struct error *error)
{
    char **form = &connection->token.request.form;
    const char *password = jaas_option(jaas, "oauth.password.grant.password");
    token_form_add(form, "grant_type", "password");
    token_form_add(form, "username", jaas_option(jaas, "oauth.password.grant.username"));
    token_form_add(form, "password", password);
    connection_add_secret(connection, password);
    return password || error_set(error, "oauth.password.grant.username needs oauth.password.grant.password");
}

static bool use_client(struct connection *connection, struct jaas *jaas, const struct oauth_client *client,
                       struct error *error)
{
    struct token_request *request = &connection->token.request;
    token_form_add(&request->form, "grant_type",
                   option_or(jaas, "oauth.client.credentials.grant.type", "client_credentials"));
    if (client->secret)
        return true;
    struct given_token assertion;
    if (!find_token(connection, jaas, "oauth.client.assertion", &assertion))
        return error_set(error, "oauth.client.id needs oauth.client.secret, oauth.client.assertion, "
                                "oauth.refresh.token or oauth.password.grant.username");
    token_form_add(&request->form, "client_assertion_type",
                   option_or(jaas, "oauth.client.assertion.type", JWT_ASSERTION_TYPE));
    add_token(request, jaas, "client_assertion", assertion);
    return true;
}

/* In Strimzi's order of precedence. */
static bool choose_grant(struct connection *connection, struct jaas *jaas, const struct oauth_client *client,
                         struct error *error)
{
    struct token_request *request = &connection->token.request;
    struct given_token refresh;
    bool refreshes = find_token(connection, jaas, "oauth.refresh.token", &refresh);
    if (client->secret)
        token_endpoint_set_login(connection, client->id, client->secret);
    if (refreshes || !client->secret)
        token_form_add(&request->form, "client_id", client->id);
    if (refreshes) {
        token_form_add(&request->form, "grant_type", "refresh_token");
        add_token(request, jaas, "refresh_token", refresh);
        return true;
    }
    if (jaas_option(jaas, "oauth.password.grant.username"))
        return use_password(connection, jaas, error);
    return use_client(connection, jaas, client, error);
}

static bool use_endpoint(struct connection *connection, struct jaas *jaas, const struct oauth_client *client,
                         struct error *error)
{
    struct token_source *token = &connection->token;
    if (!token->location || !client->id)
        return error_set(error, "Strimzi's login needs oauth.token.endpoint.uri and oauth.client.id, or else "
                                "oauth.access.token or oauth.access.token.location");
    token->kind = TOKEN_OIDC;
    token->setting = "oauth.token.endpoint.uri";
    token->request.trusts_any_name =
        text_equal(jaas_option(jaas, "oauth.ssl.endpoint.identification.algorithm"), "");
    token_form_add(&token->request.form, "scope", client->scope);
    token_form_add(&token->request.form, "audience", jaas_option(jaas, "oauth.audience"));
    const char *prefix = jaas_has_prefix(jaas, "oauth.ssl.truststore.") ? "oauth." : "";
    return choose_grant(connection, jaas, client, error) &&
           token_endpoint_resolve_tls(connection, jaas, prefix, error);
}

bool strimzi_resolve(struct connection *connection, struct jaas *jaas, const struct oauth_client *client,
                     struct error *error)
{
    struct token_source *token = &connection->token;
    jaas_collect(jaas, "oauth.sasl.extension.", &token->extensions);
    int longest_life_s = 0;
    if (!jaas_number(jaas, "oauth.max.token.expiry.seconds", &longest_life_s, error))
        return false;
    token->longest_life_ms = max64(longest_life_s, 0) * SECOND_MS;

    struct given_token access;
    if (!find_token(connection, jaas, "oauth.access.token", &access))
        return use_endpoint(connection, jaas, client, error);
    token->kind = access.path ? TOKEN_FILE : TOKEN_FIXED;
    token->setting = access.path ? "oauth.access.token.location" : "oauth.access.token";
    free(token->location);
    token->location = access.path ? expand_path(access.path, jaas->file) : mem_strdup(access.text);
    return true;
}
