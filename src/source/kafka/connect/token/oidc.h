/* Asks an OAuth token endpoint. It blocks; any thread. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "config/connection/token_source.h"

/* Appends the endpoint's JSON. */
bool oidc_request(const struct token_source *source, int64_t timeout_ms, struct buffer *reply,
                  struct error *error);
