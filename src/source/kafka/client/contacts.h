/* What one handle has learned of each broker: whether it answers and, if not, why. librdkafka's threads
 * report, and any thread asks. */
#pragma once

#include "source/kafka/client/problem.h"

struct contacts;

/* `connection` outlives it. */
struct contacts *contacts_new(const struct connection *connection);
void contacts_free(struct contacts *contacts);

/* `state` is librdkafka's name for it: "CONNECT", "UP". */
void contacts_note_state(struct contacts *contacts, const struct address *address, int32_t broker,
                         const char *state);
/* `name` is librdkafka's: "ssl://kafka-1:9093/1". */
void contacts_note_answer(struct contacts *contacts, const char *name);
/* Why its certificate is about to be refused, which the failure itself does not say. */
void contacts_note_certificate(struct contacts *contacts, const char *name, enum problem_kind kind,
                               const char *detail);
/* A line of the log: the name, a colon, and the failure. */
void contacts_note_failure(struct contacts *contacts, const char *line);
/* With NULL, a token has been had. */
void contacts_note_token(struct contacts *contacts, const char *failure);

/* The broker's problem; for UNKNOWN, the most telling of all. Returns whether there is one. */
bool contacts_problem(struct contacts *contacts, int32_t broker, struct problem *problem);
/* No broker answers, and trying again cannot help. */
bool contacts_are_refused(struct contacts *contacts);
