/* GSSAPI's login: by a keytab, or by the ticket that the user has. */
#pragma once

#include "config/connection/jaas.h"
#include "config/connection/properties.h"

/* Whether Java would use the entry's keyTab. */
bool kerberos_uses_keytab(struct jaas *jaas);
bool kerberos_resolve(struct properties *properties, struct jaas *jaas, struct error *error);
