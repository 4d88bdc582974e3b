/* Offsets of many partitions at many times, gathered so as to be told in as few samples as possible. */
#pragma once

#include "source/kafka/hindsight/marks.h"
#include "source/source.h"

struct finding {
    int64_t time_ms;
    bool after_gap;
    struct sample_offset item;
};

/* A zeroed list is empty. It borrows the topics' names. */
struct findings {
    struct finding *items;
    size_t count, capacity;
};

void findings_add(struct findings *findings, const char *topic, int32_t partition, struct mark mark);
/* Emits a copy of `sample` for each time, oldest first, and frees the findings. */
void findings_tell(struct findings *findings, const struct source_host *host, struct sample sample);
