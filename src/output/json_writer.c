#include "output/json_writer.h"

#include "base/text.h"

void write_name(struct buffer *out, const char *name)
{
    char last = out->length ? out->data[out->length - 1] : '[';
    if (last != '{' && last != '[' && last != ':')
        buffer_putc(out, ',');
    if (name) {
        buffer_putc(out, '"');
        buffer_puts(out, name);
        buffer_append(out, "\":", 2);
    }
}

void write_open(struct buffer *out, const char *name, char bracket)
{
    write_name(out, name);
    buffer_putc(out, bracket);
}

void write_close(struct buffer *out, char bracket)
{
    buffer_putc(out, bracket);
}

void write_null(struct buffer *out, const char *name)
{
    write_text(out, name, NULL);
}

void write_text(struct buffer *out, const char *name, const char *text)
{
    write_field(out, field_text(name, text));
}

void write_count(struct buffer *out, const char *name, int64_t count)
{
    write_field(out, field_count(name, count));
}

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
