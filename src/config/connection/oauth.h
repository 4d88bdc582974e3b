/* Decides where the tokens of OAUTHBEARER and MSK IAM are to come from. */
#pragma once

#include "config/connection/connection.h"
#include "config/connection/jaas.h"

bool oauth_resolve(struct connection *connection, struct jaas *jaas, struct error *error);
