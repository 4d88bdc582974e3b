/* Kafka's ListOffsets for any number of partitions, on any librdkafka: log ends, log starts and offsets by
 * time. For the loop's thread. */
#pragma once

#include "source/kafka/link.h"

enum {
    OFFSET_LATEST = -1,
    OFFSET_EARLIEST = -2,
    /* librdkafka's work grows with the square of the partitions in a call. */
    OFFSETS_PER_REQUEST = 450,
};

enum isolation {
    READ_UNCOMMITTED, /* the latest offset is the high watermark */
    READ_COMMITTED,   /* it is the last stable offset */
};

struct lookup {
    const char *topic;
    int32_t partition;
    int32_t leader; /* as far as the caller knows; UNKNOWN is answered REASON_NO_LEADER without a request */
    int64_t at;     /* OFFSET_LATEST, OFFSET_EARLIEST, or a time: the first record stamped then or later */
    void *tag;      /* the caller's */

    /* The answer. An UNKNOWN offset with REASON_NONE means that no record is that late. */
    int64_t offset;
    int64_t stamp_ms;   /* of the record found by time; 0 where the library does not tell */
    enum reason reason; /* none, no leader, denied, not found or unreadable */
};

/* One request's lookups: of one leader, sorted by topic and partition, with a topic's sharing one pointer.
 * Borrowed for the length of the callback. */
struct lookups {
    const struct lookup *items;
    size_t count;
    int64_t asked_ms;
};

typedef void offsets_fn(void *context, const struct lookups *answers);

/* Sends the lookups at once, in requests of one leader each, so that a silent broker delays only its own.
 * A partition may be named more than once, at the price of more requests. `items` and their topics are
 * copied. Returns the number of requests: `answered` is called once for each, within about the link's
 * timeout, unless the link is closed first. A failure refreshes the link's metadata, so ask again later. */
size_t offsets_ask(struct link *link, const struct lookup *items, size_t count, enum isolation isolation,
                   offsets_fn *answered, void *context);

/* By topic, then partition; for qsort and bsearch. */
int lookup_compare(const void *left, const void *right);
/* What an error of Kafka's means for the offset that was asked for. */
enum reason offsets_reason(rd_kafka_resp_err_t error);
