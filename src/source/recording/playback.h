/* Reads a recording, one tick at a time. It blocks on its file. */
#pragma once

#include "base/error.h"
#include "core/sample.h"

struct playback;

enum playback_step {
    PLAYBACK_TICK,
    PLAYBACK_BAD_LINE, /* it is passed over, and reading can go on */
    PLAYBACK_END,
    PLAYBACK_TORN,   /* the end, which was cut short */
    PLAYBACK_FAILED, /* nothing more can be read */
};

struct playback_sink {
    void *context;
    void (*add)(void *context, const struct sample *sample);
};

/* Checks that it is a recording of a known version. `path` is for messages. The descriptor stays open, and
 * both outlive the playback. */
struct playback *playback_new(int fd, const char *path, struct error *error);
void playback_free(struct playback *playback);

/* Passes on the samples up to the next tick, and gives its time. All but a tick and a plain end set `error`.
 */
enum playback_step playback_next(struct playback *playback, const struct playback_sink *sink,
                                 int64_t *tick_ms, struct error *error);
