/* A librdkafka handle with the user's connection settings, made safe: it creates no topic, commits
 * nothing, sends no telemetry, and logs to lagtop's log. Tokens are refreshed and errors collected in the
 * background, by a thread that serves the main queue, delivery reports included. Every handle is made here.
 */
#pragma once

#include "base/log.h"
#include "source/kafka/connect/broker_status.h"
#include "source/kafka/connect/conf.h"

#include <stdatomic.h>

/* To compare with RD_KAFKA_VERSION. */
#define LIBRDKAFKA(major, minor) ((major) << 24 | (minor) << 16)

struct kafka_handle;

/* What some handles have sent, and how a quota has held them back. A shared block, which their threads write.
 */
struct handle_meter {
    _Atomic int64_t requests, read_bytes;         /* the bytes are those of readers, and of no read_job yet */
    _Atomic int64_t throttle_ms, throttled_at_ms; /* the last delay, and when; by clock_monotonic_ms */
};

/* Does not block. The handle keeps no pointer into `cluster`, and retains the log. */
struct kafka_handle *handle_new(const struct cluster_options *cluster, const struct handle_spec *spec,
                                struct log *log, struct error *error);
/* Can block for as long as a broker is silent: not for the engine's thread. NULL is allowed. */
void handle_free(struct kafka_handle *handle);
/* The same on a thread that exit does not wait for. It first calls `before`, unless that is NULL. */
void handle_free_later(struct kafka_handle *handle, void (*before)(void *context), void *context);

rd_kafka_t *handle_rdkafka(const struct kafka_handle *handle);
struct handle_meter *handle_meter(const struct kafka_handle *handle);
/* Why connecting fails, if it does. */
struct broker_status *handle_status(const struct kafka_handle *handle);

/* Some broker has accepted the connection and the login, at some time. Any thread. */
bool handle_has_answered(const struct kafka_handle *handle);
