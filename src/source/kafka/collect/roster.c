#include "source/kafka/collect/roster.h"

#include "source/kafka/collect/brokers.h"
#include "source/kafka/collect/groups.h"
#include "source/kafka/collect/owners.h"
#include "source/kafka/collect/schedule.h"
#include "source/kafka/collect/topics.h"
#include "source/kafka/records/offsets_topic.h"

#include <string.h>

enum {
    /* With room to grow before the next listing. */
    MOST_LISTED_GROUPS = 95000,
    LEAST_BYTES_PER_GROUP = 5,
    /* Describing a crowd is one long answer. */
    CROWD_TIMEOUTS = 6,
};

/* A broker that has not listed its groups in this time is not waited for. */
static const int64_t PATIENCE_MS = SECOND_MS;
static const int64_t DOUBTED_PERIOD_MS = SECOND_MS;

struct roster {
    int64_t round_ms, next_round_ms; /* of listings */
    bool doubted, sizes_asked;
    const struct rd_kafka_group_list *census; /* that waits for the listings of its round */
    int64_t census_ms;                        /* when the last was asked for */
    int64_t whole_census_ms;                  /* and the last that every broker answered */
    bool census_under_way, census_tried, census_failed;
};

struct listing_call {
    struct call call;
    struct collector *collector;
    struct broker *broker;
};

struct census_call {
    struct call call;
    struct collector *collector;
    rd_kafka_t *handle;
    const char *only_group; /* or NULL */
    int timeout_ms;
    rd_kafka_resp_err_t error;
    const struct rd_kafka_group_list *list;
};

static link_listing_fn on_listing_size;

void roster_open(struct collector *collector)
{
    link_watch_listings(collector->link, on_listing_size, collector);
    collector->roster = mem_alloc(sizeof *collector->roster);
    vec_each(name, filter_named_groups(collector->options->filter)) {
        struct group *group = map_get(&collector->groups, *name) ? NULL : groups_add(collector, *name);
        if (group)
            group->named = true;
    }
}

void roster_free(struct roster *roster)
{
    if (roster->census)
        rd_kafka_group_list_destroy(roster->census);
    free(roster);
}

void roster_doubt(struct collector *collector)
{
    if (!collector->roster->doubted)
        topics_doubt(collector);
    collector->roster->doubted = true;
}

struct broker *roster_guess_coordinator(const struct collector *collector, const struct group *group)
{
    const struct topic *offsets = topics_offsets_topic(collector);
    if (!offsets)
        return brokers_next_usable(collector, NULL);
    const int32_t home = offsets_partition_of(group->name, (int32_t)offsets->partition_count);
    return brokers_find(collector, offsets->layout[home].leader);
}

bool roster_has_lost(const struct collector *collector, const struct group *group)
{
    if (!group->listed && group->seen_ms)
        return group->seen_ms < collector->roster->whole_census_ms;
    vec_each(broker, &collector->brokers)
        if ((*broker)->present && (*broker)->listed_ms <= group->seen_ms)
            return false;
    return true;
}

static bool has_crowd(const struct broker *broker)
{
    return broker->present &&
           (broker->crowding == CROWDING_SUSPECTED || broker->crowding == CROWDING_CROWDED);
}

static bool any_broker_is_silent(const struct collector *collector)
{
    const int64_t now_ms = collector_now_ms(collector);
    vec_each(slot, &collector->brokers) {
        const struct broker *broker = *slot;
        const bool late = broker->listing && !has_crowd(broker) && now_ms - broker->listing_ms > PATIENCE_MS;
        if (broker->present && (broker->failing || late))
            return true;
    }
    return false;
}

static bool all_have_tried_listing(const struct collector *collector)
{
    vec_each(broker, &collector->brokers)
        if ((*broker)->present && !(*broker)->tried_listing)
            return false;
    return collector->metadata.known;
}

static bool wants_census(const struct collector *collector)
{
    if (!collector_watches_few(collector))
        return true;
    vec_each(broker, &collector->brokers)
        if (has_crowd(*broker))
            return true;
    /* Only a census tells a share group from one that does not exist. */
    map_each(walk, &collector->groups)
        if (!((struct group *)walk.value)->listed)
            return all_have_tried_listing(collector);
    return false;
}

bool roster_expects_census(const struct collector *collector)
{
    const struct roster *roster = collector->roster;
    return (roster->census_under_way || roster->census) && !roster->census_failed &&
           !any_broker_is_silent(collector);
}

bool roster_census_covers(const struct collector *collector, const struct group *group)
{
    const struct roster *roster = collector->roster;
    return !group->opaque && roster->census_tried && !roster->census_failed &&
           group->described_ms >= roster->whole_census_ms && !collector_watches_few(collector);
}

bool roster_is_ready(const struct collector *collector)
{
    return all_have_tried_listing(collector) &&
           (collector->roster->census_tried || !wants_census(collector) || any_broker_is_silent(collector));
}

static void place(struct group *group, struct broker *coordinator, int64_t now_ms)
{
    if (group->coordinator != coordinator && group->failure != REASON_NONE)
        group->refreshed_ms = 0;
    group->coordinator = coordinator;
    group->seen_ms = now_ms;
}

/* Returns the group, if it is watched and this broker is taken for its coordinator. */
static struct group *enrol(struct collector *collector, struct broker *broker, const char *name,
                           int64_t now_ms)
{
    struct group *group = map_get(&collector->groups, name);
    if (!group && !filter_group(collector->options->filter, name))
        return NULL;
    if (!group && !(group = groups_add(collector, name))) {
        broker->untracked_groups++;
        return NULL;
    }
    /* A broker that was frozen may list what another has taken over, which asking it will show. */
    if (group->seen_ms <= broker->listing_ms || group->coordinator == broker)
        place(group, broker, now_ms);
    if (!group->listed || group->failure == REASON_NOT_FOUND) {
        group->listed = true;
        group->opaque = false;
        group->refreshed_ms = 0;
        collector->schedule.has_newcomers = true;
    }
    return group->coordinator == broker ? group : NULL;
}

static void count_listed(struct collector *collector, struct broker *broker, size_t count)
{
    collector->workload.listed_groups += count;
    collector->workload.listed_groups -= broker->listed_groups;
    broker->listed_groups = count;
    broker->crowding = count > MOST_LISTED_GROUPS ? CROWDING_CROWDED : CROWDING_NONE;
}

static void end_listing(struct collector *collector, struct broker *broker, rd_kafka_resp_err_t error)
{
    broker->listing = broker->listing_held = false;
    broker->tried_listing |= !schedule_will_retry(collector, error);
    broker->listing_error = error;
    collector_wake(collector);
}

static void take_listing(struct collector *collector, struct broker *broker,
                         const rd_kafka_ListConsumerGroups_result_t *result)
{
    size_t count = 0;
    const rd_kafka_ConsumerGroupListing_t **listings =
        rd_kafka_ListConsumerGroups_result_valid(result, &count);
    const int64_t now_ms = collector_now_ms(collector);
    broker->untracked_groups = 0;
    for (size_t i = 0; i < count; i++) {
        struct group *group =
            enrol(collector, broker, rd_kafka_ConsumerGroupListing_group_id(listings[i]), now_ms);
        if (group)
            owners_take_listing(collector, group, listings[i], broker->listing_ms);
    }
    count_listed(collector, broker, count);
    broker->listed_ms = broker->listing_ms;
}

static void finish_listing(struct call *base, rd_kafka_event_t *event)
{
    const struct listing_call *call = (struct listing_call *)base;
    struct broker *broker = call->broker;
    const rd_kafka_ListConsumerGroups_result_t *result = rd_kafka_event_ListConsumerGroups_result(event);
    rd_kafka_resp_err_t error = rd_kafka_event_error(event);
    if (!error) {
        /* A timeout shows only here. */
        size_t count = 0;
        const rd_kafka_error_t **errors = rd_kafka_ListConsumerGroups_result_errors(result, &count);
        error = count > 0 ? rd_kafka_error_code(errors[0]) : RD_KAFKA_RESP_ERR_NO_ERROR;
    }
    end_listing(call->collector, broker, error);
    brokers_note_result(call->collector, broker, broker->listing_ms, error);
    if (!error)
        take_listing(call->collector, broker, result);
}

static void send_listing(struct collector *collector, struct broker *broker)
{
    struct listing_call *call = mem_alloc(sizeof *call);
    *call = (struct listing_call){{.finish = finish_listing}, collector, broker};
    broker->listing_held = false;
    broker->crowding = CROWDING_NONE;
    collector_spend(collector, 1);
    rd_kafka_AdminOptions_t *options =
        link_start_admin(collector->link, &call->call, RD_KAFKA_ADMIN_OP_LISTCONSUMERGROUPS, broker->id);
    rd_kafka_ListConsumerGroups(link_handle(collector->link), options, link_queue(collector->link));
    rd_kafka_AdminOptions_destroy(options);
}

static void start_listing(struct collector *collector, struct broker *broker, int64_t now_ms)
{
    if (broker->crowding == CROWDING_CROWDED)
        return;
    broker->listing = broker->listing_held = true;
    broker->listing_ms = now_ms;
    /* One that joins later has yet to take over any groups. */
    if (broker->crowding == CROWDING_NONE ||
        (broker->crowding == CROWDING_UNKNOWN && collector->roster->sizes_asked))
        send_listing(collector, broker);
}

static void on_listing_size(void *context, int32_t id, size_t bytes)
{
    struct broker *broker = brokers_find(context, id);
    if (!broker || broker->crowding != CROWDING_UNKNOWN || !broker->listing_held)
        return;
    if (bytes <= MOST_LISTED_GROUPS * LEAST_BYTES_PER_GROUP)
        send_listing(context, broker);
    else
        broker->crowding = CROWDING_SUSPECTED;
}

static void list_from_census(struct collector *collector, struct broker *broker,
                             const struct rd_kafka_group_list *census)
{
    const int64_t now_ms = collector_now_ms(collector);
    broker->untracked_groups = 0;
    broker->listing_ms = broker->listed_ms = collector->roster->census_ms;
    for (const struct rd_kafka_group_info *info = census->groups; info < census->groups + census->group_cnt;
         info++)
        if (info->broker.id == broker->id &&
            (!*info->protocol_type || strcmp(info->protocol_type, "consumer") == 0))
            enrol(collector, broker, info->group, now_ms);
}

/* `census` is NULL if it failed. */
static void count_crowd(struct collector *collector, struct broker *broker,
                        const struct rd_kafka_group_list *census)
{
    size_t count = 0;
    for (int i = 0; census && i < census->group_cnt; i++)
        count += census->groups[i].broker.id == broker->id;
    if (count == 0) {
        /* The first census may have had only the usual time. */
        if (broker->crowding == CROWDING_CROWDED)
            end_listing(collector, broker, RD_KAFKA_RESP_ERR__TIMED_OUT);
        broker->crowding = CROWDING_CROWDED;
        return;
    }
    count_listed(collector, broker, count);
    if (broker->crowding == CROWDING_NONE) {
        broker->listing = true;
        broker->listing_ms = collector_now_ms(collector);
        send_listing(collector, broker);
        return;
    }
    list_from_census(collector, broker, census);
    end_listing(collector, broker, RD_KAFKA_RESP_ERR_NO_ERROR);
    brokers_note_result(collector, broker, collector_now_ms(collector), RD_KAFKA_RESP_ERR_NO_ERROR);
}

static void take_counted(struct collector *collector, const struct rd_kafka_group_info *info, int64_t now_ms)
{
    struct group *group = map_get(&collector->groups, info->group);
    struct broker *broker = brokers_find(collector, info->broker.id);
    const bool seems_dead = !info->err && group_state_from_name(info->state) == GROUP_DEAD;
    if (!group) {
        /* Any other that the broker's listing dropped only coordinates, as Connect's workers do. */
        const bool was_dropped = broker && broker->listed_ms >= collector->roster->census_ms;
        if (!seems_dead || !was_dropped || !filter_group(collector->options->filter, info->group) ||
            !(group = groups_add(collector, info->group)))
            return;
        collector->schedule.has_newcomers = true;
    }
    /* An application may move to a kind of group that is not listed, and keep its name. */
    if (group->listed && seems_dead && roster_has_lost(collector, group)) {
        group->listed = false;
        group->listed_state = GROUP_UNKNOWN;
    }
    if (!group->listed && seems_dead && broker)
        place(group, broker, now_ms);
    owners_take_census(collector, group, info, collector->roster->census_ms);
}

static void take_census(struct collector *collector)
{
    struct roster *roster = collector->roster;
    const int64_t now_ms = collector_now_ms(collector);
    for (int i = 0; i < roster->census->group_cnt; i++)
        take_counted(collector, &roster->census->groups[i], now_ms);
    rd_kafka_group_list_destroy(roster->census);
    roster->census = NULL;
    roster->census_tried = true;
    if (!roster->census_failed)
        roster->whole_census_ms = roster->census_ms;
}

static void run_census(struct call *base)
{
    struct census_call *call = (struct census_call *)base;
    call->error = rd_kafka_list_groups(call->handle, call->only_group, &call->list, call->timeout_ms);
    if (call->error && call->error != RD_KAFKA_RESP_ERR__PARTIAL)
        call->list = NULL;
}

static void finish_census(struct call *base, rd_kafka_event_t *event)
{
    (void)event;
    struct census_call *call = (struct census_call *)base;
    struct roster *roster = call->collector->roster;
    roster->census_under_way = false;
    roster->census_failed = call->error != RD_KAFKA_RESP_ERR_NO_ERROR;
    roster->census_tried |= !call->list;
    roster->census = call->list;
    call->list = NULL;
    vec_each(broker, &call->collector->brokers)
        if (has_crowd(*broker))
            count_crowd(call->collector, *broker, roster->census);
    collector_wake(call->collector);
}

/* Those that have not been heard from are silent, or do not know the old call. */
static void finish_sizes(struct call *base, rd_kafka_event_t *event)
{
    (void)event;
    const struct census_call *call = (struct census_call *)base;
    vec_each(slot, &call->collector->brokers) {
        struct broker *broker = *slot;
        if (broker->crowding != CROWDING_UNKNOWN || !broker->listing_held)
            continue;
        if (collector_now_ms(call->collector) - broker->listing_ms < call->timeout_ms * 9 / 10) {
            send_listing(call->collector, broker);
            continue;
        }
        end_listing(call->collector, broker, RD_KAFKA_RESP_ERR__TIMED_OUT);
        brokers_note_result(call->collector, broker, broker->listing_ms, RD_KAFKA_RESP_ERR__TIMED_OUT);
    }
}

static void release_census(struct call *base)
{
    struct census_call *call = (struct census_call *)base;
    if (call->list)
        rd_kafka_group_list_destroy(call->list);
    free(call);
}

static struct census_call *new_census_call(struct collector *collector)
{
    struct census_call *call = mem_alloc(sizeof *call);
    *call = (struct census_call){
        .call = {.run = run_census, .finish = finish_census, .release = release_census},
        .collector = collector,
        .handle = link_handle(collector->link),
        .timeout_ms = (int)link_timeout_ms(collector->link),
    };
    return call;
}

/* Asking for one group has every broker list them all, and describe no other. */
static void ask_for_sizes(struct collector *collector)
{
    struct census_call *call = new_census_call(collector);
    call->call.finish = finish_sizes;
    call->only_group = "lagtop";
    collector->roster->sizes_asked = true;
    link_start_blocking(collector->link, &call->call, LANE_SIZES);
}

static void start_census(struct collector *collector, int64_t now_ms)
{
    struct census_call *call = new_census_call(collector);
    vec_each(broker, &collector->brokers)
        if (has_crowd(*broker))
            call->timeout_ms = CROWD_TIMEOUTS * (int)link_timeout_ms(collector->link);
    collector->roster->census_under_way = true;
    collector->roster->census_ms = now_ms;
    collector_spend(collector, 2 * (double)collector->brokers.count);
    link_start_blocking(collector->link, &call->call, LANE_GROUPS);
}

static bool census_is_due(const struct collector *collector, int64_t now_ms)
{
    const struct roster *roster = collector->roster;
    if (roster->census_under_way || roster->census || !wants_census(collector))
        return false;
    vec_each(broker, &collector->brokers)
        if (has_crowd(*broker) && ((*broker)->listing_held || (*broker)->failing || (*broker)->listing_error))
            return true;
    /* It goes with a round of listings, which come early or late by their jitter. */
    const int64_t period_ms = pace_census_period_ms(&collector->workload, collector->options->interval_ms);
    return now_ms - roster->census_ms >= period_ms * 4 / 5;
}

static bool round_is_due(const struct collector *collector, int64_t now_ms)
{
    const struct roster *roster = collector->roster;
    if (!roster->census_ms && wants_census(collector))
        return true;
    if (roster->doubted && now_ms - roster->round_ms >= DOUBTED_PERIOD_MS)
        return true;
    /* A long first round has enough to do. */
    return now_ms >= roster->next_round_ms && (collector->pictured || collector->errands == 0);
}

/* With a budget so small that it is overdrawn, listings leave most of it to the groups. */
static int64_t round_period_ms(const struct collector *collector)
{
    const double requests = 3 * (double)collector->brokers.count;
    const int64_t affordable_ms = (int64_t)(4 * requests / collector->budget.per_second * SECOND_MS);
    return max64(pace_listing_period_ms(&collector->workload, collector->options->interval_ms),
                 affordable_ms);
}

static void start_round(struct collector *collector, int64_t now_ms)
{
    struct roster *roster = collector->roster;
    roster->doubted = false;
    roster->round_ms = now_ms;
    roster->next_round_ms = now_ms + pace_jitter_ms(round_period_ms(collector), &collector->seed);
    vec_each(broker, &collector->brokers)
        if ((*broker)->present && !(*broker)->listing)
            start_listing(collector, *broker, now_ms);
    if (!roster->sizes_asked)
        ask_for_sizes(collector);
    if (census_is_due(collector, now_ms))
        start_census(collector, now_ms);
}

static bool listings_are_awaited(const struct collector *collector)
{
    vec_each(broker, &collector->brokers)
        if ((*broker)->listing && (*broker)->listing_ms <= collector->roster->census_ms)
            return !any_broker_is_silent(collector);
    return false;
}

void roster_step(struct collector *collector)
{
    const int64_t now_ms = collector_now_ms(collector);
    if (collector->roster->census && !listings_are_awaited(collector))
        take_census(collector);
    if (round_is_due(collector, now_ms))
        start_round(collector, now_ms);
    vec_each(slot, &collector->brokers) {
        struct broker *broker = *slot;
        const bool is_probed = broker->failing || !broker->tried_listing ||
                               broker->listing_error == RD_KAFKA_RESP_ERR_COORDINATOR_LOAD_IN_PROGRESS;
        if (broker->present && !broker->listing && is_probed &&
            now_ms - broker->listing_ms >= DOUBTED_PERIOD_MS)
            start_listing(collector, broker, now_ms);
    }
}
