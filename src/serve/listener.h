/* The socket that `serve` listens on. */
#pragma once

#include "base/error.h"

#include <stddef.h>

struct listen_address {
    char host[256], port[6];
};

struct listener {
    int fd;
    bool is_loopback;
    char shown[128]; /* HOST:PORT as bound, so with the port that 0 stood for */
};

/* HOST:PORT, [IPV6]:PORT, or for loopback :PORT or PORT. */
bool listen_address_parse(struct listen_address *address, const char *text, struct error *error);
/* The caller closes `fd`. */
bool listener_open(struct listener *listener, const struct listen_address *address, struct error *error);
