/* Burrow's clients read a null end offset as 0, and then show a false peak in the rate. */
#include "core/rig.h"
#include "output/burrow.h"

static void an_end_that_cannot_be_read_is_repeated_or_left_out(void **state)
{
    (void)state;
    struct rig rig = rig_open(2);
    rig_lay_out(&rig, 0, 3);
    rig_poll(&rig, 0, (int64_t[]){1, 2}, (int64_t[]){10, 20});
    const struct sample_offset ends[] = {{"t", 0, REASON_NO_LEADER, .offset = UNKNOWN},
                                         {"t", 1, .offset = 25}};
    core_add(rig.core, &(struct sample){SAMPLE_ENDS, .time_ms = LAUNCH_MS + 2000, .cluster = "c",
                                        .offsets = {.items = ends, .count = 2}});
    rig_tick(&rig, 2000);

    const struct topic_view *topic = cluster_view_topic(rig.snapshot->clusters[0], "t");
    assert_int_equal(topic->partitions[0].end, UNKNOWN);
    struct buffer out = {0};
    buffer_putc(&out, '{');
    burrow_write_topic_offsets(&out, topic);
    assert_string_equal(out.data, "{\"offsets\":[10,25]");
    buffer_free(&out);
    rig_close(&rig);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(an_end_that_cannot_be_read_is_repeated_or_left_out)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
