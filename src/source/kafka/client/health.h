/* What one handle has learned of each broker: whether it answers and, if not, why. librdkafka's threads
 * report, and any thread asks. */
#pragma once

#include "source/kafka/client/problem.h"

struct health;

/* `connection` outlives it. */
struct health *health_new(const struct connection *connection);
void health_free(struct health *health);

/* `state` is librdkafka's name for it: "CONNECT", "UP". */
void health_note_state(struct health *health, const struct address *address, int32_t broker,
                       const char *state);
/* `name` is librdkafka's: "ssl://kafka-1:9093/1". */
void health_note_answer(struct health *health, const char *name);
/* Why its certificate is about to be refused, which the failure itself does not say. */
void health_note_certificate(struct health *health, const char *name, enum problem_kind kind,
                             const char *detail);
/* A line of the log: the name, a colon, and the failure. */
void health_note_failure(struct health *health, const char *line);
/* With NULL, a token has been had. */
void health_note_token(struct health *health, const char *failure);

/* The broker's problem; for UNKNOWN, the most telling of all. Returns whether there is one. */
bool health_problem(struct health *health, int32_t broker, struct problem *problem);
/* No broker answers, and trying again cannot help. */
bool health_is_refused(struct health *health);
