/* What a server said, as one line for the log. */
#pragma once

#include "base/buffer.h"
#include "serve/notify/notify_config.h"

/* Appends all of a target's settings that may be secret. */
void server_reply_list_secrets(struct buffer *secrets, const struct notify_target *target);
/* A server may repeat the URL or a key. So each word that is part of `secrets`, or is as long as a key, is
 * starred out. */
void server_reply_put(struct buffer *out, const char *reply, const char *secrets);
