/* Everything under way for one target: its incidents, the digest that is being gathered, and a bounded queue
 * of messages. They go out one at a time and in order, so a close never overtakes its open. Lives on the
 * notifier's thread. */
#pragma once

#include "base/log.h"
#include "serve/health.h"
#include "serve/notify/delivery.h"

/* What the notifier lends to its channels. */
struct channel_host {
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
/* Takes the receipt of an attempt that has ended, and starts whatever is due. */
void channel_advance(struct channel *channel, int64_t now_ms);
/* Makes everything due now, for a last attempt. */
void channel_hurry(struct channel *channel);
/* Readable when the attempt under way has ended; -1 if there is none. */
int channel_fd(const struct channel *channel);
