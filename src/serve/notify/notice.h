/* One turn in an incident, and the words for it. A notice is a shared block (base/shared.h). */
#pragma once

#include "base/buffer.h"
#include "base/vec.h"
#include "core/snapshot.h"

enum notice_event {
    NOTICE_OPEN,
    NOTICE_UPDATE,
    NOTICE_CLOSE,
    NOTICE_EVENT_COUNT
};

struct incident_id {
    char text[17];
};

struct notice {
    enum notice_event event;
    struct incident_id id;
    int64_t time_ms;
    enum severity severity;
    const char *cluster;
    const char *text;               /* one line, raw */
    const struct group_view *group; /* NULL where the incident is the cluster's own */
};

/* Copies the strings and retains the group. */
const struct notice *notice_new(const struct notice *draft);
/* An open or a close for a group that does not exist, to try a notifier with. */
const struct notice *notice_example(enum notice_event event, const char *cluster, int64_t time_ms);
struct incident_id incident_id_of(const char *cluster, const char *group, int64_t opened_ms);

/* What one message tells. More than one notice makes a digest. */
struct news {
    const struct notice **items;
    size_t count, capacity;
};

void news_free(struct news *news);
/* "open", "update", "close" or "digest". */
const char *news_event(const struct news *news);
/* The first of the most severe. */
const struct notice *news_lead(const struct news *news);
/* One line, and any number of them; both safe to show. */
void news_put_headline(struct buffer *out, const struct news *news);
void news_put_details(struct buffer *out, const struct news *news);
const char *notice_event_name(enum notice_event event);
