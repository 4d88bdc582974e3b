#include "source/kafka/connect/token/token.h"

#include "base/clock.h"
#include "base/units.h"
#include "config/text_file.h"
#include "source/kafka/connect/token/base64url.h"
#include "source/kafka/connect/token/msk.h"
#include "source/kafka/connect/token/oidc.h"
#include "source/kafka/connect/token/subprocess.h"

#include <jansson.h>
#include <string.h>

#define TOKEN_CHARACTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-._~+/="
#define UNSTATED_LIFE_MS (5 * MINUTE_MS)
#define LONGEST_LIFE_MS DAY_MS

/* In seconds, which some servers write as a string. 0 if it is not there. */
static double read_seconds(const json_t *object, const char *name)
{
    const json_t *value = json_object_get(object, name);
    return json_is_string(value) ? strtod(json_string_value(value), NULL) : json_number_value(value);
}

/* The `exp` claim, or 0 if the token is no JWT. */
static double read_claimed_expiry(const char *token)
{
    const char *dot = strchr(token, '.');
    if (!dot)
        return 0;
    char *claims = base64url_decode(dot + 1, strcspn(dot + 1, "."));
    json_t *object = json_loads(claims, 0, NULL);
    double expiry = read_seconds(object, "exp");
    json_decref(object);
    free(claims);
    return expiry;
}

static bool take_token(const char *text, double stated_life_s, int64_t now_ms, struct token *token,
                       struct error *error)
{
    if (!text || !*text || text[strspn(text, TOKEN_CHARACTERS)])
        return error_set(error, "expected a token alone, or JSON with an access_token");
    double expiry_s = read_claimed_expiry(text);
    double life_ms = expiry_s > 0 ? expiry_s * 1000 - (double)now_ms : (double)UNSTATED_LIFE_MS;
    if (stated_life_s > 0 && (expiry_s <= 0 || stated_life_s * 1000 < life_ms))
        life_ms = stated_life_s * 1000;
    if (life_ms <= 0)
        return error_set(error, "the token expired %s ago; or is this machine's clock wrong?",
                         units_roughly(-life_ms / 1000).text);
    *token = (struct token){mem_strdup(text),
                            now_ms + (life_ms < LONGEST_LIFE_MS ? (int64_t)life_ms : LONGEST_LIFE_MS)};
    return true;
}

bool token_parse(const char *reply, int64_t now_ms, struct token *token, struct error *error)
{
    char *copy = mem_strdup(reply);
    json_t *object = json_loads(reply, 0, NULL);
    const char *text = object ? json_string_value(json_object_get(object, "access_token")) : text_trim(copy);
    bool ok = take_token(text, read_seconds(object, "expires_in"), now_ms, token, error);
    json_decref(object);
    free(copy);
    return ok;
}

static bool put_unsecured_token(const struct token_source *source, int64_t now_ms, struct buffer *out,
                                struct error *error)
{
    json_t *claims = json_loads(source->location, 0, NULL);
    if (!claims)
        return error_set(error, "a NumberClaim is not a number");
    json_object_set_new(claims, "iat", json_integer(now_ms / SECOND_MS));
    json_object_set_new(claims, "exp", json_integer((now_ms + source->longest_life_ms) / SECOND_MS));
    char *json = json_dumps(claims, JSON_COMPACT);
    if (!json)
        mem_exhausted();
    char *header = base64url_encode("{\"alg\":\"none\"}"), *payload = base64url_encode(json);
    buffer_printf(out, "%s.%s.", header, payload);
    free(payload);
    free(header);
    free(json);
    json_decref(claims);
    return true;
}

/* Appends what token_parse takes. */
static bool read_reply(const struct connection *connection, int64_t now_ms, int64_t timeout_ms,
                       struct buffer *reply, struct error *error)
{
    const struct token_source *source = &connection->token;
    switch (source->kind) {
    case TOKEN_COMMAND:
        return subprocess_run((const char *[]){"/bin/sh", "-c", connection->token_command, NULL}, timeout_ms,
                              reply, error);
    case TOKEN_OIDC:
        return oidc_request(source, timeout_ms, reply, error);
    case TOKEN_FILE:
        return text_file_read_bytes(source->location, reply, error);
    case TOKEN_UNSECURED:
        return put_unsecured_token(source, now_ms, reply, error);
    default:
        buffer_puts(reply, source->location);
        return true;
    }
}

static bool fetch(const struct connection *connection, int64_t now_ms, int64_t timeout_ms,
                  struct token *token, struct error *error)
{
    if (connection->token.kind == TOKEN_MSK) {
        token->text = msk_token(connection, now_ms, timeout_ms, &token->expires_ms, error);
        return token->text;
    }
    struct buffer reply = {0};
    bool ok = read_reply(connection, now_ms, timeout_ms, &reply, error) &&
              token_parse(buffer_text(&reply), now_ms, token, error);
    buffer_free(&reply);
    if (ok && connection->token.longest_life_ms)
        token->expires_ms = min64(token->expires_ms, now_ms + connection->token.longest_life_ms);
    return ok;
}

bool token_get(const struct connection *connection, int64_t timeout_ms, struct token *token,
               struct error *error)
{
    struct token_cache *cache = connection->cache;
    pthread_mutex_lock(&cache->lock);
    int64_t now_ms = clock_wall_ms();
    bool ok = cache->token && now_ms < cache->fetched_ms + (cache->expires_ms - cache->fetched_ms) / 2;
    if (ok) {
        *token = (struct token){mem_strdup(cache->token), cache->expires_ms};
    } else if (fetch(connection, now_ms, timeout_ms, token, error)) {
        mem_replace(&cache->token, token->text);
        cache->fetched_ms = now_ms;
        cache->expires_ms = token->expires_ms;
        ok = true;
    }
    pthread_mutex_unlock(&cache->lock);
    return ok || error_set(error, "%s: %s", connection->token.setting, error->text);
}
