#include "app/engine.h"

#include "app/commands.h"
#include "app/console.h"
#include "app/feed.h"
#include "app/settings_check.h"
#include "app/sources.h"
#include "base/descriptors.h"
#include "base/shared.h"
#include "base/text.h"
#include "base/units.h"
#include "core/core.h"
#include "source/recording/recorder.h"
#include "source/sample_filter.h"
#include "store/store.h"

#include <signal.h>
#include <sys/stat.h>

enum {
    LAUNCH_TICK_MS = 50, /* without a dashboard, while hindsight runs */
    SHORTEST_TICK_MS = 250,
    /* On a large cluster some group is always new, and each snapshot costs in step with all of them. */
    LARGE_TICK_MS = 500,
    LARGE_PARTITIONS = 10000,
    LONGEST_TICK_MS = 1000,
    REOPEN_EVERY_MS = 10000,
    CLOSING_TURNS = 16,
    LOOP_DESCRIPTORS = 8, /* the most that uv_loop_init opens */
};

static const int stop_signals[] = {SIGINT, SIGTERM, SIGHUP};

struct engine {
    uv_loop_t loop;
    uv_timer_t timer;
    uv_prepare_t before_sleep;
    uv_signal_t signals[COUNT_OF(stop_signals)];
    struct engine_hooks hooks;
    struct source_host host;
    int stopped_by;
    bool stopped;
    bool is_large; /* by the last snapshot */

    const struct options *options;
    struct sources sources;
    struct map clusters; /* those whose policy the core has; the values are unused */
    struct sample_filter sample_filter;
    struct recorder *recorder;
    struct store *store; /* from engine_open on */
    bool has_resumed;    /* since the last tick: the core has a state that no sample has told */
    struct core *core;
    bool with_history;
    uint64_t reopen_at_ms; /* while the sources are closed after a step of the clock; else 0 */
    const struct focus *focus;
    struct error notice;
    struct settings_check settings_check;

    bool has_new_samples; /* there have been samples since the last tick */
    bool unpublished;     /* there has been a tick since the last snapshot */
    uint64_t ticks, published_ms;
    int64_t ticked_ms; /* the time of the last tick */
    size_t progress_sum;
    enum source_progress progress;
    bool has_settled; /* at least once; until then, a change of progress is published at once */
};

static bool has_policy(const struct cluster_options *settings)
{
    return settings->inactive_after_ms || settings->delay_floor_ms || settings->groups.count;
}

static void add_sample(void *context, const struct sample *sample)
{
    struct engine *engine = context;
    if (store_resume(engine->store, engine->core, sample)) {
        engine->has_resumed = true;
        feed_start_again(engine->hooks.feed);
        const struct cluster_options *settings = options_of_cluster(engine->options, sample->cluster);
        sources_emit_policy(&(struct source_host){.engine = engine, .add = add_sample}, sample->cluster,
                            settings ? settings : &engine->options->defaults, sample->time_ms);
    }
    core_add(engine->core, sample);
    store_add(engine->store, sample);
    feed_add(engine->hooks.feed, sample);
    if (engine->recorder)
        recorder_add(engine->recorder, sample);
    engine->has_new_samples = true;
}

/* The demo and a recording know nothing of the user's filters and overrides, which apply here. */
static void filter_and_add(void *context, const struct sample *sample)
{
    struct engine *engine = context;
    const struct cluster_options *settings = &engine->options->defaults;
    struct sample filtered = *sample;
    if (has_policy(settings) && !map_get(&engine->clusters, sample->cluster)) {
        map_put(&engine->clusters, sample->cluster, engine);
        sources_emit_policy(&(struct source_host){.engine = engine, .add = add_sample}, sample->cluster,
                            settings, sample->time_ms);
    }
    if (!(sample->kind == SAMPLE_POLICY && has_policy(settings)) &&
        sample_filter_pass(&engine->sample_filter, &filtered))
        add_sample(engine, &filtered);
}

static void update_notice(struct engine *engine)
{
    struct error notice = {0};
    struct log_line last;
    if (engine->recorder)
        recorder_check(engine->recorder, &notice);
    else if (engine->options->command == COMMAND_REPLAY && log_read(engine->host.log, &last, 1) &&
             last.level != LEVEL_INFO)
        error_set(&notice, "%s", last.text);
    bool is_of_recorder = engine->recorder && *notice.text;
    const char *of_store = store_notice(engine->store, clock_now_ms(&engine->host.clock));
    if (of_store && !*notice.text)
        error_set(&notice, "%s", of_store);
    if (text_equal(notice.text, engine->notice.text))
        return;
    if (is_of_recorder)
        log_add(engine->host.log, LEVEL_ERROR, "%s", notice.text);
    engine->notice = notice;
    core_set_notice(engine->core, *notice.text ? notice.text : NULL);
}

static void record_tick(struct engine *engine, int64_t time_ms)
{
    if (!engine->has_resumed)
        recorder_tick(engine->recorder, time_ms);
    if (engine->has_resumed || recorder_wants_checkpoint(engine->recorder))
        recorder_checkpoint(engine->recorder, engine->core, NULL, time_ms, !engine->has_resumed);
}

static void tick_core(struct engine *engine, int64_t time_ms)
{
    store_emit_usual(engine->store, time_ms, &(struct sample_sink){engine, add_sample});
    core_tick(engine->core, time_ms);
    engine->ticks++;
    engine->ticked_ms = time_ms;
    if (engine->recorder)
        record_tick(engine, time_ms);
    store_tick(engine->store, engine->core, time_ms);
    feed_tick(engine->hooks.feed, engine->core, time_ms);
    engine->has_new_samples = engine->has_resumed = false;
    engine->unpublished = true;
}

static void let_sources_observe(struct engine *engine, const struct snapshot *present)
{
    /* Take the lower of the progress before and after. A source's newest samples are not in this snapshot
     * yet, and the snapshot may give it more work. */
    enum source_progress before = sources_progress(&engine->sources);
    vec_each(source, &engine->sources)
        if ((*source)->ops->observe)
            (*source)->ops->observe(*source, present);
    enum source_progress after = sources_progress(&engine->sources);
    engine->progress = before < after ? before : after;
    engine->progress_sum = after > before ? SIZE_MAX : sources_progress_sum(&engine->sources);
}

static void publish(struct engine *engine, bool has_new_tick)
{
    update_notice(engine);
    const struct snapshot *shown = core_snapshot(engine->core, engine->focus);
    if (has_new_tick) {
        bool shows_past = engine->focus && engine->focus->at_ms;
        const struct snapshot *present =
            shows_past ? core_snapshot(engine->core, NULL) : shared_retain(shown);
        engine->unpublished = false;
        engine->published_ms = uv_now(&engine->loop);
        engine->is_large = present->totals.partitions > LARGE_PARTITIONS;
        let_sources_observe(engine, present);
        store_observe(engine->store, present);
        if (engine->progress >= SOURCE_POLLED && engine->options->command != COMMAND_REPLAY &&
            settings_check_run(&engine->settings_check, engine->options, present, engine->core)) {
            shared_release(shown);
            shown = core_snapshot(engine->core, engine->focus);
        }
        shared_release(present);
    }
    if (!engine->stopped)
        engine->hooks.snapshot(engine->hooks.context, shown);
    shared_release(shown);
}

static bool needs_every_tick(const struct engine *engine)
{
    const struct options *options = engine->options;
    return engine->hooks.every_tick || (options->format == FORMAT_JSONL && !options->at) ||
           options->store.folder;
}

static void on_tick(void *context, int64_t time_ms)
{
    struct engine *engine = context;
    if (engine->stopped)
        return;
    tick_core(engine, time_ms);
    if (needs_every_tick(engine) || engine->options->at)
        publish(engine, true);
}

static void drop_cluster(void *context, const char *cluster)
{
    struct engine *engine = context;
    core_drop(engine->core, cluster);
    feed_start_again(engine->hooks.feed);
}

static void emit_policies(struct engine *engine, const struct options *options)
{
    struct map named = {0};
    vec_each(cluster, &options->clusters) {
        map_put(&named, cluster->name, engine);
        map_remove(&engine->clusters, cluster->name);
        sources_emit_policy(&engine->host, cluster->name, cluster, clock_now_ms(&engine->host.clock));
    }
    map_each(walk, &engine->clusters)
        drop_cluster(engine, walk.key);
    map_free(&engine->clusters, NULL);
    engine->clusters = named;
}

/* Sources schedule by the clock and the history is ordered by it, so both start again when it jumps. */
static void restart_at(struct engine *engine, struct clock clock)
{
    sources_close(&engine->sources);
    engine->host.clock = clock;
    core_free(engine->core);
    engine->core = core_new(engine->with_history);
    feed_start_again(engine->hooks.feed);
    store_free(engine->store);
    engine->store = store_new(engine->options, engine->host.log);
    engine->notice.text[0] = '\0';
    engine->settings_check = (struct settings_check){0};
    map_free(&engine->clusters, NULL);
    emit_policies(engine, engine->options);
    engine->reopen_at_ms = uv_now(&engine->loop);
}

static void reopen_sources(struct engine *engine)
{
    struct error error;
    if (sources_open(&engine->sources, &engine->host, engine->options, &error) != EXIT_DONE) {
        log_add(engine->host.log, LEVEL_ERROR, "cannot start watching again: %s", error.text);
        engine->reopen_at_ms = uv_now(&engine->loop) + REOPEN_EVERY_MS;
        return;
    }
    engine->reopen_at_ms = 0;
    vec_each(source, &engine->sources)
        if (engine->focus && (*source)->ops->focus)
            (*source)->ops->focus(*source, engine->focus);
}

/* Brokers stamp records by the true time, so a clock that stays wrong makes every age wrong. */
static void follow_wall_clock(struct engine *engine)
{
    /* A replay's times are its recording's, and an attached lagtop's are those of `serve`. */
    bool has_other_clock = engine->options->command == COMMAND_REPLAY || options_attach(engine->options);
    int64_t step_ms = has_other_clock ? 0 : clock_step_ms(&engine->host.clock);
    if (llabs(step_ms) > CLOCK_TOLERANCE_MS) {
        struct clock clock = clock_start();
        log_set_clock(engine->host.log, &clock);
        log_add(engine->host.log, LEVEL_WARNING,
                "the system clock was set %s by %s, so the history starts again",
                step_ms > 0 ? "forward" : "back", units_roughly(units_seconds(llabs(step_ms))).text);
        restart_at(engine, clock);
    }
    if (engine->reopen_at_ms && uv_now(&engine->loop) >= engine->reopen_at_ms)
        reopen_sources(engine);
}

static void on_timer(uv_timer_t *timer)
{
    struct engine *engine = timer->data;
    follow_wall_clock(engine);
    if (!sources_keep_time(&engine->sources))
        tick_core(engine, clock_now_ms(&engine->host.clock));
    if (!engine->has_new_samples)
        publish(engine, true);
    engine->published_ms = uv_now(&engine->loop);
}

/* Runs before the loop sleeps, and sets the time of the next snapshot. */
static void schedule_snapshot(uv_prepare_t *before_sleep)
{
    struct engine *engine = before_sleep->data;
    uint64_t pause_ms = engine->is_large && engine->has_settled ? LARGE_TICK_MS : SHORTEST_TICK_MS;
    if (!engine->has_new_samples && !engine->unpublished)
        pause_ms = LONGEST_TICK_MS;
    if (!engine->has_settled && engine->has_new_samples && engine->options->command != COMMAND_DASHBOARD &&
        engine->progress == SOURCE_POLLED)
        pause_ms = LAUNCH_TICK_MS;
    if (!engine->has_settled && engine->progress_sum != sources_progress_sum(&engine->sources))
        pause_ms = 0;
    engine->has_settled |= engine->progress == SOURCE_SETTLED;
    uint64_t due_ms = engine->published_ms + pause_ms, now_ms = uv_now(&engine->loop);
    uv_timer_start(&engine->timer, on_timer, due_ms > now_ms ? due_ms - now_ms : 0, 0);
}

static void on_peeked(void *context, const struct peek_result *result)
{
    struct engine *engine = context;
    if (engine->hooks.peeked)
        engine->hooks.peeked(engine->hooks.context, result);
    else
        shared_release(result);
}

static void on_muted(void *context, const char *result)
{
    const struct engine *engine = context;
    engine->hooks.muted(engine->hooks.context, result);
}

static void on_signal(uv_signal_t *handle, int number)
{
    struct engine *engine = handle->data;
    if (number == SIGHUP && engine->hooks.hangup) {
        engine->hooks.hangup(engine->hooks.context);
    } else {
        engine->stopped_by = number;
        engine_stop(engine);
    }
}

static bool open_loop(uv_loop_t *loop, struct error *error)
{
    /* libuv aborts, and returns no error, if it cannot open the pipe for its signal lock. */
    if (!descriptors_check(LOOP_DESCRIPTORS, error))
        return false;
    int status = uv_loop_init(loop);
    return status == 0 || error_set(error, "cannot start the event loop: %s", uv_strerror(status));
}

struct engine *engine_new(const struct engine_hooks *hooks, bool with_history, FILE *log_echo,
                          struct error *error)
{
    struct engine *engine = mem_alloc(sizeof *engine);
    if (!open_loop(&engine->loop, error)) {
        free(engine);
        return NULL;
    }
    engine->hooks = *hooks;
    engine->with_history = with_history;
    engine->core = core_new(with_history);
    engine->host =
        (struct source_host){&engine->loop,   clock_start(),        .engine = engine,    .add = add_sample,
                             .tick = on_tick, .drop = drop_cluster, .peeked = on_peeked, .muted = on_muted};
    engine->host.log = log_new(&engine->host.clock, log_echo);
    uv_timer_init(&engine->loop, &engine->timer);
    uv_prepare_init(&engine->loop, &engine->before_sleep);
    engine->timer.data = engine->before_sleep.data = engine;
    for (size_t i = 0; i < COUNT_OF(stop_signals); i++) {
        uv_signal_init(&engine->loop, &engine->signals[i]);
        engine->signals[i].data = engine;
        uv_signal_start(&engine->signals[i], on_signal, stop_signals[i]);
    }
    return engine;
}

bool engine_end_recording(struct engine *engine, struct error *error)
{
    struct recorder *recorder = engine->recorder;
    engine->recorder = NULL;
    return !recorder || recorder_close(recorder, error);
}

bool engine_free(struct engine *engine)
{
    struct error error;
    bool recorded = engine_end_recording(engine, &error);
    sources_close(&engine->sources);
    store_free(engine->store);
    if (!recorded)
        console_complain(0, "%s", error.text);
    uv_close((uv_handle_t *)&engine->timer, NULL);
    uv_close((uv_handle_t *)&engine->before_sleep, NULL);
    for (size_t i = 0; i < COUNT_OF(stop_signals); i++)
        uv_close((uv_handle_t *)&engine->signals[i], NULL);
    for (int turn = 0; turn < CLOSING_TURNS && uv_loop_alive(&engine->loop); turn++)
        uv_run(&engine->loop, UV_RUN_NOWAIT);
    uv_loop_close(&engine->loop);
    log_free(engine->host.log);
    core_free(engine->core);
    sample_filter_free(&engine->sample_filter);
    map_free(&engine->clusters, NULL);
    shared_release(engine->focus);
    free(engine);
    return recorded;
}

const struct source_host *engine_host(struct engine *engine)
{
    return &engine->host;
}

/* Nothing polls a group that a new filter leaves out, so it would linger as unknown. */
static void drop_excluded_groups(struct engine *engine, const struct options *options)
{
    int64_t now_ms = clock_now_ms(&engine->host.clock);
    tick_core(engine, now_ms);
    const struct snapshot *snapshot = core_snapshot(engine->core, NULL);
    vec_each(settings, &options->clusters) {
        const struct cluster_view *cluster = snapshot_cluster(snapshot, settings->name);
        for (size_t i = 0; cluster && i < cluster->group_count; i++)
            if (!sample_filter_admits_group(settings->filter, cluster->groups[i]))
                add_sample(engine,
                           &(struct sample){SAMPLE_GROUP_GONE, .time_ms = now_ms, .cluster = cluster->name,
                                            .group = cluster->groups[i]->name});
    }
    shared_release(snapshot);
}

static bool is_same_file(const char *a, const char *b)
{
    struct stat first, second;
    return a && b && stat(a, &first) == 0 && stat(b, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

/* Sets `opened` to a new recorder, or to NULL if none is wanted or the present one writes that very file. */
static bool open_recorder(const struct engine *engine, const struct options *options,
                          struct recorder **opened, struct error *error)
{
    *opened = NULL;
    if (is_same_file(options->record, options->file))
        return error_set(error, "%s is being replayed: record to another file", options->record);
    if (!options->record || (engine->recorder && recorder_writes_to(engine->recorder, options->record)))
        return true;
    *opened = recorder_open(options->record, error);
    return *opened;
}

static void close_recorder(struct engine *engine)
{
    struct error error;
    /* A recording leaves out the samples that no tick follows. */
    tick_core(engine, clock_now_ms(&engine->host.clock));
    if (!engine_end_recording(engine, &error))
        log_add(engine->host.log, LEVEL_ERROR, "%s", error.text);
}

static int reload(struct engine *engine, const struct options *options, struct error *error)
{
    struct recorder *recorder;
    if (!open_recorder(engine, options, &recorder, error))
        return EXIT_FAILED;
    int exit_code = sources_open(&engine->sources, &engine->host, options, error);
    if (exit_code) {
        if (recorder)
            recorder_close(recorder, &(struct error){""});
        return exit_code;
    }
    engine->options = options;
    settings_check_postpone(&engine->settings_check, clock_now_ms(&engine->host.clock));
    store_reload(engine->store, options, clock_now_ms(&engine->host.clock));
    engine->sample_filter.rules = options->defaults.filter;
    if (recorder || !options->record) {
        close_recorder(engine);
        engine->recorder = recorder;
    }
    emit_policies(engine, options);
    vec_each(source, &engine->sources)
        if (recorder && (*source)->ops->resend)
            (*source)->ops->resend(*source);
    drop_excluded_groups(engine, options);
    return EXIT_DONE;
}

int engine_open(struct engine *engine, const struct options *options, struct error *error)
{
    if (engine->options)
        return reload(engine, options, error);
    if (!open_recorder(engine, options, &engine->recorder, error))
        return EXIT_FAILED;
    engine->options = options;
    engine->store = store_new(options, engine->host.log);
    bool plays_on_screen = options->speed && !options->format;
    if (!options->record && !plays_on_screen && !needs_every_tick(engine))
        engine->host.wanted_from_ms = engine->hooks.at_ms ? engine->hooks.at_ms : INT64_MAX;
    engine->host.add = options->clusters.count ? add_sample : filter_and_add;
    engine->sample_filter.rules = options->defaults.filter;
    emit_policies(engine, options); /* first, so that the clusters come in the user's order */
    return sources_open(&engine->sources, &engine->host, options, error);
}

int engine_run(struct engine *engine)
{
    uv_prepare_start(&engine->before_sleep, schedule_snapshot);
    uv_run(&engine->loop, UV_RUN_DEFAULT);
    return engine->stopped_by;
}

void engine_stop(struct engine *engine)
{
    engine->stopped = true;
    uv_prepare_stop(&engine->before_sleep);
    uv_timer_stop(&engine->timer);
    uv_stop(&engine->loop);
}

enum source_progress engine_progress(const struct engine *engine)
{
    return engine->progress;
}

struct strings engine_gaps(const struct engine *engine)
{
    struct strings gaps = {0};
    vec_each(source, &engine->sources)
        if ((*source)->ops->list_gaps)
            (*source)->ops->list_gaps(*source, &gaps);
    if (store_notice(engine->store, 0) &&
        engine->options->command != COMMAND_REPLAY) /* which prints its log */
        strings_add(&gaps, store_notice(engine->store, 0));
    return gaps;
}

bool engine_stores(const struct engine *engine, const char *cluster)
{
    return store_writer(engine->store, cluster);
}

const struct store *engine_store(const struct engine *engine)
{
    return engine->store;
}

uint64_t engine_ticks(const struct engine *engine)
{
    return engine->ticks;
}

void engine_refresh(struct engine *engine)
{
    if (engine->has_new_samples && !sources_keep_time(&engine->sources))
        tick_core(engine, clock_now_ms(&engine->host.clock));
    if (!engine->has_new_samples)
        publish(engine, engine->unpublished);
}

const struct snapshot *engine_snapshot_at(struct engine *engine, int64_t at_ms, int64_t now_ms)
{
    if (engine->has_new_samples)
        core_tick(engine->core, now_ms);
    return core_snapshot_at(engine->core, at_ms);
}

const struct core *engine_history(struct engine *engine, int64_t now_ms)
{
    if (engine->has_new_samples)
        core_tick(engine->core, now_ms);
    return engine->core;
}

void engine_focus(struct engine *engine, const struct focus *focus)
{
    shared_release(engine->focus);
    engine->focus = focus;
    vec_each(source, &engine->sources)
        if ((*source)->ops->focus)
            (*source)->ops->focus(*source, focus);
    engine_refresh(engine);
}

void engine_peek(struct engine *engine, const struct peek_request *request)
{
    bool taken = false;
    vec_each(source, &engine->sources)
        taken = taken || ((*source)->ops->peek && (*source)->ops->peek(*source, request));
    if (!taken) {
        struct peek_result *result = peek_result_new(request->id);
        result->error =
            shared_text(engine->options->command == COMMAND_REPLAY ? "a recording holds no records"
                                                                   : "reading records is switched off");
        on_peeked(engine, result);
    }
    shared_release(request);
}

void engine_mute(struct engine *engine, const struct mute_request *request)
{
    vec_each(source, &engine->sources) {
        if ((*source)->ops->mute) {
            (*source)->ops->mute(*source, request);
            shared_release(request);
            return;
        }
    }
    bool keeps_time = sources_keep_time(&engine->sources), is_between_ticks = !engine->has_new_samples;
    int64_t now_ms = keeps_time ? engine->ticked_ms : clock_now_ms(&engine->host.clock);
    add_sample(engine, &(struct sample){SAMPLE_MUTE, .time_ms = now_ms, .cluster = request->cluster,
                                        .mute = {request->group, request->incident, request->reason,
                                                 request->duration_ms ? now_ms + request->duration_ms : 0}});
    shared_release(request);
    if (keeps_time && is_between_ticks) /* a source that has ended ticks no more */
        tick_core(engine, now_ms);
    engine_refresh(engine);
}
