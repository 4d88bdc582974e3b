#include "source/recording/replay.h"

#include "base/units.h"
#include "source/recording/playback.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

#define SLICE_MS 50 /* of reading, before the loop gets a turn */
#define LONGEST_WAIT_MS (5 * SECOND_MS)

/* Unix times of the years 2001 to 2286 in seconds, which as milliseconds are early in 1970. */
#define FIRST_TIME_IN_SECONDS INT64_C(1000000000)
#define LAST_TIME_IN_SECONDS INT64_C(9999999999)

enum {
    HASTY_STEP_MS = 100, /* nothing polls a cluster this often, */
    HASTY_STEPS = 5      /* this many times in a row */
};

struct replay {
    struct source source;
    const struct source_host *host;
    uv_timer_t timer;
    const char *path;
    int fd;
    struct playback *playback;
    int64_t speed, tick_ms;
    int64_t unjudged_ms; /* the latest time among the samples since the last tick; or 0 */
    int hasty_steps;
    bool unit_doubted;
};

static void pass_on(void *context, const struct sample *sample)
{
    struct replay *replay = context;
    replay->unjudged_ms = max64(replay->unjudged_ms, max64(sample->time_ms, replay->tick_ms));
    source_emit(replay->host, sample);
}

/* Only a warning: times may count from anywhere, such as the start of a test or a machine's boot. */
static void check_unit(struct replay *replay, int64_t time_ms)
{
    if (replay->unit_doubted || time_ms > LAST_TIME_IN_SECONDS)
        return;
    int64_t step_ms = time_ms - replay->tick_ms;
    if (replay->tick_ms && step_ms)
        replay->hasty_steps = step_ms > 0 && step_ms < HASTY_STEP_MS ? replay->hasty_steps + 1 : 0;
    replay->unit_doubted = time_ms >= FIRST_TIME_IN_SECONDS || replay->hasty_steps >= HASTY_STEPS;
    if (replay->unit_doubted)
        log_add(replay->host->log, LEVEL_WARNING,
                "times such as %" PRId64 " look like seconds, but are read as milliseconds, so rates and "
                "verdicts would be wrong: if they are seconds, multiply them by 1000 in %s",
                time_ms, replay->path);
}

static void tick(struct replay *replay, int64_t time_ms)
{
    check_unit(replay, time_ms);
    replay->tick_ms = time_ms;
    replay->unjudged_ms = 0;
    replay->host->tick(replay->host->engine, time_ms);
}

/* Returns false at the end. */
static bool play_one_tick(struct replay *replay)
{
    struct playback_sink sink = {replay, pass_on};
    enum playback_step step = PLAYBACK_BAD_LINE;
    int64_t tick_ms = 0;
    while (step == PLAYBACK_BAD_LINE) {
        struct error error;
        step = playback_next(replay->playback, &sink, &tick_ms, &error);
        if (step != PLAYBACK_TICK && step != PLAYBACK_END)
            log_add(replay->host->log, step == PLAYBACK_TORN ? LEVEL_WARNING : LEVEL_ERROR, "%s", error.text);
    }
    if (step == PLAYBACK_TICK || replay->unjudged_ms)
        tick(replay, step == PLAYBACK_TICK ? tick_ms : replay->unjudged_ms);
    return step == PLAYBACK_TICK;
}

static void play(uv_timer_t *timer)
{
    struct replay *replay = timer->data;
    int64_t until_ms = clock_now_ms(&replay->host->clock) + SLICE_MS, wait_ms = 0;
    do {
        int64_t before_ms = replay->tick_ms;
        if (!play_one_tick(replay)) {
            replay->source.progress = SOURCE_SETTLED;
            return;
        }
        if (replay->speed && before_ms)
            wait_ms += min64(max64(replay->tick_ms - before_ms, 0) / replay->speed, LONGEST_WAIT_MS);
    } while (wait_ms < SLICE_MS && clock_now_ms(&replay->host->clock) < until_ms);
    uv_update_time(timer->loop);
    uv_timer_start(timer, play, (uint64_t)max64(wait_ms, 1), 0);
}

static void on_closed(uv_handle_t *handle)
{
    struct replay *replay = handle->data;
    playback_free(replay->playback);
    close(replay->fd);
    free(replay);
}

static void replay_close(struct source *source)
{
    uv_close((uv_handle_t *)&((struct replay *)source)->timer, on_closed);
}

struct source *replay_open(const struct source_host *host, const char *path, int64_t speed,
                           struct error *error)
{
    static const struct source_ops ops = {.close = replay_close};
    int fd = strcmp(path, "-") == 0 ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0) {
        error_set(error, "cannot open the recording %s: %s", path, strerror(errno));
        return NULL;
    }
    struct playback *playback = playback_new(fd, path, error);
    if (!playback) {
        close(fd);
        return NULL;
    }
    struct replay *replay = mem_alloc(sizeof *replay);
    *replay = (struct replay){.source = {.ops = &ops, .keeps_time = true},
                              .host = host,
                              .path = path,
                              .fd = fd,
                              .playback = playback,
                              .speed = speed};
    uv_timer_init(host->loop, &replay->timer);
    replay->timer.data = replay;
    uv_timer_start(&replay->timer, play, 0, 0);
    return &replay->source;
}
