#include "output/json_writer.h"

#include "base/text.h"

void write_field(struct buffer *out, struct field field)
{
    write_name(out, field.name);
    if (field.kind == FIELD_UNKNOWN)
        buffer_append(out, "null", 4);
    else if (field.kind == FIELD_TEXT)
        text_put_json(out, field.text);
    else
        field_put(out, &field);
}

void write_fields(struct buffer *out, const struct fields *fields)
{
    for (size_t i = 0; i < FIELDS_MAX && fields->list[i].name; i++)
        write_field(out, fields->list[i]);
}
