/* The probe's report, as `lagtop probe` prints it. Each ends in a newline. Any thread. */
#pragma once

#include "base/buffer.h"
#include "core/probe.h"

/* One line. */
void probe_output_json(struct buffer *out, const struct probe_report *report, int64_t time_ms);
/* A sentence, and a row for each broker and for them all. It fits 80 columns. */
void probe_output_table(struct buffer *out, const struct probe_report *report);
/* The overall figures on one line, for a log. */
void probe_output_line(struct buffer *out, const struct probe_report *report, int64_t time_ms);
