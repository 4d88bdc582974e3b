/* The unsigned tokens that Kafka has for development, whose claims are JAAS options. */
#pragma once

#include "config/connection/connection.h"
#include "config/connection/jaas.h"

bool unsecured_token_is_used(const struct properties *properties, const struct jaas *jaas);
bool unsecured_token_resolve(struct token_source *token, struct jaas *jaas, struct error *error);
