/* The parts of a snapshot's JSON that other documents embed. Any thread. */
#pragma once

#include "output/json_writer.h"

enum {
    SCHEMA_VERSION = 1
};

enum group_detail {
    DETAIL_WHOLE,
    DETAIL_TROUBLE /* without its history and its healthy partitions */
};

/* An object, under `name` as output/json_writer.h has it. */
void write_group(struct buffer *out, const char *name, const struct group_view *group, int64_t now_ms,
                 enum group_detail detail);
/* The members of a probe's report, into an object that is open. */
void write_probe(struct buffer *out, const struct probe_report *probe);
