#include "source/kafka/compat.h"

#define RELEASE(major, minor) ((major) << 24 | (minor) << 16)

bool compat_describes_new_groups(void)
{
    return rd_kafka_version() >= RELEASE(2, 10);
}

const char *compat_group_protocol(const rd_kafka_ConsumerGroupListing_t *listing)
{
#if RD_KAFKA_VERSION >= RELEASE(2, 6)
    const rd_kafka_consumer_group_type_t type = rd_kafka_ConsumerGroupListing_type(listing);
    if (type == RD_KAFKA_CONSUMER_GROUP_TYPE_CLASSIC)
        return "classic";
    if (type == RD_KAFKA_CONSUMER_GROUP_TYPE_CONSUMER)
        return "consumer";
#endif
    (void)listing;
    return NULL;
}

static rd_kafka_topic_partition_list_t *to_list(const struct lookup *items, size_t count)
{
    rd_kafka_topic_partition_list_t *list = rd_kafka_topic_partition_list_new((int)count);
    for (size_t i = 0; i < count; i++)
        rd_kafka_topic_partition_list_add(list, items[i].topic, items[i].partition)->offset = items[i].at;
    return list;
}

static void take_answer(struct offsets_call *request, const rd_kafka_topic_partition_t *answer,
                        int64_t stamp_ms)
{
    const struct lookup key = {.topic = answer->topic, .partition = answer->partition};
    struct lookup *item = bsearch(&key, request->items, request->count, sizeof key, lookup_compare);
    if (!item)
        return;
    /* The partitions of a silent broker come back with no error, and RD_KAFKA_OFFSET_INVALID. */
    const bool no_record_so_late = item->at >= 0 && answer->offset == RD_KAFKA_OFFSET_END;
    if (answer->err) {
        item->reason = offsets_reason(answer->err);
    } else if (no_record_so_late) {
        item->reason = REASON_NONE;
    } else if (answer->offset >= 0) {
        item->reason = REASON_NONE;
        item->offset = answer->offset;
        item->stamp_ms = stamp_ms > 0 ? stamp_ms : 0;
    }
}

#if RD_KAFKA_VERSION >= RELEASE(2, 3)

void compat_list_offsets(struct link *link, struct offsets_call *request, enum isolation isolation)
{
    rd_kafka_AdminOptions_t *options =
        link_start_admin(link, &request->call, RD_KAFKA_ADMIN_OP_LISTOFFSETS, UNKNOWN);
    if (isolation == READ_COMMITTED)
        rd_kafka_error_destroy(
            rd_kafka_AdminOptions_set_isolation_level(options, RD_KAFKA_ISOLATION_LEVEL_READ_COMMITTED));
    rd_kafka_topic_partition_list_t *list = to_list(request->items, request->count);
    rd_kafka_ListOffsets(link_handle(link), list, options, link_queue(link));
    rd_kafka_topic_partition_list_destroy(list);
    rd_kafka_AdminOptions_destroy(options);
}

void compat_read_offsets(struct offsets_call *request, rd_kafka_event_t *event)
{
    if (rd_kafka_event_error(event))
        return;
    size_t count = 0;
    const rd_kafka_ListOffsetsResultInfo_t **infos =
        rd_kafka_ListOffsets_result_infos(rd_kafka_event_ListOffsets_result(event), &count);
    for (size_t i = 0; i < count; i++)
        take_answer(request, rd_kafka_ListOffsetsResultInfo_topic_partition(infos[i]),
                    rd_kafka_ListOffsetsResultInfo_timestamp(infos[i]));
}

#else

enum {
    /* Enough to single out one bad partition of a full request. */
    SPARE_ATTEMPTS = 20
};

static int time_left_ms(const struct offsets_call *request)
{
    return (int)(request->deadline_ms - clock_now_ms(&request->clock));
}

static rd_kafka_resp_err_t attempt(struct offsets_call *request, struct lookup *items, size_t count)
{
    const int timeout_ms = time_left_ms(request);
    if (timeout_ms <= 0)
        return RD_KAFKA_RESP_ERR__TIMED_OUT;
    rd_kafka_topic_partition_list_t *list = to_list(items, count);
    const rd_kafka_resp_err_t error = rd_kafka_offsets_for_times(request->handle, list, timeout_ms);
    for (int i = 0; !error && i < list->cnt; i++)
        take_answer(request, &list->elems[i], 0);
    rd_kafka_topic_partition_list_destroy(list);
    return error;
}

/* A broker's error on one partition fails the whole call, so the rest are saved by halving. */
static void ask_by_halves(struct offsets_call *request, struct lookup *items, size_t count, int *spare)
{
    const rd_kafka_resp_err_t error = attempt(request, items, count);
    const bool from_broker = error > RD_KAFKA_RESP_ERR_NO_ERROR;
    if (from_broker && count == 1) {
        items->reason = offsets_reason(error);
    } else if (from_broker && *spare > 0) {
        *spare -= 2;
        ask_by_halves(request, items, count / 2, spare);
        ask_by_halves(request, items + count / 2, count - count / 2, spare);
    }
}

static void run_blocking(struct call *call)
{
    struct offsets_call *request = (struct offsets_call *)call;
    int spare = SPARE_ATTEMPTS;
    ask_by_halves(request, request->items, request->count, &spare);
}

void compat_list_offsets(struct link *link, struct offsets_call *request, enum isolation isolation)
{
    request->handle = isolation == READ_COMMITTED ? link_committed_handle(link) : link_handle(link);
    request->clock = *link_clock(link);
    request->deadline_ms = clock_now_ms(&request->clock) + link_timeout_ms(link);
    request->call.run = run_blocking;
    if (request->handle)
        link_start_blocking(link, &request->call, request->items->leader);
    else
        link_start_settled(link, &request->call);
}

void compat_read_offsets(struct offsets_call *request, rd_kafka_event_t *event)
{
    (void)request;
    (void)event;
}

#endif
