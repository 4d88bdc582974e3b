#include "base/json_stream.h"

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

void write_key(struct buffer *out, const char *key)
{
    write_text(out, NULL, key);
    buffer_putc(out, ':');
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
    write_name(out, name);
    text_put_json(out, text);
}

void write_count(struct buffer *out, const char *name, int64_t count)
{
    if (count < 0) {
        write_null(out, name);
        return;
    }
    write_name(out, name);
    buffer_put_int(out, count);
}
