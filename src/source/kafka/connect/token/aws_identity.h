/* Finds the AWS credentials that MSK's Java signer would use, by looking in the same places in the same
 * order. Where one place is set up and fails, the next is not tried: that would be somebody else. */
#pragma once

#include "config/connection/connection.h"
#include "source/kafka/connect/token/aws_credentials.h"

/* It blocks; any thread. Either way the caller frees the credentials. */
bool aws_identity_find(const struct connection *connection, int64_t timeout_ms,
                       struct aws_credentials *credentials, struct error *error);
