/* lagtop's own health, as metrics. Any thread may count. */
#pragma once

#include "base/buffer.h"

#include <stdatomic.h>

struct serve_health {
    atomic_size_t notifications_sent, notifications_failed, notifications_dropped, notifications_pending;
    atomic_size_t recipients_refused;
    atomic_bool reload_failed;
};

void health_write(struct buffer *out, const struct serve_health *health);
