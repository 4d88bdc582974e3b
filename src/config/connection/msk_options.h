/* The options of MSK's IAM login module, whose names begin with `aws`, and the cluster's region. */
#pragma once

#include "config/connection/connection.h"
#include "config/connection/jaas.h"

bool msk_options_are_used(const struct connection *connection, const struct jaas *jaas);
bool msk_options_resolve(struct connection *connection, struct jaas *jaas, struct error *error);
