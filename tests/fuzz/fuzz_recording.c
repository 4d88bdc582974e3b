/* A recording goes the whole way of a replay: through its parser and the core, and out as JSON. */
#include "fuzz.h"

#include "base/shared.h"
#include "core/core.h"
#include "output/output.h"
#include "source/recording/playback.h"

#include <fcntl.h>
#include <jansson.h>
#include <unistd.h>

static void add(void *core, const struct sample *sample)
{
    core_add(core, sample);
}

static void tick(struct core *core, int64_t time_ms)
{
    core_tick(core, time_ms);
    const struct snapshot *snapshot = core_snapshot(core, NULL);
    struct buffer out = {0};
    output_json(&out, snapshot);
    json_t *document = json_loadb(out.data, out.length, 0, NULL);
    require(document);
    json_decref(document);
    buffer_free(&out);
    shared_release(snapshot);
}

static void replay(struct playback *playback)
{
    struct core *core = core_new(true);
    struct error error;
    enum playback_step step;
    do {
        int64_t time_ms;
        step = playback_next(playback, &(struct playback_sink){core, add}, &time_ms, &error);
        if (step == PLAYBACK_TICK)
            tick(core, time_ms);
    } while (step == PLAYBACK_TICK || step == PLAYBACK_BAD_LINE);
    core_free(core);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct error error;
    int file = open(fuzz_file(data, size), O_RDONLY | O_CLOEXEC);
    require(file >= 0);
    struct playback *playback = playback_new(file, "input", &error);
    if (playback) {
        replay(playback);
        playback_free(playback);
    }
    close(file);
    return 0;
}
