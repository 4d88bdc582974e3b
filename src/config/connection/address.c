#include "config/connection/address.h"

#include "config/text_file.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>

enum {
    KAFKA_PORT = 9092,
    HIGHEST_PORT = 65535
};

#define HOST_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789.-_%"

static bool read_port(const char *text, int *port)
{
    char *end;
    long number = strtol(text, &end, 10);
    *port = (int)number;
    return *text >= '0' && *text <= '9' && (!*end || strcmp(end, "/") == 0) && number >= 1 &&
           number <= HIGHEST_PORT;
}

/* With a `default_port` of 0, the port must be given. */
static bool parse(const char *text, int default_port, struct address *address, struct error *error)
{
    const char *scheme_end = strstr(text, "://"), *host = scheme_end ? scheme_end + 3 : text;
    bool bracketed = *host == '[';
    host += bracketed;
    size_t length = strspn(host, bracketed ? HOST_CHARACTERS ":" : HOST_CHARACTERS);
    bool closed = bracketed && host[length] == ']';
    const char *rest = host + length + closed;

    *address = (struct address){.port = default_port};
    bool port_is_good = *rest ? *rest == ':' && read_port(rest + 1, &address->port) : default_port != 0;
    if (length == 0 || length >= sizeof address->host || closed != bracketed || !port_is_good)
        return error_set(error, "'%s' is not HOST:PORT, with a port from 1 to %d", text, HIGHEST_PORT);
    memcpy(address->host, host, length);
    return true;
}

bool address_parse_list(const char *text, struct addresses *out, struct error *error)
{
    if (strchr(text, '@'))
        return error_set(error, "an address takes no user or password: give them with -F or -X");
    char *copy = mem_strdup(text), *rest = copy;
    bool ok = true;
    for (char *word; ok && (word = strtok_r(rest, ",; \t", &rest));) {
        struct address address;
        ok = parse(text_unquote(word), KAFKA_PORT, &address, error);
        vec_push(out, address);
    }
    free(copy);
    return ok && (out->count > 0 || error_set(error, "the value is empty; it should be HOST:PORT,..."));
}

bool address_parse_route(const char *text, struct route *route, struct error *error)
{
    char *copy = mem_strdup(text), *separator = strchr(copy, '=');
    bool ok = separator ||
              error_set(error, "'%s' is not ADVERTISED=REACHABLE, as in kafka-1:9092=localhost:19092", text);
    if (separator) {
        *separator = '\0';
        ok = parse(text_trim(copy), 0, &route->advertised, error) &&
             parse(text_trim(separator + 1), 0, &route->reachable, error);
    }
    free(copy);
    return ok;
}

bool address_check_list(const char *text, struct error *error)
{
    struct addresses list = {0};
    bool ok = address_parse_list(text, &list, error);
    vec_free(&list);
    return ok;
}

bool address_check_route(const char *text, struct error *error)
{
    return address_parse_route(text, &(struct route){0}, error);
}

struct address address_of(const char *host, int port)
{
    struct address address = {.port = port};
    snprintf(address.host, sizeof address.host, "%s", host);
    return address;
}

struct address_text address_show(const struct address *address)
{
    struct address_text shown;
    snprintf(shown.text, sizeof shown.text, strchr(address->host, ':') ? "[%s]:%d" : "%s:%d", address->host,
             address->port);
    return shown;
}

char *address_show_list(const struct addresses *list)
{
    struct buffer text = {0};
    vec_each(address, list)
        buffer_printf(&text, "%s%s", text.length ? "," : "", address_show(address).text);
    return buffer_take(&text);
}

bool address_equal(const struct address *a, const struct address *b)
{
    return a->port == b->port && strcasecmp(a->host, b->host) == 0;
}
