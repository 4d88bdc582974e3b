/* Reads the probe's topic without a group. It first vets each partition, by its oldest and its newest
 * records, and then follows it. One thread at a time; it blocks. */
#pragma once

#include "base/error.h"
#include "source/kafka/client/client.h"
#include "source/kafka/probe/ledger.h"

enum {
    READER_VETTED_RECORDS = 1000 /* at each end of a partition */
};

enum arrival {
    ARRIVAL_NOTHING,
    ARRIVAL_OURS,
    ARRIVAL_REFUSAL, /* the topic is someone else's, or may not be read */
};

struct reader;

/* For the client that a reader borrows. */
struct client_spec reader_client_spec(void);

/* `sender` marks our own records. */
struct reader *reader_new(struct client *client, const char *topic, uint64_t sender, struct error *error);
void reader_free(struct reader *reader);

/* Begins to read whichever of the first `count` partitions are new. */
void reader_cover(struct reader *reader, size_t count);
/* It has been read to its end, and holds only probes' records. */
bool reader_has_vetted(const struct reader *reader, size_t partition);
/* The offset to be read next, or UNKNOWN. */
int64_t reader_position(const struct reader *reader, size_t partition);

/* Takes one record or event. ARRIVAL_OURS fills in the receipt but for its time. */
enum arrival reader_next(struct reader *reader, int timeout_ms, struct receipt *receipt, struct error *error);
