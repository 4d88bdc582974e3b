/* What the doctor's checks share. They use the same client as the dashboard, on a loop of their own, and wait
 * for each answer. */
#pragma once

#include "config/connection/connection.h"
#include "source/kafka/cluster/client.h"
#include "source/kafka/doctor/check_result.h"

struct listed_group {
    char *name;
    int32_t coordinator;
    bool is_listed; /* else it was named by the user, and `coordinator` is just some broker */
    bool is_stable;
};

/* What following the offsets topic has brought. */
struct tail_check {
    bool has_event, has_record;
    struct kafka_error error;
    int64_t ahead_ms; /* of that record's timestamp, over this machine's clock */
};

struct doctor {
    const struct cluster_options *cluster;
    const struct connection *connection;
    int64_t timeout_ms; /* for each step */
    struct source_host host;
    doctor_listener *listener;
    void *context;
    struct name_survey *survey;

    struct client *client;
    VEC(struct request *) answers; /* to the requests of the last doctor_await */
    struct tail_check tail;

    VEC(int32_t) brokers; /* those that answer */
    VEC(struct listed_group) groups;
    struct strings undescribed; /* groups whose members this librdkafka cannot see */
    struct strings texts;       /* made by doctor_names */
};

void doctor_report(struct doctor *doctor, enum grade grade, const char *subject, const char *format, ...)
    __attribute__((format(printf, 4, 5)));

/* "a, b, c and 4 more". The text lasts as long as the doctor. */
const char *doctor_names(struct doctor *doctor, const struct strings *names);

/* A request whose answer goes to `answers`. */
struct request doctor_request(struct doctor *doctor, enum request_kind kind, int32_t broker);

/* Waits for the answers to so many of those. The earlier answers are freed. */
void doctor_await(struct doctor *doctor, size_t requests);

/* Sends one and waits. The answer holds until the next wait. */
const struct request *doctor_ask(struct doctor *doctor, enum request_kind kind, int32_t broker,
                                 const char *name);

/* Runs the loop for a tenth of a second at most, and returns the time. */
int64_t doctor_turn(struct doctor *doctor);

/* Fetches at the end of its first partition, which tests the Read permission. */
struct kafka_error doctor_try_read(struct doctor *doctor, const char *topic);
