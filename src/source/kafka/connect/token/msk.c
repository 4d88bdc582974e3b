#include "source/kafka/connect/token/msk.h"

#include "base/units.h"
#include "source/kafka/connect/token/aws_identity.h"
#include "source/kafka/connect/token/base64url.h"

#include <openssl/hmac.h>
#include <openssl/sha.h>
#include <time.h>

#define ALGORITHM "AWS4-HMAC-SHA256"

enum {
    LIFE_S = 900
};

struct sha256_hash {
    unsigned char bytes[SHA256_DIGEST_LENGTH];
};

static struct sha256_hash sha256(const char *text)
{
    struct sha256_hash hash;
    SHA256((const unsigned char *)text, strlen(text), hash.bytes);
    return hash;
}

static struct sha256_hash hmac(const void *key, size_t key_length, const char *text)
{
    struct sha256_hash hash;
    HMAC(EVP_sha256(), key, (int)key_length, (const unsigned char *)text, strlen(text), hash.bytes, NULL);
    return hash;
}

static void put_hex(struct buffer *out, struct sha256_hash hash)
{
    for (size_t i = 0; i < sizeof hash.bytes; i++)
        buffer_printf(out, "%02x", hash.bytes[i]);
}

static struct sha256_hash sign(const char *secret, const char *stamp, const char *scope, const char *host,
                               const char *query)
{
    struct buffer request = {0}, summary = {0};
    buffer_printf(&request, "GET\n/\n%s\nhost:%s\n\nhost\n", query, host);
    put_hex(&request, sha256(""));
    buffer_printf(&summary, ALGORITHM "\n%s\n%s\n", stamp, scope);
    put_hex(&summary, sha256(buffer_text(&request)));

    /* The key is a chain of HMACs: of the secret, then of each part of the scope. */
    char *seed = mem_format("AWS4%s", secret), *parts = mem_strdup(scope), *rest = parts;
    struct sha256_hash key = hmac(seed, strlen(seed), strsep(&rest, "/"));
    while (rest)
        key = hmac(key.bytes, sizeof key.bytes, strsep(&rest, "/"));
    free(parts);
    free(seed);

    struct sha256_hash signature = hmac(key.bytes, sizeof key.bytes, buffer_text(&summary));
    buffer_free(&request);
    buffer_free(&summary);
    return signature;
}

static char *presign(const struct aws_credentials *credentials, const char *region, time_t now)
{
    char stamp[32];
    strftime(stamp, sizeof stamp, "%Y%m%dT%H%M%SZ", gmtime_r(&now, &(struct tm){0}));
    char *scope = mem_format("%.8s/%s/kafka-cluster/aws4_request", stamp, region);
    char *host = mem_format("kafka.%s.amazonaws.com", region);
    char *credential = mem_format("%s/%s", credentials->key_id, scope);

    /* In order of their names, as the signature requires. */
    char *query = NULL;
    token_form_add(&query, "Action", "kafka-cluster:Connect");
    token_form_add(&query, "X-Amz-Algorithm", ALGORITHM);
    token_form_add(&query, "X-Amz-Credential", credential);
    token_form_add(&query, "X-Amz-Date", stamp);
    token_form_add(&query, "X-Amz-Expires", units_label("%d", LIFE_S).text);
    token_form_add(&query, "X-Amz-Security-Token", credentials->session_token);
    token_form_add(&query, "X-Amz-SignedHeaders", "host");

    struct buffer url = {0};
    buffer_printf(&url, "https://%s/?%s&X-Amz-Signature=", host, query);
    put_hex(&url, sign(credentials->secret, stamp, scope, host, query));
    buffer_puts(&url, "&User-Agent=lagtop%2F" LAGTOP_VERSION);
    char *token = base64url_encode(url.data);
    buffer_free(&url);
    free(query);
    free(credential);
    free(scope);
    free(host);
    return token;
}

char *msk_token(const struct connection *connection, int64_t now_ms, int64_t timeout_ms, int64_t *expires_ms,
                struct error *error)
{
    struct aws_credentials credentials = {0};
    bool ok = aws_identity_find(connection, timeout_ms, &credentials, error);
    int64_t now_s = now_ms / SECOND_MS;
    *expires_ms = (now_s + LIFE_S) * SECOND_MS;
    if (credentials.expires_ms)
        *expires_ms = min64(*expires_ms, credentials.expires_ms);
    ok = ok && (*expires_ms > now_ms || error_set(error, "the AWS credentials have expired: log in again"));
    char *token = ok ? presign(&credentials, connection->aws_region, (time_t)now_s) : NULL;
    aws_credentials_free(&credentials);
    return token;
}
