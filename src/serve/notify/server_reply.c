#include "serve/notify/server_reply.h"

#include "base/text.h"

#include <string.h>

#define WORD_CHARACTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_"
#define BLANKS " \t\r\n"

enum {
    LONGEST_LINE = 250,
    SHORTEST_SECRET = 5,
    SHORTEST_KEY = 24,
};

void server_reply_list_secrets(struct buffer *secrets, const struct notify_target *target)
{
    buffer_printf(secrets, "%s\n", target->password ? target->password : "");
    if (!target->from || strchr(target->url, '@'))
        buffer_printf(secrets, "%s\n", target->url);
    for (size_t i = 0; i < target->headers.count; i++)
        buffer_printf(secrets, "%s\n", strchr(target->headers.items[i], ':'));
    template_put_constants(secrets, target->body_template);
}

void server_reply_put(struct buffer *out, const char *reply, const char *secrets)
{
    struct buffer line = {0};
    for (reply += strspn(reply, BLANKS); *reply && line.length < LONGEST_LINE;) {
        const size_t blanks = strspn(reply, BLANKS), length = strspn(reply, WORD_CHARACTERS);
        const bool is_secret = length >= SHORTEST_KEY ||
                               (length >= SHORTEST_SECRET && memmem(secrets, strlen(secrets), reply, length));
        if (blanks)
            buffer_puts(&line, reply[blanks] ? " " : "");
        else if (is_secret)
            buffer_puts(&line, "***");
        else
            buffer_append(&line, reply, length ? length : 1);
        reply += blanks + length ? blanks + length : 1;
    }
    text_put_safe(out, buffer_text(&line));
    buffer_free(&line);
}
