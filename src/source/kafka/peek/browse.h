/* The blocking half of a peek. Any thread but the engine's. */
#pragma once

#include "source/kafka/records/fetcher.h"

enum {
    BROWSE_CHUNK_BYTES = 256 << 10
};

/* Answers the request, or says why not, within about `timeout_ms`. The caller releases the result. */
const struct peek_result *browse(const struct fetcher *fetcher, const struct peek_request *request,
                                 int64_t timeout_ms);
