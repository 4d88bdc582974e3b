/* A topic that is deleted and made again, however much of that the source saw. */
#include "core/rig.h"

/* Partition 0 holds the offsets from `start` to 100, and is read up to 50. */
static struct rig with_old_log(size_t partitions, int64_t start)
{
    struct rig rig = rig_open(1);
    rig_lay_out(&rig, 0, partitions);
    rig_offsets(&rig, SAMPLE_STARTS, 0, ONE(start));
    rig_poll(&rig, 0, ONE(50), ONE(100));
    return rig;
}

static const struct topic_view *topic_of(const struct rig *rig)
{
    return cluster_view_topic(rig->snapshot->clusters[0], "t");
}

static void it_is_a_new_topic_whether_or_not_a_tick_fell_between(void **state)
{
    (void)state;
    for (int ticked = 0; ticked < 2; ticked++) {
        struct rig rig = with_old_log(1, 0);
        rig_delete_topic(&rig, 1000);
        if (ticked)
            rig_tick(&rig, 1000);
        rig_lay_out(&rig, 1100, 2);
        rig_offsets(&rig, SAMPLE_STARTS, 1200, ONE(0));
        const struct group_view *group = rig_poll(&rig, 1200, ONE(2), ONE(5000));

        assert_int_equal(group->partitions[0].start, 0);
        assert_int_equal(group->lag, 4998);
        assert_int_equal(group->history_count, 1);
        assert_true(isnan(topic_of(&rig)->in_rate));
        const struct cluster_view *cluster = rig.snapshot->clusters[0];
        assert_int_equal(cluster->event_count, 1);
        assert_int_equal(cluster->events[0]->kind, EVENT_TOPIC_DELETED);
        rig_close(&rig);
    }
}

/* As after a reload or a denial, and in a recording's next run. */
static void a_start_that_came_just_before_the_new_end_is_kept(void **state)
{
    (void)state;
    for (int64_t old_start = 0; old_start <= 40; old_start += 40) {
        struct rig rig = with_old_log(1, old_start);
        rig_offsets(&rig, SAMPLE_STARTS, 2000, ONE(0));
        assert_int_equal(rig_poll(&rig, 2001, ONE(2), ONE(7))->partitions[0].start, 0);
        rig_close(&rig);
    }
}

static void the_start_of_the_old_log_is_forgotten(void **state)
{
    (void)state;
    struct rig rig = with_old_log(1, 5);
    assert_int_equal(rig_poll(&rig, 2000, ONE(2), ONE(7))->partitions[0].start, UNKNOWN);
    rig_close(&rig);

    rig = with_old_log(1, 0);
    rig_offsets(&rig, SAMPLE_STARTS, 1000, ONE(40));
    assert_int_equal(rig_poll(&rig, 2000, ONE(2), ONE(7))->partitions[0].start, UNKNOWN);
    rig_close(&rig);
}

static void it_may_return_with_fewer_partitions(void **state)
{
    (void)state;
    struct rig rig = with_old_log(3, 0);
    assert_int_equal(topic_of(&rig)->partition_count, 3);
    rig_lay_out(&rig, 2000, 1);
    rig_poll(&rig, 2000, ONE(2), ONE(7));
    assert_int_equal(topic_of(&rig)->partition_count, 1);
    rig_close(&rig);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_is_a_new_topic_whether_or_not_a_tick_fell_between),
        cmocka_unit_test(a_start_that_came_just_before_the_new_end_is_kept),
        cmocka_unit_test(the_start_of_the_old_log_is_forgotten),
        cmocka_unit_test(it_may_return_with_fewer_partitions),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
