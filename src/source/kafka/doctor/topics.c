/* Permissions on topics; and the clock, since only records' timestamps tell the brokers' time. */
#include "base/text.h"
#include "base/units.h"
#include "source/kafka/doctor/exam.h"

#define OFFSETS_TOPIC "__consumer_offsets"

enum {
    PARTITIONS_TESTED = 200,
    TOLERATED_SKEW_MS = 5000,
    AWAIT_COMMIT_MS = 1000,
};

static bool is_watched(const struct exam *exam, const struct rd_kafka_metadata_topic *topic)
{
    return !topic->err && !text_starts_with(topic->topic, "__") &&
           filter_topic(exam->cluster->filter, topic->topic);
}

static bool is_reachable(const struct exam *exam, const struct rd_kafka_metadata_partition *partition)
{
    vec_each(broker, &exam->brokers)
        if (*broker == partition->leader)
            return true;
    return false;
}

static void say_none_visible(struct exam *exam)
{
    const struct rd_kafka_metadata *answer;
    /* A name that needs no creating, should the broker be set to create topics. */
    rd_kafka_topic_t *topic = rd_kafka_topic_new(exam->handle, OFFSETS_TOPIC, NULL);
    bool denied = false;
    if (!rd_kafka_metadata(exam->handle, false, topic, &answer, exam->timeout_ms)) {
        denied =
            answer->topic_cnt > 0 && answer->topics[0].err == RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED;
        rd_kafka_metadata_destroy(answer);
    }
    rd_kafka_topic_destroy(topic);
    if (denied)
        exam_say(exam, GRADE_FAIL, "topics",
                 "none is visible, and this user lacks Describe on topics: " ADD_AN_ACL("--topic '*'"));
    else
        exam_say(exam, GRADE_NOTE, "topics", "there is none to watch");
}

/* One partition of each watched topic, asked for by time: that tests Describe, and finds records from the
 * future. The caller destroys the list. */
static rd_kafka_topic_partition_list_t *test_offsets(struct exam *exam)
{
    rd_kafka_topic_partition_list_t *sample = rd_kafka_topic_partition_list_new(PARTITIONS_TESTED);
    int64_t future_ms = clock_now_ms(&exam->clock) + exam->timeout_ms + TOLERATED_SKEW_MS;
    int watched = 0;
    for (int i = 0; i < exam->metadata->topic_cnt; i++) {
        const struct rd_kafka_metadata_topic *topic = &exam->metadata->topics[i];
        if (!is_watched(exam, topic))
            continue;
        watched++;
        if (sample->cnt < PARTITIONS_TESTED && topic->partition_cnt > 0 &&
            is_reachable(exam, topic->partitions))
            rd_kafka_topic_partition_list_add(sample, topic->topic, topic->partitions[0].id)->offset =
                future_ms;
    }
    rd_kafka_resp_err_t failure =
        sample->cnt ? rd_kafka_offsets_for_times(exam->handle, sample, exam->timeout_ms) : 0;
    if (!watched)
        say_none_visible(exam);
    else if (failure || !sample->cnt)
        exam_say(exam, GRADE_FAIL, "topics", "offsets could not be read: %s",
                 failure ? rd_kafka_err2str(failure) : "no leader answers");
    else
        exam_say(exam, GRADE_OK, "topics", "Describe: %d visible, and offsets can be read", watched);
    for (int i = 0; failure && i < sample->cnt; i++)
        sample->elems[i].err = failure;
    return sample;
}

static void test_retention(struct exam *exam, const char *topic)
{
    rd_kafka_queue_t *queue = rd_kafka_queue_new(exam->handle);
    rd_kafka_AdminOptions_t *options = exam_call_options(exam, exam->brokers.items[0], NULL);
    rd_kafka_ConfigResource_t *resource = rd_kafka_ConfigResource_new(RD_KAFKA_RESOURCE_TOPIC, topic);
    rd_kafka_DescribeConfigs(exam->handle, &resource, 1, options, queue);
    rd_kafka_ConfigResource_destroy(resource);
    rd_kafka_AdminOptions_destroy(options);

    rd_kafka_event_t *event = exam_next_result(queue);
    rd_kafka_resp_err_t failure = rd_kafka_event_error(event);
    size_t count = 0;
    const rd_kafka_ConfigResource_t **results =
        failure
            ? NULL
            : rd_kafka_DescribeConfigs_result_resources(rd_kafka_event_DescribeConfigs_result(event), &count);
    if (count)
        failure = rd_kafka_ConfigResource_error(results[0]);
    if (failure)
        exam_say(exam, GRADE_NOTE, "retention",
                 "no DescribeConfigs on %s (%s): the time to data loss will be "
                 "estimated from the log's start",
                 topic, rd_kafka_err2str(failure));
    else
        exam_say(exam, GRADE_OK, "retention", "DescribeConfigs on %s", topic);
    rd_kafka_event_destroy(event);
    rd_kafka_queue_destroy(queue);
}

struct tail {
    rd_kafka_resp_err_t failure;
    bool saw_record;
    int64_t ahead_ms; /* of that record's time, over ours */
};

static void await_tail(struct exam *exam, rd_kafka_queue_t *queue, int64_t linger_ms, struct tail *tail)
{
    int64_t deadline_ms = clock_now_ms(&exam->clock) + exam->timeout_ms;
    for (int64_t left_ms; !tail->saw_record && (left_ms = deadline_ms - clock_now_ms(&exam->clock)) > 0;) {
        rd_kafka_message_t *message = rd_kafka_consume_queue(queue, (int)left_ms);
        if (!message)
            continue;
        int64_t now_ms = clock_now_ms(&exam->clock);
        tail->failure =
            message->err == RD_KAFKA_RESP_ERR__PARTITION_EOF ? RD_KAFKA_RESP_ERR_NO_ERROR : message->err;
        tail->saw_record = !message->err;
        if (tail->saw_record)
            tail->ahead_ms = rd_kafka_message_timestamp(message, NULL) - now_ms;
        deadline_ms = min64(deadline_ms, tail->failure ? now_ms : now_ms + linger_ms);
        rd_kafka_message_destroy(message);
    }
}

/* Fetches at the end of the first `partitions` partitions, which tests Read, and lingers for a new record. */
static struct tail read_tail(struct exam *exam, const struct rd_kafka_metadata_topic *described,
                             int partitions, int64_t linger_ms)
{
    struct tail tail = {.failure = RD_KAFKA_RESP_ERR__TIMED_OUT};
    rd_kafka_topic_t *topic = rd_kafka_topic_new(exam->handle, described->topic, NULL);
    if (!topic)
        return tail;
    rd_kafka_queue_t *queue = rd_kafka_queue_new(exam->handle);
    for (int i = 0; i < partitions; i++)
        if (is_reachable(exam, &described->partitions[i]))
            rd_kafka_consume_start_queue(topic, described->partitions[i].id, RD_KAFKA_OFFSET_END, queue);
    await_tail(exam, queue, linger_ms, &tail);
    for (int i = 0; i < partitions; i++)
        if (is_reachable(exam, &described->partitions[i]))
            rd_kafka_consume_stop(topic, described->partitions[i].id);
    rd_kafka_queue_destroy(queue);
    rd_kafka_topic_destroy(topic);
    return tail;
}

static void test_peek(struct exam *exam, const char *topic)
{
    struct tail tail = read_tail(exam, exam_topic(exam, topic), 1, 0);
    if (tail.failure)
        exam_say(exam, GRADE_NOTE, "peek", "no Read on %s (%s): its records cannot be looked at", topic,
                 rd_kafka_err2str(tail.failure));
    else
        exam_say(exam, GRADE_OK, "peek", "Read on %s", topic);
}

static struct tail test_hindsight(struct exam *exam)
{
    const struct rd_kafka_metadata_topic *topic = exam_topic(exam, OFFSETS_TOPIC);
    struct tail tail = {.failure = RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART};
    if (topic)
        tail = read_tail(exam, topic, topic->partition_cnt, AWAIT_COMMIT_MS);
    if (tail.failure)
        exam_say(exam, GRADE_NOTE, "hindsight",
                 "no Read on " OFFSETS_TOPIC " (%s): lag works, but commits from "
                 "before lagtop's start are not known",
                 topic ? rd_kafka_err2str(tail.failure) : "it is not visible");
    else
        exam_say(exam, GRADE_OK, "hindsight", "Read on " OFFSETS_TOPIC);
    return tail;
}

static void say_clock(struct exam *exam, const struct tail *commit,
                      const rd_kafka_topic_partition_list_t *sample)
{
    struct strings early = {0};
    for (int i = 0; i < sample->cnt; i++)
        if (!sample->elems[i].err && sample->elems[i].offset >= 0)
            strings_add(&early, sample->elems[i].topic);
    struct buffer names = {0};
    exam_put_names(&names, &early);
    if (early.count)
        exam_say(exam, GRADE_WARN, "clock",
                 "%s: records are dated in the future, so time lag may read low; check "
                 "NTP here and on the producers",
                 names.data);

    int64_t skew_ms = llabs(commit->ahead_ms);
    if (commit->saw_record && skew_ms > TOLERATED_SKEW_MS)
        exam_say(exam, GRADE_WARN, "clock",
                 "a broker's clock is %s %s this machine's, so times will be off: check NTP",
                 units_roughly(units_seconds(skew_ms)).text, commit->ahead_ms > 0 ? "ahead of" : "behind");
    else if (commit->saw_record)
        exam_say(exam, GRADE_OK, "clock", "a fresh commit's time agrees with this machine's");
    else if (!early.count)
        exam_say(exam, GRADE_NOTE, "clock",
                 "no record is dated in the future; skew the other way needs a fresh commit to measure");
    buffer_free(&names);
    strings_free(&early);
}

void exam_topics(struct exam *exam)
{
    rd_kafka_topic_partition_list_t *sample = test_offsets(exam);
    if (sample->cnt) {
        test_retention(exam, sample->elems[0].topic);
        test_peek(exam, sample->elems[0].topic);
    }
    struct tail commit = test_hindsight(exam);
    say_clock(exam, &commit, sample);
    rd_kafka_topic_partition_list_destroy(sample);
}
