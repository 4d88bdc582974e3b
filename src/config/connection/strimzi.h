/* The options of Strimzi's OAuth client, whose names begin with `oauth.`. */
#pragma once

#include "config/connection/token_endpoint.h"

bool strimzi_is_used(const struct properties *properties, const struct jaas *jaas);
/* To Strimzi's handler, -Doauth.client.id and $OAUTH_CLIENT_ID outrank the entry's option; and so on. */
void strimzi_add_environment(const struct properties *properties, struct jaas *jaas);
/* The token source's location is the endpoint, if there is one. */
bool strimzi_resolve(struct connection *connection, struct jaas *jaas, const struct oauth_client *client,
                     struct error *error);
