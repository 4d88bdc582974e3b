#include "config/connection/unsecured_token.h"

#include "base/json_stream.h"
#include "base/units.h"
#include "config/connection/java_classes.h"

#define PREFIX "unsecuredLogin"

enum {
    USUAL_LIFE_S = 3600
};

bool unsecured_token_is_used(const struct properties *properties, const struct jaas *jaas)
{
    const char *handler = properties_value(properties, LOGIN_HANDLER_KEY);
    return jaas_has_prefix(jaas, PREFIX) && !java_class_is(handler, "OAuthBearerLoginCallbackHandler");
}

static void put_string(struct buffer *out, const char *value)
{
    json_stream_text(out, NULL, value);
}

/* The first character is what parts the items. */
static void put_list(struct buffer *out, const char *value)
{
    char *items = mem_strdup(value), *rest = *items ? items + 1 : NULL;
    json_stream_open(out, NULL, '[');
    while (rest)
        json_stream_text(out, NULL, strsep(&rest, (const char[]){*value, '\0'}));
    json_stream_close(out, ']');
    free(items);
}

static void put_claims(struct buffer *out, struct jaas *jaas, const char *prefix,
                       void (*put)(struct buffer *out, const char *value))
{
    struct strings pairs = {0};
    jaas_collect(jaas, prefix, &pairs);
    for (size_t i = 0; i < pairs.count; i += 2) {
        json_stream_key(out, pairs.items[i]);
        put(out, pairs.items[i + 1]);
    }
    strings_free(&pairs);
}

bool unsecured_token_resolve(struct token_source *token, struct jaas *jaas, struct error *error)
{
    int life_s = USUAL_LIFE_S;
    if (!jaas_number(jaas, PREFIX "LifetimeSeconds", &life_s, error))
        return false;
    struct buffer claims = {0};
    buffer_putc(&claims, '{');
    put_claims(&claims, jaas, PREFIX "StringClaim_", put_string);
    put_claims(&claims, jaas, PREFIX "NumberClaim_", buffer_puts);
    put_claims(&claims, jaas, PREFIX "ListClaim_", put_list);
    json_stream_close(&claims, '}');
    jaas_collect(jaas, PREFIX "Extension_", &token->extensions);

    token->kind = TOKEN_UNSECURED;
    token->setting = "the " PREFIX " options";
    token->longest_life_ms = life_s * SECOND_MS;
    free(token->location);
    token->location = buffer_take(&claims);
    return true;
}
