/* Fields as JSON, in the manner of base/json_stream.h. Any thread. */
#pragma once

#include "base/json_stream.h"
#include "output/fields.h"

void write_field(struct buffer *out, struct field field);
void write_fields(struct buffer *out, const struct fields *fields);
