/* One attempt to deliver one message. It runs on a thread of its own, since libcurl blocks at the end of a
 * mail even in its multi interface, and one slow server must not hold up the other targets or the exit. */
#pragma once

#include "serve/notify/notify_config.h"

struct delivery;

struct delivery_result {
    bool delivered;          /* an email: to at least one recipient */
    bool is_final;           /* the message itself was refused, so trying again is unlikely to help */
    int64_t retry_after_ms;  /* as the server asked; or 0 */
    struct error failure;    /* holds no secret, and neither does the rest */
    struct strings deferred; /* the recipients that are refused for now */
    struct strings refusals; /* a sentence for each recipient that is refused, for now or for good */
};

void delivery_result_free(struct delivery_result *result);

/* Keeps no pointer to its arguments. The delivery is a shared block (base/shared.h): release it at any time,
 * and the attempt still finishes. NULL if no thread or file descriptor can be had. An email goes to
 * `recipients`. */
const struct delivery *delivery_start(const struct notify_target *target, const char *message,
                                      const struct strings *recipients, struct error *error);
/* Readable when the attempt has ended. */
int delivery_fd(const struct delivery *delivery);
/* False while it goes on. Gives the result once. */
bool delivery_take_result(const struct delivery *delivery, struct delivery_result *result);

/* The same on the caller's thread. */
struct delivery_result delivery_attempt(const struct notify_target *target, const char *message);
