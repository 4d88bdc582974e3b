#include "source/kafka/cluster/admin.h"

#include "base/clock.h"
#include "base/text.h"
#include "base/units.h"

#include <inttypes.h>

/* Metadata */

static void free_metadata(void *metadata)
{
    rd_kafka_metadata_destroy(metadata);
}

static void note_replica(struct request *request, int32_t id)
{
    vec_each(broker, &request->brokers)
        if (broker->id == id)
            return;
    if (id >= 0)
        vec_push(&request->brokers, (struct broker_answer){.id = id});
}

static enum leader_choice choice_of(const rd_kafka_metadata_partition_t *partition)
{
    if (partition->replica_cnt < 1)
        return LEADER_NOT_KNOWN;
    return partition->leader == partition->replicas[0] ? LEADER_PREFERRED : LEADER_OTHER;
}

static void read_topic(struct request *request, const rd_kafka_metadata_topic_t *found)
{
    struct topic_answer topic = {.name = found->topic, .error = kafka_error_of(found->err)};
    const size_t count = (size_t)min64(max64(found->partition_cnt, 0), LIMIT_TOPIC_PARTITIONS);
    vec_reserve(&topic.partitions, count);
    while (topic.partitions.count < count)
        vec_push(&topic.partitions, (struct sample_replicas){.leader = UNKNOWN});

    for (int i = 0; i < found->partition_cnt; i++) {
        const rd_kafka_metadata_partition_t *partition = &found->partitions[i];
        if (partition->id >= 0 && (size_t)partition->id < count)
            topic.partitions.items[partition->id] = (struct sample_replicas){
                partition->leader < 0 ? UNKNOWN : partition->leader, (int16_t)partition->replica_cnt,
                (int16_t)partition->isr_cnt, choice_of(partition)};
        for (int r = 0; r < partition->replica_cnt; r++)
            note_replica(request, partition->replicas[r]);
    }
    vec_push(&request->topics, topic);
}

/* Reading all metadata also rids librdkafka of stale leader epochs, and gives it back the brokers that it has
 * forgotten. Nothing else does. */
static rd_kafka_resp_err_t run_metadata(rd_kafka_t *rdkafka, struct request *request, int timeout_ms)
{
    const rd_kafka_metadata_t *metadata;
    const rd_kafka_resp_err_t error = rd_kafka_metadata(rdkafka, true, NULL, &metadata, timeout_ms);
    if (error)
        return error;
    request->storage = (void *)metadata;
    request->free_storage = free_metadata;

    for (int i = 0; i < metadata->broker_cnt; i++) {
        const rd_kafka_metadata_broker_t *broker = &metadata->brokers[i];
        vec_push(&request->brokers, (struct broker_answer){broker->id, broker->host, broker->port});
    }
    for (int i = 0; i < metadata->topic_cnt; i++)
        read_topic(request, &metadata->topics[i]);

    char *id = rd_kafka_clusterid(rdkafka, 0);
    request->cluster_id = id && *id ? mem_strdup(id) : NULL;
    rd_kafka_mem_free(rdkafka, id);
    /* A broker that is still starting may name no brokers at all. */
    return metadata->broker_cnt > 0 ? error : RD_KAFKA_RESP_ERR_BROKER_NOT_AVAILABLE;
}

static rd_kafka_resp_err_t run_missing_topics(rd_kafka_t *rdkafka, struct request *request, int timeout_ms)
{
    const struct clock clock = clock_start();
    const int64_t deadline_ms = clock_now_ms(&clock) + timeout_ms;
    vec_each(name, &request->names) {
        const int left_ms = (int)(deadline_ms - clock_now_ms(&clock));
        rd_kafka_topic_t *topic = left_ms > 0 ? rd_kafka_topic_new(rdkafka, *name, NULL) : NULL;
        if (!topic)
            continue;
        const rd_kafka_metadata_t *metadata;
        if (!rd_kafka_metadata(rdkafka, false, topic, &metadata, left_ms)) {
            if (metadata->topic_cnt == 1)
                vec_push(&request->topics,
                         (struct topic_answer){*name, .error = kafka_error_of(metadata->topics->err)});
            rd_kafka_metadata_destroy(metadata);
        }
        rd_kafka_topic_destroy(topic);
    }
    return RD_KAFKA_RESP_ERR_NO_ERROR;
}

#if RD_KAFKA_VERSION >= LIBRDKAFKA(2, 3)

static void send_describe_topics(rd_kafka_t *rdkafka, struct request *request,
                                 rd_kafka_AdminOptions_t *options, rd_kafka_queue_t *results)
{
    rd_kafka_TopicCollection_t *topics =
        rd_kafka_TopicCollection_of_topic_names((const char **)request->names.items, request->names.count);
    rd_kafka_DescribeTopics(rdkafka, topics, options, results);
    rd_kafka_AdminOptions_destroy(options);
    rd_kafka_TopicCollection_destroy(topics);
}

static rd_kafka_resp_err_t read_describe_topics(struct request *request, rd_kafka_event_t *event)
{
    size_t count = 0;
    const rd_kafka_TopicDescription_t **found =
        rd_kafka_DescribeTopics_result_topics(rd_kafka_event_DescribeTopics_result(event), &count);
    for (size_t i = 0; i < count; i++) {
        struct topic_answer topic = {
            .name = rd_kafka_TopicDescription_name(found[i]),
            .error = kafka_error_of(rd_kafka_error_code(rd_kafka_TopicDescription_error(found[i])))};
        const rd_kafka_Uuid_t *id = rd_kafka_TopicDescription_topic_id(found[i]);
        const uint64_t high = (uint64_t)rd_kafka_Uuid_most_significant_bits(id);
        const uint64_t low = (uint64_t)rd_kafka_Uuid_least_significant_bits(id);
        if (high || low)
            snprintf(topic.id, sizeof topic.id, "%016" PRIx64 "%016" PRIx64, high, low);
        vec_push(&request->topics, topic);
    }
    return RD_KAFKA_RESP_ERR_NO_ERROR;
}

#endif

/* DescribeConfigs */

static void send_describe_configs(rd_kafka_t *rdkafka, struct request *request,
                                  rd_kafka_AdminOptions_t *options, rd_kafka_queue_t *results)
{
    /* Naming the settings spares the broker from sending all the others. */
    static const char *const wanted[] = {"retention.ms", "retention.bytes", "cleanup.policy",
                                         "remote.storage.enable"};
    VEC(rd_kafka_ConfigResource_t *) resources = {0};
    vec_each(name, &request->names) {
        rd_kafka_ConfigResource_t *resource = rd_kafka_ConfigResource_new(RD_KAFKA_RESOURCE_TOPIC, *name);
        for (size_t i = 0; i < COUNT_OF(wanted); i++)
            rd_kafka_ConfigResource_set_config(resource, wanted[i], "");
        vec_push(&resources, resource);
    }
    rd_kafka_DescribeConfigs(rdkafka, resources.items, resources.count, options, results);
    rd_kafka_AdminOptions_destroy(options);
    rd_kafka_ConfigResource_destroy_array(resources.items, resources.count);
    vec_free(&resources);
}

static const char *setting(const rd_kafka_ConfigResource_t *resource, const char *name)
{
    size_t count = 0;
    const rd_kafka_ConfigEntry_t **entries = rd_kafka_ConfigResource_configs(resource, &count);
    for (size_t i = 0; i < count; i++)
        if (text_equal(rd_kafka_ConfigEntry_name(entries[i]), name))
            return rd_kafka_ConfigEntry_value(entries[i]);
    return NULL;
}

static struct topic_answer read_settings(const rd_kafka_ConfigResource_t *resource)
{
    struct topic_answer topic = {.name = rd_kafka_ConfigResource_name(resource),
                                 .error = kafka_error_of(rd_kafka_ConfigResource_error(resource))};
    const char *age = setting(resource, "retention.ms"), *policy = setting(resource, "cleanup.policy");
    if (!topic.error.failure && (!age || !policy))
        topic.error = (struct kafka_error){FAILURE_OTHER, "the broker does not give its retention"};
    if (topic.error.failure)
        return topic;

    char *end = NULL;
    const int64_t age_ms = strtoll(age, &end, 10);
    const bool expires = strstr(policy, "delete") && end != age && age_ms >= 0 && age_ms < INT64_MAX;
    const char *size = strstr(policy, "delete") ? setting(resource, "retention.bytes") : NULL;
    topic.retention = (struct sample_retention){expires ? age_ms : UNKNOWN, strstr(policy, "compact"),
                                                size ? max64(strtoll(size, NULL, 10), 0) : 0};
    topic.tiering = text_equal(setting(resource, "remote.storage.enable"), "true") ? TIERING_ON : TIERING_OFF;
    return topic;
}

static rd_kafka_resp_err_t read_describe_configs(struct request *request, rd_kafka_event_t *event)
{
    size_t count = 0;
    const rd_kafka_ConfigResource_t **resources =
        rd_kafka_DescribeConfigs_result_resources(rd_kafka_event_DescribeConfigs_result(event), &count);
    for (size_t i = 0; i < count; i++)
        vec_push(&request->topics, read_settings(resources[i]));
    return RD_KAFKA_RESP_ERR_NO_ERROR;
}

static const char OFFSETS_RETENTION[] = "offsets.retention.minutes";

static void send_broker_settings(rd_kafka_t *rdkafka, struct request *request,
                                 rd_kafka_AdminOptions_t *options, rd_kafka_queue_t *results)
{
    rd_kafka_ConfigResource_t *resource =
        rd_kafka_ConfigResource_new(RD_KAFKA_RESOURCE_BROKER, request->names.items[0]);
    rd_kafka_ConfigResource_set_config(resource, OFFSETS_RETENTION, "");
    rd_kafka_DescribeConfigs(rdkafka, &resource, 1, options, results);
    rd_kafka_AdminOptions_destroy(options);
    rd_kafka_ConfigResource_destroy(resource);
}

static rd_kafka_resp_err_t read_broker_settings(struct request *request, rd_kafka_event_t *event)
{
    size_t count = 0;
    const rd_kafka_ConfigResource_t **resources =
        rd_kafka_DescribeConfigs_result_resources(rd_kafka_event_DescribeConfigs_result(event), &count);
    if (count != 1)
        return RD_KAFKA_RESP_ERR__BAD_MSG;
    const char *minutes = setting(*resources, OFFSETS_RETENTION);
    request->offsets_retention_ms =
        minutes ? min64(max64(strtoll(minutes, NULL, 10), 0), INT32_MAX) * MINUTE_MS : 0;
    return rd_kafka_ConfigResource_error(*resources);
}

/* ListGroups */

static enum group_state state_of(rd_kafka_consumer_group_state_t state)
{
    return group_state_from_name(rd_kafka_consumer_group_state_name(state));
}

static const char *protocol_of(const rd_kafka_ConsumerGroupListing_t *listing)
{
#if RD_KAFKA_VERSION >= LIBRDKAFKA(2, 6)
    const rd_kafka_consumer_group_type_t type = rd_kafka_ConsumerGroupListing_type(listing);
    if (type == RD_KAFKA_CONSUMER_GROUP_TYPE_CLASSIC)
        return "classic";
    if (type == RD_KAFKA_CONSUMER_GROUP_TYPE_CONSUMER)
        return "consumer";
#endif
    (void)listing;
    return NULL;
}

static void send_list_groups(rd_kafka_t *rdkafka, struct request *request, rd_kafka_AdminOptions_t *options,
                             rd_kafka_queue_t *results)
{
    (void)request;
    rd_kafka_ListConsumerGroups(rdkafka, options, results);
    rd_kafka_AdminOptions_destroy(options);
}

static rd_kafka_resp_err_t read_list_groups(struct request *request, rd_kafka_event_t *event)
{
    /* A timeout shows only among the errors. */
    const rd_kafka_ListConsumerGroups_result_t *result = rd_kafka_event_ListConsumerGroups_result(event);
    size_t count = 0;
    const rd_kafka_error_t **errors = rd_kafka_ListConsumerGroups_result_errors(result, &count);
    if (count > 0)
        return rd_kafka_error_code(errors[0]);

    const rd_kafka_ConsumerGroupListing_t **found = rd_kafka_ListConsumerGroups_result_valid(result, &count);
    for (size_t i = 0; i < count; i++)
        vec_push(&request->groups,
                 (struct group_answer){.name = rd_kafka_ConsumerGroupListing_group_id(found[i]),
                                       .coordinator = request->broker,
                                       .state = state_of(rd_kafka_ConsumerGroupListing_state(found[i])),
                                       .protocol = protocol_of(found[i]),
                                       .consumes = true});
    return RD_KAFKA_RESP_ERR_NO_ERROR;
}

/* DescribeGroups, and ConsumerGroupDescribe */

/* Takes the assignment over. */
static void add_member(struct group_answer *group, const char *id, const char *client_id, const char *host,
                       struct assignment assignment)
{
    vec_push(&group->members,
             (struct sample_member){id ? id : "", client_id ? client_id : "", host ? host : "",
                                    assignment.partitions.items, assignment.partitions.count, NULL});
    vec_push(&group->assignments, assignment);
}

static struct group_answer read_group_info(const struct rd_kafka_group_info *info)
{
    struct group_answer group = {.name = info->group,
                                 .coordinator = info->broker.id,
                                 .state = group_state_from_name(info->state),
                                 .consumes = !info->protocol_type || !*info->protocol_type ||
                                             text_equal(info->protocol_type, "consumer"),
                                 .failed = info->err != RD_KAFKA_RESP_ERR_NO_ERROR};
    for (int i = 0; i < info->member_cnt && !group.members_unknown; i++) {
        const struct rd_kafka_group_member_info *member = &info->members[i];
        const struct slice bytes = {member->member_assignment,
                                    (size_t)max64(member->member_assignment_size, 0)};
        struct assignment assignment = {0};
        group.members_unknown = !assignment_decode(bytes, &assignment);
        add_member(&group, member->member_id, member->client_id, member->client_host, assignment);
    }
    /* Without that one assignment, its partitions would seem to have no owner. */
    if (group.members_unknown)
        group_answer_free(&group);
    return group;
}

static void free_group_list(void *list)
{
    rd_kafka_group_list_destroy(list);
}

/* Each broker gets one ListGroups, and one DescribeGroups for all its groups, or for the one that is named.
 * Where a broker fails, its groups may be left out with no error. */
static rd_kafka_resp_err_t run_describe_all_groups(rd_kafka_t *rdkafka, struct request *request,
                                                   int timeout_ms)
{
    const struct rd_kafka_group_list *list;
    const char *only = request->names.count ? request->names.items[0] : NULL;
    const rd_kafka_resp_err_t error = rd_kafka_list_groups(rdkafka, only, &list, timeout_ms);
    if (error && error != RD_KAFKA_RESP_ERR__PARTIAL)
        return error;
    request->storage = (void *)list;
    request->free_storage = free_group_list;
    vec_reserve(&request->groups, (size_t)list->group_cnt);
    for (int i = 0; i < list->group_cnt; i++)
        vec_push(&request->groups, read_group_info(&list->groups[i]));
    return error ? RD_KAFKA_RESP_ERR__TIMED_OUT : error;
}

static void send_describe_group(rd_kafka_t *rdkafka, struct request *request,
                                rd_kafka_AdminOptions_t *options, rd_kafka_queue_t *results)
{
    rd_kafka_DescribeConsumerGroups(rdkafka, (const char **)request->names.items, 1, options, results);
    rd_kafka_AdminOptions_destroy(options);
}

static void read_member(struct group_answer *group, const rd_kafka_MemberDescription_t *member)
{
    const rd_kafka_MemberAssignment_t *owned = rd_kafka_MemberDescription_assignment(member);
    const rd_kafka_topic_partition_list_t *list = owned ? rd_kafka_MemberAssignment_partitions(owned) : NULL;
    struct assignment assignment = {0};
    for (int i = 0; list && i < list->cnt; i++)
        vec_push(&assignment.partitions,
                 (struct sample_partition){list->elems[i].topic, list->elems[i].partition});
    add_member(group, rd_kafka_MemberDescription_consumer_id(member),
               rd_kafka_MemberDescription_client_id(member), rd_kafka_MemberDescription_host(member),
               assignment);
    const char *instance_id = rd_kafka_MemberDescription_group_instance_id(member);
    group->members.items[group->members.count - 1].instance_id =
        instance_id && *instance_id ? instance_id : NULL;
}

static rd_kafka_resp_err_t read_describe_group(struct request *request, rd_kafka_event_t *event)
{
    size_t count = 0;
    const rd_kafka_ConsumerGroupDescription_t **found = rd_kafka_DescribeConsumerGroups_result_groups(
        rd_kafka_event_DescribeConsumerGroups_result(event), &count);
    if (count != 1)
        return RD_KAFKA_RESP_ERR__BAD_MSG;
    struct group_answer group = {.name = request->names.items[0],
                                 .coordinator = request->broker,
                                 .state = state_of(rd_kafka_ConsumerGroupDescription_state(*found)),
                                 .consumes = true};
    for (size_t i = 0; i < rd_kafka_ConsumerGroupDescription_member_count(*found); i++)
        read_member(&group, rd_kafka_ConsumerGroupDescription_member(*found, i));
    vec_push(&request->groups, group);
    return rd_kafka_error_code(rd_kafka_ConsumerGroupDescription_error(*found));
}

/* OffsetFetch */

static void send_offset_fetch(rd_kafka_t *rdkafka, struct request *request, rd_kafka_AdminOptions_t *options,
                              rd_kafka_queue_t *results)
{
    rd_kafka_ListConsumerGroupOffsets_t *group =
        rd_kafka_ListConsumerGroupOffsets_new(request->names.items[0], NULL);
    rd_kafka_ListConsumerGroupOffsets(rdkafka, &group, 1, options, results);
    rd_kafka_AdminOptions_destroy(options);
    rd_kafka_ListConsumerGroupOffsets_destroy(group);
}

static rd_kafka_resp_err_t read_offset_fetch(struct request *request, rd_kafka_event_t *event)
{
    size_t count = 0;
    const rd_kafka_group_result_t **found = rd_kafka_ListConsumerGroupOffsets_result_groups(
        rd_kafka_event_ListConsumerGroupOffsets_result(event), &count);
    if (count != 1)
        return RD_KAFKA_RESP_ERR__BAD_MSG;
    const rd_kafka_topic_partition_list_t *list = rd_kafka_group_result_partitions(*found);
    const char *topic = NULL;
    vec_reserve(&request->commits, list ? (size_t)list->cnt : 0);
    for (int i = 0; list && i < list->cnt; i++) {
        const rd_kafka_topic_partition_t *item = &list->elems[i];
        if (!text_equal(topic, item->topic))
            topic = item->topic;
        vec_push(&request->commits,
                 (struct commit_answer){topic, item->partition, item->err != 0, item->offset});
    }
    return rd_kafka_error_code(rd_kafka_group_result_error(*found));
}

const struct admin_call *admin_call_for(enum request_kind kind)
{
    static const struct admin_call calls[REQUEST_KIND_COUNT] = {
        [REQUEST_METADATA] = {.run = run_metadata},
        [REQUEST_MISSING_TOPICS] = {.run = run_missing_topics},
#if RD_KAFKA_VERSION >= LIBRDKAFKA(2, 3)
        [REQUEST_DESCRIBE_TOPICS] = {.send = send_describe_topics, .read = read_describe_topics},
#endif
        [REQUEST_DESCRIBE_CONFIGS] = {.send = send_describe_configs, .read = read_describe_configs},
        [REQUEST_BROKER_SETTINGS] = {.send = send_broker_settings, .read = read_broker_settings},
        [REQUEST_LIST_GROUPS] = {.send = send_list_groups, .read = read_list_groups},
        [REQUEST_DESCRIBE_ALL_GROUPS] = {.run = run_describe_all_groups},
        [REQUEST_DESCRIBE_GROUP] = {.send = send_describe_group, .read = read_describe_group},
        [REQUEST_OFFSET_FETCH] = {.send = send_offset_fetch, .read = read_offset_fetch},
    };
    return &calls[kind];
}
