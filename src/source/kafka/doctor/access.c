#include "source/kafka/doctor/access.h"

#include "base/nearest.h"
#include "base/text.h"
#include "base/units.h"
#include "source/kafka/connect/library.h"
#include "source/kafka/doctor/own_topics.h"
#include "source/kafka/internal/offsets_topic.h"

/* `resource` is "--topic TOPIC", or the like. */
#define ADD_AN_ACL(resource)                                                                                 \
    "add an ACL (kafka-acls --bootstrap-server HOSTS --add --allow-principal User:NAME --operation "         \
    "Describe " resource ")"

enum {
    GROUPS_TESTED = 500,
    TOPICS_TESTED = 200,
    TOLERATED_SKEW_MS = 5000,
    AWAIT_COMMIT_MS = 2 * TAIL_WAIT_MS + 200,
};

/* Groups */

struct group_results {
    struct strings denied, failed, hidden_topics, short_of_topics;
    const char *first_failure;
    size_t readable;
};

static void add_once(struct strings *names, const char *name)
{
    vec_each(present, names)
        if (text_equal(*present, name))
            return;
    strings_add(names, name);
}

static void check_commits(struct doctor *doctor, struct group_results *results,
                          const struct listed_group *group)
{
    const struct kafka_error error =
        doctor_ask(doctor, REQUEST_OFFSET_FETCH, group->coordinator, group->name)->error;
    if (error.failure == FAILURE_DENIED) {
        strings_add(&results->denied, group->name);
    } else if (!error.failure || !group->is_listed) { /* any broker checks the permission before all else */
        results->readable++;
    } else {
        strings_add(&results->failed, group->name);
        if (!results->first_failure)
            results->first_failure = error.text;
    }
}

static void check_members(struct doctor *doctor, struct group_results *results,
                          const struct listed_group *group)
{
    const struct request *answer =
        doctor_ask(doctor, REQUEST_DESCRIBE_GROUP, group->coordinator, group->name);
    if (answer->error.failure == FAILURE_TOPIC_DENIED)
        add_once(&results->short_of_topics, group->name);
    if (answer->error.failure)
        return;
    if (answer->groups.items->state == GROUP_DEAD)
        strings_add(&doctor->undescribed, group->name);

    vec_each(member, &answer->groups.items->members) {
        for (size_t i = 0; i < member->assigned_count; i++) {
            const char *topic = member->assigned[i].topic;
            if (!metadata_topic(&doctor->client->metadata, topic) &&
                filter_topic(doctor->cluster->filter, topic)) {
                add_once(&results->hidden_topics, topic);
                add_once(&results->short_of_topics, group->name);
            }
        }
    }
}

static void add_unlisted(struct doctor *doctor, const char *name)
{
    vec_each(group, &doctor->groups)
        if (text_equal(group->name, name))
            return;
    vec_push(&doctor->groups,
             (struct listed_group){mem_strdup(name), .coordinator = doctor->brokers.items[0]});
}

static void report_failures(struct doctor *doctor, const struct group_results *results)
{
    if (results->denied.count)
        doctor_report(doctor, GRADE_FAIL, "groups",
                      "no Describe on %s: " ADD_AN_ACL("--group GROUP") ", or use --exclude-groups",
                      doctor_names(doctor, &results->denied));
    if (results->failed.count)
        doctor_report(doctor, GRADE_FAIL, "groups", "the commits of %s could not be read: %s",
                      doctor_names(doctor, &results->failed), results->first_failure);
    if (results->short_of_topics.count)
        doctor_report(doctor, GRADE_FAIL, "topics",
                      "no Describe on %s, read by %s, whose lag will lack it: " ADD_AN_ACL(
                          "--topic TOPIC") ", or use --exclude-topics",
                      results->hidden_topics.count ? doctor_names(doctor, &results->hidden_topics)
                                                   : "a topic",
                      doctor_names(doctor, &results->short_of_topics));
}

static void check_groups(struct doctor *doctor)
{
    vec_each(name, filter_named_groups(doctor->cluster->filter))
        add_unlisted(doctor, *name);
    /* Asking for a group that does not exist tells "none" from "none allowed". */
    bool sees_none = doctor->groups.count == 0;
    if (sees_none)
        add_unlisted(doctor, "lagtop");

    /* One at a time, to spare a cluster that may be in trouble; and for no longer than the timeout. */
    struct group_results results = {0};
    const int64_t deadline_ms = client_now_ms(doctor->client) + doctor->timeout_ms;
    size_t tested = 0;
    for (; tested < doctor->groups.count && tested < GROUPS_TESTED &&
           client_now_ms(doctor->client) < deadline_ms;
         tested++) {
        const struct listed_group *group = &doctor->groups.items[tested];
        check_commits(doctor, &results, group);
        if (group->is_stable)
            check_members(doctor, &results, group);
    }

    if (sees_none && results.denied.count)
        doctor_report(doctor, GRADE_FAIL, "groups",
                      "none is visible, and this user lacks Describe on groups: " ADD_AN_ACL("--group '*'"));
    else if (sees_none)
        doctor_report(doctor, GRADE_NOTE, "groups",
                      "none is listed; name one with --group if the service hides idle groups");
    else if (results.readable)
        doctor_report(doctor, GRADE_OK, "groups", "Describe: the commits of %zu of %zu can be read%s",
                      results.readable, doctor->groups.count,
                      tested < doctor->groups.count ? "; the rest were not tried" : "");
    if (!sees_none)
        report_failures(doctor, &results);

    strings_free(&results.denied);
    strings_free(&results.failed);
    strings_free(&results.hidden_topics);
    strings_free(&results.short_of_topics);
}

/* What this librdkafka cannot do with this cluster's groups. */
static void check_library(struct doctor *doctor)
{
    doctor_report(doctor, GRADE_OK, "library", "librdkafka %s", library_version());
    if (doctor->undescribed.count)
        doctor_report(doctor, GRADE_WARN, "library",
                      "librdkafka 2.10 or later is needed to show the owners in KIP-848 groups: %s",
                      doctor_names(doctor, &doctor->undescribed));

    if (!library_is_at_least(2, 3))
        doctor_report(
            doctor, GRADE_NOTE, "library",
            "before 2.3, offsets are read by slower calls that give no timestamps, and topics have no ids");
    if (!library_is_at_least(2, 2) && doctor->connection->token.kind != TOKEN_NONE)
        doctor_report(doctor, GRADE_NOTE, "library",
                      "before 2.2, a connection is dropped and made again when its token expires");
}

/* Topics */

/* NULL unless it has answered the doctor. */
static const struct broker *leader_of(const struct doctor *doctor, const struct topic_info *topic,
                                      int32_t partition)
{
    const struct broker *leader = metadata_leader(&doctor->client->metadata, topic, partition);
    vec_each(id, &doctor->brokers)
        if (leader && *id == leader->id)
            return leader;
    return NULL;
}

static void report_none_visible(struct doctor *doctor)
{
    /* A name that needs no creating, in case the broker is set to create topics. */
    const struct request *answer = doctor_ask(doctor, REQUEST_MISSING_TOPICS, UNKNOWN, OFFSETS_TOPIC);
    if (answer->topics.count > 0 && answer->topics.items->error.failure == FAILURE_TOPIC_DENIED)
        doctor_report(doctor, GRADE_FAIL, "topics",
                      "none is visible, and this user lacks Describe on topics: " ADD_AN_ACL("--topic '*'"));
    else
        doctor_report(doctor, GRADE_NOTE, "topics", "there is none to watch");
}

/* Looks up a future time in one partition of each watched topic. That tests Describe, and finds the topics
 * with records from the future, which go to `early`. Returns a topic for the other tests, to be freed; or
 * NULL. */
static char *check_offsets(struct doctor *doctor, struct strings *early)
{
    const int64_t future_ms = client_now_ms(doctor->client) + doctor->timeout_ms + TOLERATED_SKEW_MS;
    struct lookups lookups = {0};
    size_t watched = 0;
    map_each(walk, &doctor->client->metadata.topics) {
        if (text_starts_with(walk.key, "__") || !filter_topic(doctor->cluster->filter, walk.key))
            continue;
        watched++;
        const struct broker *leader = leader_of(doctor, walk.value, 0);
        if (leader && lookups.count < TOPICS_TESTED)
            vec_push(&lookups, (struct lookup){walk.key, 0, leader->id, .at = future_ms});
    }
    const char *failure = lookups.count ? NULL : "no leader answers";
    char *first = NULL;
    vec_each(lookup, &lookups)
        if (!first && !filter_may_be_connect_config(lookup->topic))
            first = mem_strdup(lookup->topic);
    doctor_await(doctor, client_list_offsets(doctor->client, &lookups,
                                             doctor_request(doctor, REQUEST_LIST_OFFSETS, UNKNOWN)));
    vec_free(&lookups);

    vec_each(answer, &doctor->answers) {
        vec_each(lookup, &(*answer)->lookups) {
            if (lookup->reason != REASON_NONE && lookup->reason != REASON_NOT_FOUND)
                failure = (*answer)->error.failure ? (*answer)->error.text : reason_phrase(lookup->reason);
            if (lookup->offset != UNKNOWN)
                strings_add(early, lookup->topic);
        }
    }
    if (!watched)
        report_none_visible(doctor);
    else if (failure)
        doctor_report(doctor, GRADE_FAIL, "topics", "offsets could not be read: %s", failure);
    else
        doctor_report(doctor, GRADE_OK, "topics", "Describe: %zu visible, and offsets can be read", watched);
    return first;
}

static void check_written_topic(struct doctor *doctor, const char *name)
{
    const struct topic_info *topic = metadata_topic(&doctor->client->metadata, name);
    if (topic && filter_topic(doctor->cluster->filter, name))
        return;
    struct nearest nearest = {.typed = name};
    map_each(walk, &doctor->client->metadata.topics)
        nearest_offer(&nearest, walk.key);
    if (topic)
        doctor_report(
            doctor, GRADE_WARN, "settings",
            "`writes = %s` names a topic that the filters leave out; check --topics and --exclude-topics",
            name);
    else if (nearest_likely(&nearest))
        doctor_report(doctor, GRADE_WARN, "settings",
                      "`writes = %s` names no topic that lagtop can see; did you mean %s?", name,
                      nearest.word);
    else
        doctor_report(doctor, GRADE_WARN, "settings",
                      "`writes = %s` names no topic that lagtop can see; check the name, and the permission "
                      "to describe it",
                      name);
}

static void check_writes(struct doctor *doctor)
{
    struct strings names = {0};
    vec_each(section, &doctor->cluster->groups)
        vec_each(name, &section->writes)
            add_once(&names, *name);
    vec_each(name, &names)
        check_written_topic(doctor, *name);
    strings_free(&names);
}

static void check_retention(struct doctor *doctor, const char *topic)
{
    const struct request *answer =
        doctor_ask(doctor, REQUEST_DESCRIBE_CONFIGS, doctor->brokers.items[0], topic);
    const struct kafka_error error = answer->topics.count ? answer->topics.items->error : answer->error;
    if (error.failure)
        doctor_report(doctor, GRADE_NOTE, "retention",
                      "no DescribeConfigs on %s (%s): the time to data loss will be estimated from the log's "
                      "start, and the past is rebuilt in small requests, in case the topic is tiered",
                      topic, error.text);
    else
        doctor_report(doctor, GRADE_OK, "retention", "DescribeConfigs on %s", topic);
}

static void check_peek(struct doctor *doctor, const char *topic)
{
    const struct kafka_error error = doctor_try_read(doctor, topic);
    if (error.failure)
        doctor_report(doctor, GRADE_NOTE, "peek", "no Read on %s (%s): its records cannot be looked at",
                      topic, error.text);
    else
        doctor_report(doctor, GRADE_OK, "peek", "Read on %s", topic);
}

/* Follows the offsets topic from its end, which tests Read, and waits a moment for a new commit. Returns why
 * it could not be read, or NULL. */
static const char *follow_offsets_topic(struct doctor *doctor, struct error *error)
{
    const struct topic_info *topic = metadata_offsets_topic(&doctor->client->metadata);
    if (!topic)
        return "it is not visible";
    for (int32_t partition = 0; (size_t)partition < topic->partitions.count; partition++)
        if (leader_of(doctor, topic, partition) &&
            !client_follow(doctor->client, OFFSETS_TOPIC, partition, OFFSET_LATEST, error))
            return error->text;

    const struct tail_check *tail = &doctor->tail;
    int64_t now_ms = client_now_ms(doctor->client), deadline_ms = now_ms + doctor->timeout_ms;
    while (!tail->has_record && !tail->error.failure && now_ms < deadline_ms) {
        now_ms = doctor_turn(doctor);
        if (tail->has_event)
            deadline_ms = min64(deadline_ms, now_ms + AWAIT_COMMIT_MS);
    }
    client_unfollow(doctor->client, OFFSETS_TOPIC);
    return tail->error.failure ? tail->error.text : tail->has_event ? NULL : "it timed out";
}

static void check_hindsight(struct doctor *doctor)
{
    struct error error;
    const char *failure = follow_offsets_topic(doctor, &error);
    if (failure)
        doctor_report(doctor, GRADE_NOTE, "hindsight",
                      "no Read on " OFFSETS_TOPIC
                      " (%s): lag works, but commits from before lagtop's start are not known, nor the "
                      "members of share and streams groups",
                      failure);
    else
        doctor_report(doctor, GRADE_OK, "hindsight",
                      "Read on " OFFSETS_TOPIC ": past commits, and the members of share and streams groups");
}

static void check_clock(struct doctor *doctor, const struct strings *early)
{
    if (early->count)
        doctor_report(
            doctor, GRADE_WARN, "clock",
            "%s: records are dated in the future, so time lag may be too low; check NTP here and on "
            "the producers",
            doctor_names(doctor, early));

    const struct tail_check *commit = &doctor->tail;
    const int64_t skew_ms = llabs(commit->ahead_ms);
    if (commit->has_record && skew_ms > TOLERATED_SKEW_MS)
        doctor_report(doctor, GRADE_WARN, "clock",
                      "a broker's clock is %s %s this machine's, so times will be wrong: check NTP",
                      units_roughly(units_seconds(skew_ms)).text,
                      commit->ahead_ms > 0 ? "ahead of" : "behind");
    else if (commit->has_record)
        doctor_report(doctor, GRADE_OK, "clock", "a fresh commit's time agrees with this machine's");
    else if (!early->count)
        doctor_report(doctor, GRADE_NOTE, "clock",
                      "no record is dated in the future; skew the other way needs a fresh commit to measure");
}

void doctor_check_access(struct doctor *doctor)
{
    check_groups(doctor);

    struct strings early = {0};
    char *topic = check_offsets(doctor, &early);
    check_writes(doctor);
    if (topic) {
        check_retention(doctor, topic);
        check_peek(doctor, topic);
    }
    check_hindsight(doctor);
    doctor_check_own_topics(doctor);
    check_clock(doctor, &early);
    strings_free(&early);
    free(topic);

    check_library(doctor);
    struct buffer throttle = {0};
    if (client_describe_throttle(doctor->client, &throttle))
        doctor_report(doctor, GRADE_WARN, "quota", "%s", buffer_text(&throttle));
    buffer_free(&throttle);
}
