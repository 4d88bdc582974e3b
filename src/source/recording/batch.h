/* Typed fields out of a parsed line. The first that has the wrong type is noted and the rest give their
 * defaults, so a line is read straight through and checked once. A null field is an absent one. */
#pragma once

#include "base/error.h"
#include "base/vec.h"
#include "core/sample.h"

#include <jansson.h>

/* One line's samples, and all they point to beyond its JSON. */
struct batch {
    VEC(struct sample) samples;
    VEC(void *) blocks;
    bool failed;
    struct error error;
};

void *batch_array(struct batch *batch, size_t count, size_t size);
void batch_free(struct batch *batch);
void batch_reject(struct batch *batch, const char *what, const char *wanted);

/* `what` names the value in an error. A negative number is UNKNOWN. */
int64_t value_number(struct batch *batch, const json_t *value, const char *what, int64_t most);
const char *value_text(struct batch *batch, const json_t *value, const char *what);
json_t *value_of_type(struct batch *batch, json_t *value, const char *what, json_type type);

int64_t take_number(struct batch *batch, const json_t *object, const char *key, int64_t most);
const char *take_text(struct batch *batch, const json_t *object, const char *key);
bool take_flag(const json_t *object, const char *key);
json_t *take_array(struct batch *batch, const json_t *object, const char *key);
/* These two must be there. */
const char *take_name(struct batch *batch, const json_t *object, const char *key);
int64_t take_time(struct batch *batch, const json_t *object, const char *key);

/* "state", "protocol" and "members", which both kinds of line write alike. */
struct sample_membership take_membership(struct batch *batch, const json_t *object);

#define LARGEST_OFFSET INT64_MAX
#define LARGEST_PARTITION (LIMIT_TOPIC_PARTITIONS - 1)
#define LARGEST_TIME_MS INT64_C(253402300799999) /* the end of the year 9999 */
