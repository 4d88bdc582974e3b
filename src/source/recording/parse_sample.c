#include "source/recording/parse.h"

#include "base/regex.h"
#include "base/text.h"
#include "base/units.h"
#include "source/recording/applications.h"
#include "source/recording/format.h"

#include <stdio.h>

static void read_offsets(struct parsed_line *parsed, const json_t *line, struct sample *sample)
{
    VEC(struct sample_offset) items = {0};
    const char *detail = format_detail_name(sample->kind);
    const json_t *topics = take_array(parsed, line, "topics");
    for (size_t t = 0; t < json_array_size(topics); t++) {
        const json_t *topic = json_array_get(topics, t), *offsets = take_array(parsed, topic, "offsets");
        const json_t *partitions = take_array(parsed, topic, "partitions"),
                     *stamps = detail ? take_array(parsed, topic, detail) : NULL;
        const json_t *reasons = take_array(parsed, topic, "reasons");
        const char *name = take_name(parsed, topic, "name");
        for (size_t i = 0; i < json_array_size(offsets); i++) {
            int64_t index = partitions ? value_number(parsed, json_array_get(partitions, i), "partitions",
                                                      LARGEST_PARTITION)
                                       : (int64_t)i;
            vec_push(&items, (struct sample_offset){
                                 name,
                                 (int32_t)index,
                                 reason_from_name(json_string_value(json_array_get(reasons, i))),
                                 value_number(parsed, json_array_get(offsets, i), "offsets", LARGEST_OFFSET),
                                 {value_number(parsed, json_array_get(stamps, i), detail, LARGEST_OFFSET)}});
        }
    }
    vec_push(&parsed->blocks, items.items);
    sample->offsets =
        (struct sample_offsets){items.items, items.count, .after_gap = take_flag(line, "after_gap")};
    for (enum scope scope = SCOPE_WHOLE; scope <= SCOPE_CHANGES; scope++)
        if (text_equal(take_text(parsed, line, "scope"), format_scope_name(scope)))
            sample->offsets.scope = scope;
}

static const char **take_texts(struct parsed_line *parsed, const json_t *object, const char *key,
                               size_t *count)
{
    const json_t *list = take_array(parsed, object, key);
    const char **texts = parsed_line_array(parsed, json_array_size(list), sizeof *texts);
    *count = 0;
    for (size_t i = 0; i < json_array_size(list); i++)
        if ((texts[*count] = value_text(parsed, json_array_get(list, i), key)))
            ++*count;
    return texts;
}

static void read_health(struct parsed_line *parsed, const json_t *line, struct sample *sample)
{
    size_t count;
    const char **errors = take_texts(parsed, line, "errors", &count);
    sample->health =
        (struct sample_health){cluster_state_from_name(take_text(parsed, line, "state")), errors, count,
                               (size_t)take_count(parsed, line, "untracked_groups", INT32_MAX)};
}

static void read_brokers(struct parsed_line *parsed, const json_t *line, struct sample *sample)
{
    const json_t *list = take_array(parsed, line, "brokers");
    struct sample_broker *brokers = parsed_line_array(parsed, json_array_size(list), sizeof *brokers);
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *broker = json_array_get(list, i);
        brokers[i] = (struct sample_broker){(int32_t)take_number(parsed, broker, "id", INT32_MAX),
                                            take_text(parsed, broker, "address"),
                                            take_text(parsed, broker, "error"), take_flag(broker, "answers")};
    }
    sample->brokers = (struct sample_brokers){brokers, json_array_size(list)};
}

static void read_layout(struct parsed_line *parsed, const json_t *line, struct sample *sample)
{
    const json_t *list = take_array(parsed, line, "partitions");
    struct sample_replicas *partitions = parsed_line_array(parsed, json_array_size(list), sizeof *partitions);
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *triple = json_array_get(list, i);
        partitions[i] = (struct sample_replicas){
            (int32_t)value_number(parsed, json_array_get(triple, 0), "leader", INT32_MAX),
            (int16_t)max64(value_number(parsed, json_array_get(triple, 1), "replicas", INT16_MAX), 0),
            .in_sync = (int16_t)max64(
                value_number(parsed, json_array_get(triple, 2), "in-sync replicas", INT16_MAX), 0)};
    }
    sample->layout = (struct sample_layout){partitions, json_array_size(list), take_text(parsed, line, "id")};
}

static void read_retention(struct parsed_line *parsed, const json_t *line, struct sample *sample)
{
    sample->retention = (struct sample_retention){
        take_number(parsed, line, "retention_ms", LARGEST_OFFSET), take_flag(line, "compacted"),
        take_count(parsed, line, "retention_bytes", LARGEST_OFFSET)};
}

static void read_offsets_retention(struct parsed_line *parsed, const json_t *line, struct sample *sample)
{
    sample->offsets_retention_ms = take_count(parsed, line, "retention_ms", LARGEST_OFFSET);
}

static void read_membership(struct parsed_line *parsed, const json_t *line, struct sample *sample)
{
    sample->membership = take_membership(parsed, line);
}

static void read_failure(struct parsed_line *parsed, const json_t *line, struct sample *sample)
{
    sample->failure = (struct sample_failure){reason_from_name(take_text(parsed, line, "reason")),
                                              take_text(parsed, line, "error")};
}

static void read_hindsight(struct parsed_line *parsed, const json_t *line, struct sample *sample)
{
    sample->hindsight = (struct sample_hindsight){(size_t)take_count(parsed, line, "done", INT32_MAX),
                                                  (size_t)take_count(parsed, line, "wanted", INT32_MAX),
                                                  take_text(parsed, line, "note")};
}

static void read_probe(struct parsed_line *parsed, const json_t *line, struct sample *sample)
{
    struct probe_report *report = parsed_line_array(parsed, 1, sizeof *report);
    const json_t *brokers = take_array(parsed, line, "brokers");
    (void)snprintf(report->topic, sizeof report->topic, "%s", take_name(parsed, line, "probe_topic"));
    (void)snprintf(report->error, sizeof report->error, "%s", take_name(parsed, line, "error"));
    take_figures(parsed, line, format_probe_report, report);
    take_figures(parsed, line, format_probe_figures, &report->overall);
    while (report->broker_count < json_array_size(brokers) && report->broker_count < PROBE_MAX_BROKERS) {
        const json_t *object = json_array_get(brokers, report->broker_count);
        struct probe_broker *broker = &report->brokers[report->broker_count++];
        broker->id = (int32_t)take_number(parsed, object, "id", INT32_MAX);
        broker->partitions = (int32_t)take_count(parsed, object, "partitions", INT32_MAX);
        broker->sick = take_flag(object, "sick");
        take_figures(parsed, object, format_probe_figures, &broker->figures);
    }
    sample->probe = report;
}

static void read_policy(struct parsed_line *parsed, const json_t *line, struct sample *sample)
{
    const json_t *list = take_array(parsed, line, "overrides");
    struct override *overrides = parsed_line_array(parsed, json_array_size(list), sizeof *overrides);
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *object = json_array_get(list, i);
        overrides[i] = (struct override){take_name(parsed, object, "pattern"),
                                         take_flag(object, "is_regex"),
                                         take_count(parsed, object, "grace_ms", LARGEST_TIME_MS),
                                         take_count(parsed, object, "objective_ms", LARGEST_TIME_MS),
                                         take_flag(object, "ignore"),
                                         take_count(parsed, object, "schedule_ms", LARGEST_TIME_MS),
                                         .team = take_text(parsed, object, "team"),
                                         .runbook = take_text(parsed, object, "runbook")};
        overrides[i].writes = take_texts(parsed, object, "writes", &overrides[i].write_count);
        if (!parsed->failed && overrides[i].is_regex)
            parsed->failed = !regex_check(overrides[i].pattern, &parsed->error);
    }
    sample->policy = (struct policy){take_count(parsed, line, "inactive_after_ms", LARGEST_TIME_MS),
                                     take_count(parsed, line, "delay_floor_ms", LARGEST_TIME_MS), overrides,
                                     json_array_size(list)};
}

static void read_cluster_id(struct parsed_line *parsed, const json_t *line, struct sample *sample)
{
    sample->cluster_id = take_name(parsed, line, "id");
}

static void read_usuals(struct parsed_line *parsed, const json_t *line, struct sample *sample)
{
    const json_t *list = take_array(parsed, line, "subjects");
    struct sample_usual *items = parsed_line_array(parsed, json_array_size(list), sizeof *items);
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *object = json_array_get(list, i);
        items[i].is_topic = json_object_get(object, "topic");
        items[i].name = take_name(parsed, object, items[i].is_topic ? "topic" : "group");
        for (enum earlier_day day = 0; day < EARLIER_DAY_COUNT; day++) {
            const json_t *figures = json_object_get(object, earlier_day_name(day));
            take_figures(parsed, figures, format_usual_figures, &items[i].usual.days[day]);
            items[i].usual.days[day].has_input = take_flag(figures, "has_input");
        }
    }
    sample->usuals = (struct sample_usuals){items, json_array_size(list)};
}

static void read_mute(struct parsed_line *parsed, const json_t *line, struct sample *sample)
{
    const char *incident = take_text(parsed, line, "incident");
    sample->mute = (struct sample_mute){incident ? NULL : take_name(parsed, line, "group"), incident,
                                        take_text(parsed, line, "reason"),
                                        take_count(parsed, line, "until_ms", LARGEST_TIME_MS)};
}

static void read_state(struct parsed_line *parsed, const json_t *line, struct sample *sample)
{
    struct sample_state *state = &sample->state;
    const char *part = take_name(parsed, line, "part");
    take_name(parsed, line, "base64");
    if (parsed->failed)
        return;
    while (state->part < STATE_PART_COUNT - 1 && !text_equal(part, format_part_name(state->part)))
        state->part++;
    if (!text_equal(part, format_part_name(state->part)))
        parsed_line_reject(parsed, "part", "cluster, topic, group or incidents");
    sample->topic = state->part == STATE_TOPIC ? take_name(parsed, line, "topic") : NULL;
    sample->group = state->part == STATE_GROUP ? take_name(parsed, line, "group") : NULL;

    state->bytes = value_base64(parsed, json_object_get(line, "base64"), "base64", &state->length);
}

enum line_subject {
    OF_CLUSTER,
    OF_TOPIC,
    OF_GROUP,
    OF_BOTH = OF_TOPIC | OF_GROUP
};

static const struct {
    enum line_subject subject;
    void (*read)(struct parsed_line *parsed, const json_t *line, struct sample *sample);
} kinds[SAMPLE_KIND_COUNT] = {
    [SAMPLE_CLUSTER] = {OF_CLUSTER, read_health},
    [SAMPLE_BROKERS] = {OF_CLUSTER, read_brokers},
    [SAMPLE_TOPIC] = {OF_TOPIC, read_layout},
    [SAMPLE_RETENTION] = {OF_TOPIC, read_retention},
    [SAMPLE_TOPIC_GONE] = {OF_TOPIC, NULL},
    [SAMPLE_STARTS] = {OF_CLUSTER, read_offsets},
    [SAMPLE_STABLES] = {OF_CLUSTER, read_offsets},
    [SAMPLE_ENDS] = {OF_CLUSTER, read_offsets},
    [SAMPLE_AGES] = {OF_CLUSTER, read_offsets},
    [SAMPLE_COMMITS] = {OF_GROUP, read_offsets},
    [SAMPLE_READ_LAGS] = {OF_GROUP, read_offsets},
    [SAMPLE_MEMBERS] = {OF_GROUP, read_membership},
    [SAMPLE_GROUP_ERROR] = {OF_GROUP, read_failure},
    [SAMPLE_GROUP_GONE] = {OF_GROUP, NULL},
    [SAMPLE_HINDSIGHT] = {OF_CLUSTER, read_hindsight},
    [SAMPLE_PROBE] = {OF_CLUSTER, read_probe},
    [SAMPLE_POLICY] = {OF_CLUSTER, read_policy},
    [SAMPLE_CLUSTER_ID] = {OF_CLUSTER, read_cluster_id},
    [SAMPLE_RECORDS_FOUND] = {OF_CLUSTER, read_offsets},
    [SAMPLE_NO_RECORDS] = {OF_CLUSTER, read_offsets},
    [SAMPLE_OFFSETS_RETENTION] = {OF_CLUSTER, read_offsets_retention},
    [SAMPLE_COORDINATORS] = {OF_CLUSTER, read_layout},
    [SAMPLE_STATE] = {OF_CLUSTER, read_state},
    [SAMPLE_USUAL] = {OF_CLUSTER, read_usuals},
    [SAMPLE_MUTE] = {OF_CLUSTER, read_mute},
    [SAMPLE_DELIVERIES] = {OF_GROUP, parse_deliveries},
    [SAMPLE_CONNECTOR] = {OF_GROUP, parse_connector},
    [SAMPLE_TRANSACTION] = {OF_TOPIC, parse_transaction},
    [SAMPLE_WRITES] = {OF_BOTH, NULL},
};

void parse_sample(struct parsed_line *parsed, const json_t *line, const char *kind)
{
    struct sample sample = {0};
    while (sample.kind < SAMPLE_KIND_COUNT && !text_equal(kind, format_kind_name(sample.kind)))
        sample.kind++;
    if (sample.kind == SAMPLE_KIND_COUNT)
        return;
    sample.past = take_flag(line, "past");
    sample.time_ms = take_time(parsed, line, "at_ms");
    sample.cluster = take_name(parsed, line, "cluster");
    sample.group = kinds[sample.kind].subject & OF_GROUP ? take_name(parsed, line, "group") : NULL;
    sample.topic = kinds[sample.kind].subject & OF_TOPIC ? take_name(parsed, line, "topic") : NULL;
    if (kinds[sample.kind].read)
        kinds[sample.kind].read(parsed, line, &sample);
    vec_push(&parsed->samples, sample);
}
