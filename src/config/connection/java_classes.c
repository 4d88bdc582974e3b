#include "config/connection/java_classes.h"

#include "base/text.h"

#include <strings.h>

#define LOGIN_CURE "give --token-command, or a user and a password"
#define TLS_CURE "put the key and the certificates in PEM, PKCS12 or JKS files"

static const char *const login_classes[] = {
    "AbstractLogin$DefaultLoginCallbackHandler",
    "ClientCredentialsJwtRetriever",
    "DefaultJwtRetriever",
    "DefaultLogin",
    "FileJwtRetriever",
    "IAMClientCallbackHandler",
    "IAMLoginModule",
    "IAMOAuthBearerLoginCallbackHandler",
    "JaasClientOauthLoginCallbackHandler",
    "JwtBearerJwtRetriever",
    "KerberosClientCallbackHandler",
    "KerberosLogin",
    "Krb5LoginModule",
    "OAuthBearerLoginCallbackHandler",
    "OAuthBearerLoginModule",
    "OAuthBearerRefreshingLogin",
    "OAuthBearerSaslClientCallbackHandler",
    "OAuthBearerUnsecuredLoginCallbackHandler",
    "PlainLoginModule",
    "SaslClientCallbackHandler",
    "ScramLoginModule",
    NULL,
};
static const char *const engines[] = {"DefaultSslEngineFactory", NULL};
static const char *const algorithms[] = {"PKIX",    "SunPKIX", "SunX509", "NewSunX509",
                                         "IbmPKIX", "IbmX509", "X509",    NULL};

static const struct class_setting {
    const char *key;
    const char *const *known;
} class_settings[] = {
    {"sasl.login.class", login_classes},
    {LOGIN_HANDLER_KEY, login_classes},
    {"sasl.client.callback.handler.class", login_classes},
    {TOKEN_RETRIEVER_KEY, login_classes},
    {"ssl.engine.factory.class", engines},
    {"ssl.keymanager.algorithm", algorithms},
    {"ssl.trustmanager.algorithm", algorithms},
};

/* These hold their keys outside any file. */
static const char *const device_stores[] = {"PKCS11", "Windows-MY", "KeychainStore", NULL};

bool java_class_is(const char *class_name, const char *simple_name)
{
    const char *dot = class_name ? strrchr(class_name, '.') : NULL;
    return class_name && strcasecmp(dot ? dot + 1 : class_name, simple_name) == 0;
}

static bool is_among(const char *class_name, const char *const *names)
{
    while (*names && !java_class_is(class_name, *names))
        names++;
    return *names;
}

static bool refuse(const struct property *property, const char *cure, struct error *error)
{
    error_set(error, "lagtop does not support %s: %s, and drop this setting with -X %s=", property->value,
              cure, property->key);
    return property_blame(property, error);
}

bool java_classes_check(const struct connection *connection, struct error *error)
{
    for (size_t i = 0; i < COUNT_OF(class_settings); i++) {
        const struct property *property = properties_find(&connection->properties, class_settings[i].key);
        bool is_login = class_settings[i].known == login_classes;
        bool applies = is_login ? connection->uses_sasl && !connection->token_command : connection->uses_tls;
        if (property && applies && !is_among(property->value, class_settings[i].known))
            return refuse(property, is_login ? LOGIN_CURE : TLS_CURE, error);
    }
    const struct property *type = properties_find(&connection->properties, "ssl.keystore.type");
    return !connection->uses_tls || !type || !is_among(type->value, device_stores) ||
           refuse(type, TLS_CURE, error);
}

bool java_classes_check_module(const char *module, struct error *error)
{
    /* A name with no package is no class of anybody's, and is often typed to save time. */
    return !module || !strchr(module, '.') || is_among(module, login_classes) ||
           error_set(error, "lagtop does not support the login module %.200s: " LOGIN_CURE, module);
}
