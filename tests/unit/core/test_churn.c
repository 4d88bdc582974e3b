/* Groups and topics come and go for weeks, and what is kept of them must not add up. */
#include "core/rig.h"

#include "core/events.h"

#include <malloc.h>

static void add(struct rig *rig, int64_t at_ms, struct sample sample)
{
    sample.cluster = "c";
    sample.time_ms = LAUNCH_MS + at_ms;
    core_add(rig->core, &sample);
}

static void add_offset(struct rig *rig, int64_t at_ms, enum sample_kind kind, const char *name)
{
    struct sample_offset item = {name, 0, .offset = at_ms / SECOND_MS};
    add(rig, at_ms, (struct sample){kind, .group = name, .offsets = {&item, 1, .scope = SCOPE_WHOLE}});
}

/* A group, its member and its topic, all of one name. */
static void arrive(struct rig *rig, int64_t at_ms, const char *name)
{
    struct sample_member member = {name, name, name, &(struct sample_partition){name, 0}, 1, NULL};
    add(rig, at_ms,
        (struct sample){SAMPLE_TOPIC, .topic = name,
                        .layout = {&(struct sample_replicas){1, 1, 1, LEADER_PREFERRED}, 1, NULL}});
    add(rig, at_ms,
        (struct sample){SAMPLE_MEMBERS, .group = name,
                        .membership = {GROUP_STABLE, .members = &member, .count = 1}});
    add_offset(rig, at_ms, SAMPLE_COMMITS, name);
    add_offset(rig, at_ms, SAMPLE_ENDS, name);
}

static const struct cluster_view *poll_lasting_group(struct rig *rig, int64_t at_ms)
{
    rig_poll(rig, at_ms, ONE(at_ms / SECOND_MS), ONE(at_ms / SECOND_MS + 5));
    return rig->snapshot->clusters[0];
}

static void weeks_of_churn_take_no_more_than_days(void **state)
{
    (void)state;
    const int64_t step_ms = 5 * MINUTE_MS;
    struct rig rig = rig_open(1);
    size_t early_bytes = 0;
    for (int64_t at_ms = step_ms; at_ms < 28 * DAY_MS; at_ms += step_ms) {
        struct label comer = units_label("job-%012lld", (long long)at_ms),
                     leaver = units_label("job-%012lld", (long long)(at_ms - step_ms));
        arrive(&rig, at_ms, comer.text);
        rig_owner(&rig, at_ms, comer.text);
        add(&rig, at_ms, (struct sample){SAMPLE_GROUP_GONE, .group = leaver.text});
        add(&rig, at_ms, (struct sample){SAMPLE_TOPIC_GONE, .topic = leaver.text});
        rig_tick(&rig, at_ms);
        add_offset(&rig, at_ms, SAMPLE_ENDS, leaver.text); /* an answer that was under way */
        const struct cluster_view *cluster = poll_lasting_group(&rig, at_ms);
        assert_in_range(cluster->group_count, 2, 3);
        assert_in_range(cluster->topic_count, 2, 4);
        assert_in_range(cluster->event_count, 0, EVENTS_KEPT);
        if (at_ms == 7 * DAY_MS)
            early_bytes = mallinfo2().uordblks;
    }
    assert_true(mallinfo2().uordblks <= early_bytes + early_bytes / 20);
    rig_close(&rig);
}

static void a_topic_is_kept_while_it_is_laid_out_or_read(void **state)
{
    (void)state;
    struct rig rig = rig_open(1);
    arrive(&rig, 0, "job");
    add(&rig, 0, (struct sample){SAMPLE_GROUP_GONE, .group = "job"});
    poll_lasting_group(&rig, 0);
    for (int64_t minute = 1; minute < 5; minute++)
        rig_tick(&rig, minute * MINUTE_MS);
    assert_int_equal(rig.snapshot->clusters[0]->topic_count, 2);

    add(&rig, 5 * MINUTE_MS, (struct sample){SAMPLE_TOPIC, .topic = "job"});
    for (int64_t minute = 5; minute < 7; minute++)
        rig_tick(&rig, minute * MINUTE_MS);
    assert_int_equal(rig.snapshot->clusters[0]->topic_count, 1);
    assert_string_equal(rig.snapshot->clusters[0]->topics[0]->name, "t");
    rig_close(&rig);
}

static void a_silent_group_outlasts_an_outage_but_not_a_day_of_the_others_polls(void **state)
{
    (void)state;
    struct rig rig = rig_open(1);
    arrive(&rig, 0, "job");
    int64_t at_ms = 0;
    for (; at_ms < 2 * DAY_MS; at_ms += MINUTE_MS)
        rig_tick(&rig, at_ms);
    for (; at_ms < 3 * DAY_MS - HOUR_MS; at_ms += MINUTE_MS)
        assert_non_null(cluster_view_group(poll_lasting_group(&rig, at_ms), "job"));
    for (; at_ms < 3 * DAY_MS; at_ms += MINUTE_MS)
        poll_lasting_group(&rig, at_ms);
    assert_null(cluster_view_group(poll_lasting_group(&rig, at_ms), "job"));
    rig_close(&rig);
}

static void a_cluster_that_was_over_the_limit_is_whole_again_once_groups_have_gone(void **state)
{
    (void)state;
    struct rig rig = rig_open(1);
    for (int i = 0; i <= LIMIT_GROUPS; i++)
        add(&rig, 0, (struct sample){SAMPLE_GROUP_ERROR, .group = units_label("%d", i).text});
    for (int i = 0; i <= LIMIT_GROUPS; i++)
        add(&rig, 0, (struct sample){SAMPLE_GROUP_GONE, .group = units_label("%d", i).text});
    rig_tick(&rig, MINUTE_MS);
    assert_int_equal(rig.snapshot->clusters[0]->error_count, 0);
    rig_close(&rig);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(weeks_of_churn_take_no_more_than_days),
        cmocka_unit_test(a_topic_is_kept_while_it_is_laid_out_or_read),
        cmocka_unit_test(a_silent_group_outlasts_an_outage_but_not_a_day_of_the_others_polls),
        cmocka_unit_test(a_cluster_that_was_over_the_limit_is_whole_again_once_groups_have_gone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
