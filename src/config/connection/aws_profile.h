/* A profile of AWS's config and credentials files. Any thread. */
#pragma once

#include <stdbool.h>

/* Any string may be NULL. */
struct aws_profile {
    char *key_id, *secret, *session_token, *region;
    bool has_role;    /* then its keys serve only to assume the role */
    bool has_program; /* single sign-on, or a program that prints credentials */
};

/* A NULL name means $AWS_PROFILE, or else the default. What cannot be read is left out. */
struct aws_profile aws_profile_read(const char *name);
void aws_profile_free(struct aws_profile *profile);

/* An environment variable; NULL if it is unset or empty. */
const char *aws_variable(const char *name);
