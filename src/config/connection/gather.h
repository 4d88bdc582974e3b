/* The client properties that one place gives. */
#pragma once

#include "config/connection/properties.h"
#include "config/settings.h"

/* Adds, each outranking the last: its command-config if `with_file`, its -X or dotted keys, and its
 * bootstrap-server. */
bool gather_properties(const struct settings *place, bool with_file, struct properties *out,
                       struct error *error);
bool gather_may_have_address(const struct settings *place);
