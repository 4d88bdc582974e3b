/* AWS's keys. A zeroed set is empty and ready. */
#pragma once

#include "base/error.h"

#include <stdint.h>

struct aws_credentials {
    char *key_id, *secret;
    char *session_token; /* or NULL */
    int64_t expires_ms;  /* 0 if not known */
};

/* Replaces them with copies. `expiry` is ISO 8601. False unless there are both a key id and a secret. */
bool aws_credentials_set(struct aws_credentials *credentials, const char *key_id, const char *secret,
                         const char *session_token, const char *expiry);
/* The JSON that the AWS CLI prints, and that a container's agent serves. Errors repeat none of it. */
bool aws_credentials_parse(struct aws_credentials *credentials, const char *json, struct error *error);
void aws_credentials_free(struct aws_credentials *credentials);
