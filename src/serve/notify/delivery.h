/* One attempt to deliver one message, as a libcurl transfer that the caller drives. */
#pragma once

#include "serve/notify/plan.h"

#include <curl/curl.h>

struct delivery;

struct receipt {
    bool delivered;
    bool is_final;          /* the message itself was refused, so trying again is unlikely to help */
    int64_t retry_after_ms; /* as the server asked; or 0 */
    struct error failure;   /* holds no secret */
};

/* Keeps no pointer to its arguments. */
struct delivery *delivery_new(const struct target *target, const char *message);
void delivery_free(struct delivery *delivery);
CURL *delivery_handle(const struct delivery *delivery);
struct receipt delivery_receipt(const struct delivery *delivery, CURLcode result);
