#include "source/recording/batch.h"

#include <inttypes.h>

void *batch_array(struct batch *batch, size_t count, size_t size)
{
    return vec_push(&batch->blocks, mem_array(count, size));
}

void batch_free(struct batch *batch)
{
    vec_each(block, &batch->blocks)
        free(*block);
    vec_free(&batch->blocks);
    vec_free(&batch->samples);
}

void batch_reject(struct batch *batch, const char *what, const char *wanted)
{
    if (!batch->failed)
        error_set(&batch->error, "\"%s\" must be %s", what, wanted);
    batch->failed = true;
}

static bool is_absent(const json_t *value)
{
    return !value || json_is_null(value);
}

/* Some writers give every number a point. Beyond this, a double no longer holds each whole number. */
#define LARGEST_EXACT_REAL 9e15

static bool read_whole_number(const json_t *value, int64_t *number)
{
    double real = json_real_value(value);
    bool is_whole_real = json_is_real(value) && fabs(real) < LARGEST_EXACT_REAL && real == floor(real);
    *number = is_whole_real ? (int64_t)real : json_integer_value(value);
    return is_whole_real || json_is_integer(value);
}

int64_t value_number(struct batch *batch, const json_t *value, const char *what, int64_t most)
{
    int64_t number = 0;
    if (is_absent(value))
        return UNKNOWN;
    if (read_whole_number(value, &number) && number <= most)
        return number < 0 ? UNKNOWN : number;
    struct error wanted;
    error_set(&wanted, "a whole number up to %" PRId64, most);
    batch_reject(batch, what, most == LARGEST_OFFSET ? "a whole number" : wanted.text);
    return UNKNOWN;
}

const char *value_text(struct batch *batch, const json_t *value, const char *what)
{
    if (!is_absent(value) && !json_is_string(value))
        batch_reject(batch, what, "a string");
    return json_string_value(value);
}

json_t *value_of_type(struct batch *batch, json_t *value, const char *what, json_type type)
{
    if (is_absent(value))
        return NULL;
    if (json_typeof(value) == type)
        return value;
    batch_reject(batch, what, type == JSON_ARRAY ? "an array" : "an object");
    return NULL;
}

int64_t take_number(struct batch *batch, const json_t *object, const char *key, int64_t most)
{
    return value_number(batch, json_object_get(object, key), key, most);
}

const char *take_text(struct batch *batch, const json_t *object, const char *key)
{
    return value_text(batch, json_object_get(object, key), key);
}

bool take_flag(const json_t *object, const char *key)
{
    return json_is_true(json_object_get(object, key));
}

json_t *take_array(struct batch *batch, const json_t *object, const char *key)
{
    return value_of_type(batch, json_object_get(object, key), key, JSON_ARRAY);
}

const char *take_name(struct batch *batch, const json_t *object, const char *key)
{
    const char *name = take_text(batch, object, key);
    if (!name)
        batch_reject(batch, key, "given, as a string");
    return name ? name : "";
}

int64_t take_time(struct batch *batch, const json_t *object, const char *key)
{
    int64_t time_ms = 0;
    if (!read_whole_number(json_object_get(object, key), &time_ms) || time_ms < 0 ||
        time_ms > LARGEST_TIME_MS)
        batch_reject(batch, key, "given in whole Unix milliseconds, as in 1700000000000");
    return time_ms > 0 ? time_ms : 1; /* 0 would mean unknown */
}

static struct sample_member read_member(struct batch *batch, const json_t *object)
{
    VEC(struct sample_partition) assigned = {0};
    json_t *topics = value_of_type(batch, json_object_get(object, "assigned"), "assigned", JSON_OBJECT),
           *partitions = NULL;
    const char *topic = NULL;
    json_object_foreach(topics, topic, partitions) {
        for (size_t i = 0; i < json_array_size(value_of_type(batch, partitions, "assigned", JSON_ARRAY));
             i++) {
            int64_t index = value_number(batch, json_array_get(partitions, i), "assigned", LARGEST_PARTITION);
            vec_push(&assigned, (struct sample_partition){topic, (int32_t)index});
        }
    }
    vec_push(&batch->blocks, assigned.items);
    return (struct sample_member){take_text(batch, object, "id"), take_text(batch, object, "client_id"),
                                  take_text(batch, object, "host"), assigned.items, assigned.count};
}

struct sample_membership take_membership(struct batch *batch, const json_t *object)
{
    json_t *list = take_array(batch, object, "members");
    struct sample_member *members = batch_array(batch, json_array_size(list), sizeof *members);
    for (size_t i = 0; i < json_array_size(list); i++)
        members[i] =
            read_member(batch, value_of_type(batch, json_array_get(list, i), "members", JSON_OBJECT));
    return (struct sample_membership){.state = group_state_from_name(take_text(batch, object, "state")),
                                      .protocol = take_text(batch, object, "protocol"),
                                      .members_unknown = !list,
                                      .members = members,
                                      .count = json_array_size(list)};
}
