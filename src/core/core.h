/* Samples in, snapshots out. The core does no I/O and has no clock: the same samples and ticks always give
 * the same verdicts. One thread at a time. */
#pragma once

#include "base/units.h"
#include "base/vec.h"
#include "core/request.h"
#include "core/sample.h"
#include "core/snapshot.h"

/* Nothing is known of a time that is this long after a tick, and before the next. */
#define TICK_LIFE_MS MINUTE_MS
/* This long after its launch, a run has rebuilt the time before it, unless hindsight says otherwise. */
#define REBUILT_WITHIN_MS (2 * MINUTE_MS)

struct core;

/* `with_history` gives every group of every snapshot its lag history. */
struct core *core_new(bool with_history);
void core_free(struct core *core);

/* Adds a sample. It shows after the next tick. */
void core_add(struct core *core, const struct sample *sample);
/* Judges what has changed. */
void core_tick(struct core *core, int64_t now_ms);
/* Sets, or with NULL clears, the snapshots' notice. */
void core_set_notice(struct core *core, const char *notice);
/* For a cluster of the last snapshot. Copies them, and returns whether they differ from those before. */
bool core_set_warnings(struct core *core, const char *cluster, const struct strings *warnings);

/* Gives a cluster's state, as of the last tick, to the sink; with NULL, that of every cluster. No sample may
 * have been added since that tick. */
void core_save(struct core *core, const char *cluster, const struct sample_sink *sink);
/* Moves the clusters of `other`, which must have been ticked, in place of those of the same name, and frees
 * it. */
void core_adopt(struct core *core, struct core *other);
/* Likewise, for the last state of an earlier run, which this run is to go on from. */
void core_resume(struct core *core, struct core *earlier);
/* Forgets a cluster. */
void core_drop(struct core *core, const char *cluster);

/* The state at the last tick, or as `focus` (which may be NULL) asks. No sample may have been added since
 * that tick. The caller releases it. */
const struct snapshot *core_snapshot(struct core *core, const struct focus *focus);
/* Likewise, with a focus on that time alone. */
const struct snapshot *core_snapshot_at(struct core *core, int64_t at_ms);

/* These read the history as of the last tick, under the same condition. */

/* The focus's chart alone, of the `span_ms` that end at `at_ms`; or NULL. The caller releases it. */
const struct chart *core_chart(const struct core *core, const struct focus *focus);
/* From when a group's lag is known; 0 if it is not. */
int64_t core_history_since_ms(const struct core *core, const char *cluster, const char *group);
/* A cluster's last tick. Those that core_adopt has brought together may differ. */
int64_t core_ticked_ms(const struct core *core, const char *cluster);
/* Whether hindsight has rebuilt a past that has not yet been searched for incidents. */
bool core_has_unsearched_past(const struct core *core, const char *cluster);
