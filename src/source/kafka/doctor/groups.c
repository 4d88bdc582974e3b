/* Describe on groups, and on the topics that they read. A broker hides what a user may not describe, so
 * an empty answer is questioned further. */
#include "base/text.h"
#include "source/kafka/doctor/exam.h"

#include <string.h>

enum {
    GROUPS_TESTED = 500
};

struct tally {
    struct strings denied, failed, hidden_topics, short_of_topics;
    char *first_failure;
    size_t readable;
};

static void add_once(struct strings *names, const char *name)
{
    vec_each(present, names)
        if (text_equal(*present, name))
            return;
    strings_add(names, name);
}

static void ask_offsets(const struct exam *exam, struct listed_group *group, rd_kafka_queue_t *queue)
{
    rd_kafka_AdminOptions_t *options = exam_call_options(exam, group->coordinator, group);
    rd_kafka_ListConsumerGroupOffsets_t *request = rd_kafka_ListConsumerGroupOffsets_new(group->name, NULL);
    rd_kafka_ListConsumerGroupOffsets(exam->handle, &request, 1, options, queue);
    rd_kafka_ListConsumerGroupOffsets_destroy(request);
    rd_kafka_AdminOptions_destroy(options);
}

static void ask_members(const struct exam *exam, struct listed_group *group, rd_kafka_queue_t *queue)
{
    rd_kafka_AdminOptions_t *options = exam_call_options(exam, group->coordinator, group);
    rd_kafka_DescribeConsumerGroups(exam->handle, (const char *[]){group->name}, 1, options, queue);
    rd_kafka_AdminOptions_destroy(options);
}

static rd_kafka_resp_err_t offsets_error(rd_kafka_event_t *event)
{
    if (rd_kafka_event_error(event))
        return rd_kafka_event_error(event);
    size_t count;
    const rd_kafka_group_result_t **results = rd_kafka_ListConsumerGroupOffsets_result_groups(
        rd_kafka_event_ListConsumerGroupOffsets_result(event), &count);
    return count ? rd_kafka_error_code(rd_kafka_group_result_error(results[0])) : RD_KAFKA_RESP_ERR_NO_ERROR;
}

static void take_offsets(struct tally *tally, rd_kafka_event_t *event)
{
    const struct listed_group *group = rd_kafka_event_opaque(event);
    rd_kafka_resp_err_t failure = offsets_error(event);
    if (failure == RD_KAFKA_RESP_ERR_GROUP_AUTHORIZATION_FAILED) {
        strings_add(&tally->denied, group->name);
    } else if (!failure || !group->is_listed) { /* any broker checks the permission before all else */
        tally->readable++;
    } else {
        strings_add(&tally->failed, group->name);
        if (!tally->first_failure)
            tally->first_failure = mem_strdup(rd_kafka_err2str(failure));
    }
}

static void find_hidden_topics(const struct exam *exam, struct tally *tally, const char *group,
                               const rd_kafka_MemberDescription_t *member)
{
    const rd_kafka_topic_partition_list_t *owned =
        rd_kafka_MemberAssignment_partitions(rd_kafka_MemberDescription_assignment(member));
    const char *previous = NULL;
    for (int i = 0; owned && i < owned->cnt; previous = owned->elems[i++].topic) {
        const char *topic = owned->elems[i].topic;
        if (!text_equal(topic, previous) && filter_topic(exam->cluster->filter, topic) &&
            !exam_topic(exam, topic)) {
            add_once(&tally->hidden_topics, topic);
            add_once(&tally->short_of_topics, group);
        }
    }
}

static void take_members(struct exam *exam, struct tally *tally, rd_kafka_event_t *event)
{
    const struct listed_group *group = rd_kafka_event_opaque(event);
    size_t count = 0;
    const rd_kafka_ConsumerGroupDescription_t **descriptions =
        rd_kafka_event_error(event) ? NULL
                                    : rd_kafka_DescribeConsumerGroups_result_groups(
                                          rd_kafka_event_DescribeConsumerGroups_result(event), &count);
    if (!count)
        return;
    rd_kafka_resp_err_t failure =
        rd_kafka_error_code(rd_kafka_ConsumerGroupDescription_error(descriptions[0]));
    if (failure == RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED)
        add_once(&tally->short_of_topics, group->name);
    if (!failure &&
        rd_kafka_ConsumerGroupDescription_state(descriptions[0]) == RD_KAFKA_CONSUMER_GROUP_STATE_DEAD)
        strings_add(&exam->undescribed, group->name);
    for (size_t i = 0; i < rd_kafka_ConsumerGroupDescription_member_count(descriptions[0]); i++)
        find_hidden_topics(exam, tally, group->name,
                           rd_kafka_ConsumerGroupDescription_member(descriptions[0], i));
}

/* One at a time, to go easy on a cluster that may be sick; and no longer than the timeout allows. */
static size_t test_groups(struct exam *exam, struct tally *tally)
{
    rd_kafka_queue_t *queue = rd_kafka_queue_new(exam->handle);
    int64_t deadline_ms = clock_now_ms(&exam->clock) + exam->timeout_ms;
    size_t tested = 0;
    for (; tested < exam->groups.count && tested < GROUPS_TESTED && clock_now_ms(&exam->clock) < deadline_ms;
         tested++) {
        struct listed_group *group = &exam->groups.items[tested];
        ask_offsets(exam, group, queue);
        if (group->is_stable)
            ask_members(exam, group, queue);
        for (int pending = 1 + group->is_stable; pending > 0; pending--) {
            rd_kafka_event_t *event = exam_next_result(queue);
            if (rd_kafka_event_type(event) == RD_KAFKA_EVENT_DESCRIBECONSUMERGROUPS_RESULT)
                take_members(exam, tally, event);
            else
                take_offsets(tally, event);
            rd_kafka_event_destroy(event);
        }
    }
    rd_kafka_queue_destroy(queue);
    return tested;
}

static void add_unlisted(struct exam *exam, const char *name)
{
    vec_each(group, &exam->groups)
        if (text_equal(group->name, name))
            return;
    vec_push(&exam->groups, (struct listed_group){mem_strdup(name), .coordinator = exam->brokers.items[0]});
}

static void say_failures(struct exam *exam, const struct tally *tally)
{
    struct buffer denied = {0}, failed = {0}, groups = {0}, topics = {0};
    exam_put_names(&denied, &tally->denied);
    exam_put_names(&failed, &tally->failed);
    exam_put_names(&groups, &tally->short_of_topics);
    exam_put_names(&topics, &tally->hidden_topics);
    if (denied.length)
        exam_say(exam, GRADE_FAIL, "groups",
                 "no Describe on %s: " ADD_AN_ACL("--group GROUP") ", or use --exclude-groups", denied.data);
    if (failed.length)
        exam_say(exam, GRADE_FAIL, "groups", "the commits of %s could not be read: %s", failed.data,
                 tally->first_failure);
    if (groups.length)
        exam_say(exam, GRADE_FAIL, "topics",
                 "no Describe on %s, read by %s, whose lag will lack it: " ADD_AN_ACL(
                     "--topic TOPIC") ", or use --exclude-topics",
                 topics.length ? topics.data : "a topic", groups.data);
    buffer_free(&denied);
    buffer_free(&failed);
    buffer_free(&groups);
    buffer_free(&topics);
}

void exam_groups(struct exam *exam)
{
    vec_each(name, filter_named_groups(exam->cluster->filter))
        add_unlisted(exam, *name);
    /* Asking for a group that does not exist tells "none" from "none allowed". */
    bool sees_none = exam->groups.count == 0;
    if (sees_none)
        add_unlisted(exam, "lagtop");

    struct tally tally = {0};
    size_t tested = test_groups(exam, &tally);
    if (sees_none && tally.denied.count)
        exam_say(exam, GRADE_FAIL, "groups",
                 "none is visible, and this user lacks Describe on groups: " ADD_AN_ACL("--group '*'"));
    else if (sees_none)
        exam_say(exam, GRADE_NOTE, "groups",
                 "none is listed; name one with --group if the service hides idle groups");
    else if (tally.readable)
        exam_say(exam, GRADE_OK, "groups", "Describe: the commits of %zu of %zu can be read%s",
                 tally.readable, exam->groups.count,
                 tested < exam->groups.count ? "; the rest were not tried" : "");
    if (!sees_none)
        say_failures(exam, &tally);

    strings_free(&tally.denied);
    strings_free(&tally.failed);
    strings_free(&tally.hidden_topics);
    strings_free(&tally.short_of_topics);
    free(tally.first_failure);
}
