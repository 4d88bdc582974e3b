/* One page of client metrics, and what it last said. On the loop's thread. */
#pragma once

#include "base/buffer.h"
#include "source/clients/readings.h"
#include "source/clients/transfers.h"
#include "source/clients/url.h"

enum {
    ENDPOINT_MAX_BYTES = 16 << 20
};

struct endpoint {
    struct url url;
    char *member_host; /* that filled {host}; NULL for a fixed URL */
    bool wanted;       /* for its owner's use */

    bool busy, tried;
    int64_t started_ms;
    struct readings readings; /* empty after a failure */
    struct error error;       /* why the last scrape failed; or "" */

    struct transfers *transfers;
    CURL *easy;
    struct buffer page;
    void (*scraped)(void *context, struct endpoint *endpoint, bool is_news);
    void *context;
};

/* Takes the URL over. `scraped` follows each scrape; `is_news` if it began or ceased to fail. */
struct endpoint *endpoint_new(struct transfers *transfers, struct url url, int64_t timeout_ms,
                              void (*scraped)(void *context, struct endpoint *endpoint, bool is_news),
                              void *context);
/* Cancels a scrape that is under way. */
void endpoint_free(struct endpoint *endpoint);

void endpoint_scrape(struct endpoint *endpoint, int64_t now_ms);
