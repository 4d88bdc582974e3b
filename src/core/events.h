/* A cluster's timeline: its last EVENTS_KEPT events, in order of time. */
#pragma once

#include "base/vec.h"
#include "core/snapshot.h"

enum {
    EVENTS_KEPT = 2000
};

struct events {
    const struct event **items;
    size_t count, capacity;
};

/* Copies the event's strings; its text is made from the format. */
void events_add(struct events *events, struct event event, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
void events_free(struct events *events);
