#include "app/console.h"

#include "base/text.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

int console_complain(int exit_code, const char *format, ...)
{
    struct buffer safe = {0};
    va_list arguments;
    va_start(arguments, format);
    text_vprintf_safe(&safe, format, arguments);
    va_end(arguments);
    (void)fprintf(stderr, "lagtop: %s\n", buffer_text(&safe));
    buffer_free(&safe);
    return exit_code;
}

bool console_write(struct buffer *out)
{
    bool written = fwrite(buffer_text(out), 1, out->length, stdout) == out->length && fflush(stdout) == 0;
    if (!written && errno != EPIPE)
        console_complain(0, "cannot write to standard output: %s", strerror(errno));
    buffer_truncate(out, 0);
    return written;
}
