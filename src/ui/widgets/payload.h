/* The key, header or value of a record: any bytes at all, shown as JSON, text or hex. */
#pragma once

#include "core/request.h"
#include "ui/pen.h"

/* What it seems to be, and how large: "JSON, 212 B", "binary, schema id 7, 48 B", "null". */
void payload_describe(struct pen *pen, const struct peek_bytes *bytes);
/* All of it, on as many lines as that takes. */
void payload_write(struct pen *pen, const struct peek_bytes *bytes);
/* As much as fits on the rest of the line. */
void payload_write_line(struct pen *pen, enum role role, const struct peek_bytes *bytes);
/* Offsets, bytes and characters, whatever it is. */
void payload_write_hex(struct pen *pen, const struct peek_bytes *bytes);
bool payload_is_binary(const struct peek_bytes *bytes);
