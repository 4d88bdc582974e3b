/* The bodies of replies, and a cache for those that are dear to make. A page is a buffer in a shared block
 * (base/shared.h), so every client that asks at the same time is sent the same bytes. Any thread. */
#pragma once

#include "base/buffer.h"

#include <pthread.h>
#include <stdbool.h>

/* Takes the bytes over. */
const struct buffer *page_of(struct buffer *bytes);
const struct buffer *page_gzip(const struct buffer *page);

/* Which state a page shows. */
struct edition {
    uint64_t snapshot, settings; /* both only ever count up */
    int64_t time_ms;
};

struct page_cache {
    pthread_mutex_t lock; /* held while rendering: those who wait want that very page */
    struct edition edition;
    const struct buffer *plain, *packed;
};

struct page_order {
    struct edition edition;
    bool gzip;
    void (*render)(struct buffer *out, const void *context);
    const void *context;
};

void page_cache_init(struct page_cache *cache);
void page_cache_destroy(struct page_cache *cache);
/* Renders at most once per snapshot, and at most once a second. The caller releases the page. */
const struct buffer *page_cache_get(struct page_cache *cache, const struct page_order *order);
/* Frees a page that is out of date, so that it takes no memory between scrapes. Never waits. */
void page_cache_trim(struct page_cache *cache, struct edition current);
