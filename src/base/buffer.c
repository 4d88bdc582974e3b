#include "base/buffer.h"

#include "base/vec.h"

#include <stdio.h>
#include <string.h>

enum {
    PRINTF_GUESS_BYTES = 128
};

char *buffer_reserve(struct buffer *buffer, size_t extra)
{
    buffer->data = vec_grown(buffer->data, &buffer->capacity, buffer->length + extra + 1, 1);
    return buffer->data + buffer->length;
}

static void advance(struct buffer *buffer, size_t count)
{
    buffer->length += count;
    buffer->data[buffer->length] = '\0';
}

void buffer_append(struct buffer *buffer, const void *bytes, size_t length)
{
    char *end = buffer_reserve(buffer, length);
    if (length)
        memcpy(end, bytes, length);
    advance(buffer, length);
}

void buffer_puts(struct buffer *buffer, const char *text)
{
    buffer_append(buffer, text, strlen(text));
}

void buffer_putc(struct buffer *buffer, char byte)
{
    *buffer_reserve(buffer, 1) = byte;
    advance(buffer, 1);
}

void buffer_repeat(struct buffer *buffer, char byte, size_t count)
{
    memset(buffer_reserve(buffer, count), byte, count);
    advance(buffer, count);
}

void buffer_put_int(struct buffer *buffer, int64_t value)
{
    char digits[sizeof "-9223372036854775808"];
    size_t first = sizeof digits;
    uint64_t rest = value < 0 ? -(uint64_t)value : (uint64_t)value;
    do {
        digits[--first] = (char)('0' + rest % 10);
        rest /= 10;
    } while (rest);
    if (value < 0)
        digits[--first] = '-';
    buffer_append(buffer, digits + first, sizeof digits - first);
}

void buffer_vprintf(struct buffer *buffer, const char *format, va_list arguments)
{
    va_list again;
    va_copy(again, arguments);
    int length =
        vsnprintf(buffer_reserve(buffer, PRINTF_GUESS_BYTES), PRINTF_GUESS_BYTES + 1, format, arguments);
    if (length > PRINTF_GUESS_BYTES)
        length = vsnprintf(buffer_reserve(buffer, (size_t)length), (size_t)length + 1, format, again);
    va_end(again);
    advance(buffer, length > 0 ? (size_t)length : 0);
}

void buffer_printf(struct buffer *buffer, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(buffer, format, arguments);
    va_end(arguments);
}

const char *buffer_text(const struct buffer *buffer)
{
    return buffer->length ? buffer->data : "";
}

char *buffer_take(struct buffer *buffer)
{
    *buffer_reserve(buffer, 0) = '\0';
    char *text = buffer->data;
    *buffer = (struct buffer){0};
    return text;
}

void buffer_truncate(struct buffer *buffer, size_t length)
{
    if (length < buffer->length) {
        buffer->length = length;
        buffer->data[length] = '\0';
    }
}

void buffer_free(struct buffer *buffer)
{
    free(buffer->data);
    *buffer = (struct buffer){0};
}
