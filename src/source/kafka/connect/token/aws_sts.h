/* AWS's Security Token Service, which gives the credentials of a role. These functions block; any thread. */
#pragma once

#include "config/connection/connection.h"
#include "source/kafka/connect/token/aws_credentials.h"

/* Replaces `credentials`, which sign the request, with those of the connection's role. */
bool aws_sts_assume_role(const struct connection *connection, int64_t timeout_ms,
                         struct aws_credentials *credentials, struct error *error);

/* Whether the environment names a role and a token for it, as EKS does for a service account. */
bool aws_sts_has_web_identity(void);
bool aws_sts_use_web_identity(const struct connection *connection, int64_t timeout_ms,
                              struct aws_credentials *credentials, struct error *error);

/* The XML of an answer that has credentials. Errors repeat none of it. */
bool aws_sts_parse(struct aws_credentials *credentials, const char *xml, struct error *error);
