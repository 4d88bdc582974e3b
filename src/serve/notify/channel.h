/* Everything under way for one target: its incidents, the digest that is being gathered, and a bounded queue
 * of messages. They go out one at a time and in order, so a close never overtakes its open. Lives on the
 * notifier's thread. */
#pragma once

#include "base/log.h"
#include "serve/health.h"
#include "serve/notify/delivery.h"

/* What the notifier lends to its channels. */
struct channel_host {
    CURLM *transfers;
    struct log *log;
    struct health *health;
};

struct channel;

/* A target is borrowed until the channel is given another, or freed. */
struct channel *channel_new(const struct channel_host *host, const struct target *target);
void channel_retarget(struct channel *channel, const struct target *target);
const struct target *channel_target(const struct channel *channel);
/* Says in the log what was never delivered. */
void channel_free(struct channel *channel);

void channel_observe(struct channel *channel, const struct snapshot *snapshot, int64_t now_ms);
/* Starts whatever is due. A transfer's CURLINFO_PRIVATE is its channel. */
void channel_advance(struct channel *channel, int64_t now_ms);
/* The transfer that it started has ended. */
void channel_finish(struct channel *channel, CURLcode result, int64_t now_ms);
/* Makes everything due now, for a last attempt. */
void channel_hurry(struct channel *channel);
bool channel_is_sending(const struct channel *channel);
