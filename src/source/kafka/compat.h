/* All that differs between the releases of librdkafka, from 2.0.2 on. */
#pragma once

#include "source/kafka/offsets.h"

/* Whether the members of KIP-848 groups can be described (2.10). Before, such a group seems dead. */
bool compat_describes_new_groups(void);
/* "classic", "consumer", or NULL where the library (before 2.6) or the broker does not tell. */
const char *compat_group_protocol(const rd_kafka_ConsumerGroupListing_t *listing);

/* One request of offsets.c. Its items are sorted, distinct and of one leader, and unreadable until read. */
struct offsets_call {
    struct call call;
    struct lookup *items;
    size_t count;

    /* For the blocking call of the old releases. */
    rd_kafka_t *handle;
    struct clock clock;
    int64_t deadline_ms;
};

void compat_list_offsets(struct link *link, struct offsets_call *request, enum isolation isolation);
/* To be called if the request finishes with an event. */
void compat_read_offsets(struct offsets_call *request, rd_kafka_event_t *event);
