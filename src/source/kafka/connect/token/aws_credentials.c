#include "source/kafka/connect/token/aws_credentials.h"

#include "base/mem.h"
#include "base/units.h"

#include <jansson.h>
#include <string.h>
#include <time.h>

/* 2024-05-01T12:00:00+00:00, with Z or any offset, and perhaps a fraction. 0 if it is not that. */
static int64_t parse_time(const char *text)
{
    struct tm time = {0}, zone = {0};
    const char *rest = text ? strptime(text, "%Y-%m-%dT%H:%M:%S", &time) : NULL;
    if (!rest)
        return 0;
    strptime(rest + strspn(rest, ".0123456789"), "%z", &zone);
    return ((int64_t)timegm(&time) - zone.tm_gmtoff) * SECOND_MS;
}

bool aws_credentials_set(struct aws_credentials *credentials, const char *key_id, const char *secret,
                         const char *session_token, const char *expiry)
{
    aws_credentials_free(credentials);
    *credentials = (struct aws_credentials){mem_strdup(key_id), mem_strdup(secret), mem_strdup(session_token),
                                            parse_time(expiry)};
    return key_id && secret;
}

static const char *field(const json_t *object, const char *name)
{
    return json_string_value(json_object_get(object, name));
}

bool aws_credentials_parse(struct aws_credentials *credentials, const char *json, struct error *error)
{
    json_t *object = json_loads(json, 0, NULL);
    const char *token = field(object, "Token") ? field(object, "Token") : field(object, "SessionToken");
    bool ok = aws_credentials_set(credentials, field(object, "AccessKeyId"), field(object, "SecretAccessKey"),
                                  token, field(object, "Expiration"));
    json_decref(object);
    return ok || error_set(error, "its answer holds no credentials");
}

void aws_credentials_free(struct aws_credentials *credentials)
{
    free(credentials->key_id);
    free(credentials->secret);
    free(credentials->session_token);
    *credentials = (struct aws_credentials){0};
}
