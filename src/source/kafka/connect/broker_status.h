/* What one handle has learned of each broker: whether it answers and, if not, why. librdkafka's threads
 * report, and any thread asks. */
#pragma once

#include "source/kafka/connect/problem.h"

struct broker_status;

/* `connection` outlives it. */
struct broker_status *broker_status_new(const struct connection *connection);
void broker_status_free(struct broker_status *status);

/* `state` is librdkafka's name for it: "CONNECT", "UP". */
void broker_status_note_state(struct broker_status *status, const struct address *address, int32_t broker,
                              const char *state);
/* `name` is librdkafka's: "ssl://kafka-1:9093/1". */
void broker_status_note_answer(struct broker_status *status, const char *name);
/* Why its certificate is about to be refused, which the failure itself does not say. */
void broker_status_note_certificate(struct broker_status *status, const char *name, enum problem_kind kind,
                                    const char *detail);
/* A line of the log: the name, a colon, and the failure. */
void broker_status_note_failure(struct broker_status *status, const char *line);
/* With NULL, a token has been had. */
void broker_status_note_token(struct broker_status *status, const char *failure);

/* The broker's problem; for UNKNOWN, the most informative of all. Returns whether there is one. */
bool broker_status_problem(struct broker_status *status, int32_t broker, struct problem *problem);
/* Some broker has answered on a connection that is still open. */
bool broker_status_is_any_up(struct broker_status *status);
/* No broker answers, and trying again cannot help. */
bool broker_status_is_refused(struct broker_status *status);
