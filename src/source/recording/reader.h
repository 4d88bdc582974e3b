/* Reads a recording, one tick at a time. It blocks on its file. */
#pragma once

#include "base/error.h"
#include "core/sample.h"

struct reader;

enum reader_step {
    READER_TICK,
    READER_BAD_LINE, /* it is passed over, and reading can go on */
    READER_END,
    READER_TORN,   /* the end, which was cut short */
    READER_FAILED, /* nothing more can be read */
};

struct reader_sink {
    void *context;
    void (*add)(void *context, const struct sample *sample);
};

/* Checks that it is a recording of a known version. `path` is for messages. The descriptor stays open, and
 * both outlive the reader. */
struct reader *reader_new(int fd, const char *path, struct error *error);
void reader_free(struct reader *reader);

/* Passes on the samples up to the next tick, and gives its time. All but a tick and a plain end set `error`.
 */
enum reader_step reader_next(struct reader *reader, const struct reader_sink *sink, int64_t *tick_ms,
                             struct error *error);
