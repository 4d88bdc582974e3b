/* Where OAUTHBEARER's tokens come from, when it is lagtop that gets them. A zeroed source is TOKEN_NONE. It
 * owns its strings, and any of them may be NULL. */
#pragma once

#include "base/vec.h"

#include <stdint.h>

enum token_kind {
    TOKEN_NONE,
    TOKEN_COMMAND,
    TOKEN_OIDC,
    TOKEN_FILE,
    TOKEN_FIXED,
    TOKEN_UNSECURED,
    TOKEN_MSK,
};

/* The request to an OAuth token endpoint. */
struct token_request {
    char *user, *password; /* for HTTP Basic */
    char *form;            /* encoded */
    char *file_field;      /* one more field, whose value is read from `file` for each request */
    char *file;
    char *trusted_pem; /* NULL for the system's CAs */
    char *certificate_pem, *key_pem;
    bool trusts_any_name;
};

/* An AWS role to assume before signing. */
struct aws_role {
    char *arn, *session_name, *external_id;
    char *key_id, *secret, *session_token; /* of who assumes it; NULL to look in the usual places */
    char *sts_region;
    bool uses_fips;
};

struct token_source {
    enum token_kind kind;
    const char *setting;       /* a constant: what to name in errors */
    char *location;            /* the endpoint's URL, the file's path, the token, or its claims as JSON */
    int64_t longest_life_ms;   /* or 0 */
    struct strings extensions; /* name, value, name, value... */
    struct token_request request;
    struct aws_role role;
};

/* Adds a field to a form, unless `value` is NULL. */
void token_form_add(char **form, const char *name, const char *value);

void token_source_free(struct token_source *source);
bool token_source_equal(const struct token_source *a, const struct token_source *b);
