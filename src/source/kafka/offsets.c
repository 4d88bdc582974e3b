#include "source/kafka/offsets.h"

#include "base/units.h"
#include "source/kafka/compat.h"

#include <string.h>

/* After a failure, metadata younger than this is not read again. */
static const int64_t MENDING_PAUSE_MS = 2 * SECOND_MS;

struct request {
    struct offsets_call base;
    struct link *link;
    offsets_fn *answered;
    void *context;
    int64_t asked_ms;
    struct strings topics;
    struct lookup items[];
};

/* A partition may appear only once in a request, so its nth lookup goes into the nth round. */
struct placed {
    const struct lookup *lookup;
    size_t round;
};

static int compare_placed(const void *left, const void *right)
{
    const struct placed *a = left, *b = right;
    if (a->lookup->leader != b->lookup->leader)
        return a->lookup->leader < b->lookup->leader ? -1 : 1;
    if (a->round != b->round)
        return a->round < b->round ? -1 : 1;
    return lookup_compare(a->lookup, b->lookup);
}

static struct placed *place(const struct lookup *items, size_t count)
{
    struct placed *placed = mem_array(count, sizeof *placed);
    for (size_t i = 0; i < count; i++)
        placed[i].lookup = &items[i];
    qsort(placed, count, sizeof *placed, compare_placed);
    bool repeats = false;
    for (size_t i = 1; i < count; i++) {
        if (lookup_compare(placed[i - 1].lookup, placed[i].lookup) == 0) {
            placed[i].round = placed[i - 1].round + 1;
            repeats = true;
        }
    }
    if (repeats)
        qsort(placed, count, sizeof *placed, compare_placed);
    return placed;
}

static size_t request_length(const struct placed *placed, size_t count)
{
    size_t length = 1;
    while (length < count && length < OFFSETS_PER_REQUEST && placed[length].round == placed->round &&
           placed[length].lookup->leader == placed->lookup->leader)
        length++;
    return length;
}

static void finish(struct call *call, rd_kafka_event_t *event)
{
    struct request *request = (struct request *)call;
    if (event)
        compat_read_offsets(&request->base, event);
    for (size_t i = 0; i < request->base.count; i++) {
        const struct lookup *item = &request->items[i];
        if (item->leader != UNKNOWN && item->reason != REASON_NONE && item->reason != REASON_DENIED) {
            link_refresh_metadata(request->link, MENDING_PAUSE_MS);
            break;
        }
    }
    request->answered(request->context,
                      &(struct lookups){request->items, request->base.count, request->asked_ms});
}

static void release(struct call *call)
{
    struct request *request = (struct request *)call;
    strings_free(&request->topics);
    free(request);
}

static struct request *new_request(const struct placed *placed, size_t count)
{
    struct request *request = mem_alloc(sizeof *request + count * sizeof *request->items);
    request->base = (struct offsets_call){
        .call = {.finish = finish, .release = release}, .items = request->items, .count = count};
    for (size_t i = 0; i < count; i++) {
        struct lookup *item = &request->items[i];
        *item = *placed[i].lookup;
        if (i == 0 || strcmp(item->topic, item[-1].topic) != 0)
            strings_add(&request->topics, item->topic);
        item->topic = request->topics.items[request->topics.count - 1];
        item->offset = UNKNOWN;
        item->stamp_ms = 0;
        item->reason = item->leader == UNKNOWN ? REASON_NO_LEADER : REASON_UNREADABLE;
    }
    return request;
}

size_t offsets_ask(struct link *link, const struct lookup *items, size_t count, enum isolation isolation,
                   offsets_fn *answered, void *context)
{
    struct placed *placed = place(items, count);
    size_t requests = 0;
    for (size_t first = 0, length; first < count; first += length, requests++) {
        length = request_length(placed + first, count - first);
        struct request *request = new_request(placed + first, length);
        request->link = link;
        request->answered = answered;
        request->context = context;
        request->asked_ms = clock_now_ms(link_clock(link));
        if (request->items->leader == UNKNOWN)
            link_start_settled(link, &request->base.call);
        else
            compat_list_offsets(link, &request->base, isolation);
    }
    free(placed);
    return requests;
}

int lookup_compare(const void *left, const void *right)
{
    const struct lookup *a = left, *b = right;
    const int order = a->topic == b->topic ? 0 : strcmp(a->topic, b->topic);
    return order != 0 ? order : (a->partition > b->partition) - (a->partition < b->partition);
}

enum reason offsets_reason(rd_kafka_resp_err_t error)
{
    switch (error) {
    case RD_KAFKA_RESP_ERR_NO_ERROR:
        return REASON_NONE;
    case RD_KAFKA_RESP_ERR_LEADER_NOT_AVAILABLE:
        return REASON_NO_LEADER;
    case RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED:
    case RD_KAFKA_RESP_ERR_GROUP_AUTHORIZATION_FAILED:
    case RD_KAFKA_RESP_ERR_CLUSTER_AUTHORIZATION_FAILED:
        return REASON_DENIED;
    case RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART:
    case RD_KAFKA_RESP_ERR__UNKNOWN_TOPIC:
    case RD_KAFKA_RESP_ERR__UNKNOWN_PARTITION:
    case RD_KAFKA_RESP_ERR_GROUP_ID_NOT_FOUND:
        return REASON_NOT_FOUND;
    default:
        return REASON_UNREADABLE;
    }
}
