/* A snapshot as bytes. Any thread. */
#pragma once

#include "base/buffer.h"
#include "core/snapshot.h"

/* A row per group, worst first; with `partitions`, a row per partition. */
void output_table(struct buffer *out, const struct snapshot *snapshot, bool partitions);
/* One line. */
void output_json(struct buffer *out, const struct snapshot *snapshot);
void output_csv(struct buffer *out, const struct snapshot *snapshot);
/* The incident note: every troubled group, or if `only` is not NULL that group alone. */
void output_markdown(struct buffer *out, const struct snapshot *snapshot, const struct group_view *only);
/* What the note says of one group, as lines of plain text. */
void output_group_facts(struct buffer *out, const struct group_view *group, int64_t now_ms);
/* The line of a Nagios plugin. Returns its exit code. */
int output_check(struct buffer *out, const struct snapshot *snapshot);
