/* Tokens for OAUTHBEARER, from wherever the connection says. These functions block; any thread. */
#pragma once

#include "config/connection/connection.h"

struct token {
    char *text;         /* owned */
    int64_t expires_ms; /* Unix time */
};

/* The one that the cluster's clients share, if less than half of its life is over; else a new one. */
bool token_get(const struct connection *connection, int64_t timeout_ms, struct token *token,
               struct error *error);

/* A bare token, or JSON with `access_token` and perhaps `expires_in`. Errors repeat none of it. */
bool token_parse(const char *reply, int64_t now_ms, struct token *token, struct error *error);
