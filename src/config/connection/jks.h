/* Java's own key store, for which there is no C library. */
#pragma once

#include "config/connection/key_store.h"

/* JKS, or JCEKS, of which only the certificates can be read. */
bool jks_is_one(const struct buffer *bytes);
bool jks_parse(struct key_store *store, const struct buffer *bytes, const struct store_access *access,
               struct error *error);
