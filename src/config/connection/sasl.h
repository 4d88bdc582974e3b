/* The login of a connection, from a JAAS entry or from librdkafka's properties. */
#pragma once

#include "config/connection/connection.h"

/* Whether something was asked for that makes sense only with SASL over TLS. */
bool sasl_is_implied(const struct connection *connection);
bool sasl_resolve(struct connection *connection, struct error *error);
/* PLAIN or SCRAM is in use. */
bool sasl_needs_password(const struct connection *connection);
