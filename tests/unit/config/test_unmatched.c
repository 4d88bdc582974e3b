#include "base/text.h"
#include "config/unmatched.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static struct name_survey survey_of(const struct cluster_options *settings, const char *group)
{
    struct name_survey survey = {settings, .is_known = true};
    strings_add(&survey.groups, group);
    strings_add(&survey.groups, "shipping");
    strings_add(&survey.topics, "orders");
    return survey;
}

static void assert_warns(const struct cluster_options *settings, const char *ending)
{
    struct name_survey survey = survey_of(settings, "billing-eu");
    unmatched_find(&(struct serve_options){0}, &survey, 1);
    const char *said = survey.warnings.count ? survey.warnings.items[0] : "nothing";
    if (!text_ends_with(said, ending))
        fail_msg("%s", said);
    name_survey_free(&survey);
}

#define ONE(text)                                                                                            \
    {                                                                                                        \
        (char *[]){(char *)(text)}, 1, 1                                                                     \
    }

static void each_slip_in_a_filter_has_its_cure(void **state)
{
    (void)state;
    const char *cases[][2] = {
        {"billing", "nothing"},
        {"billing-eu,shipping", "write billing-eu|shipping"},
        {"\"a\", \"b\"", "write a|b"},
        {"a b;c", "write a|b|c"},
        {"bil*eu", "write .* for any text"},
        {"^Billing", "did you mean billing-eu?"},
        {"^shiping$", "did you mean shipping?"},
        {"x{2,3}", "the permission to describe groups"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_warns(&(struct cluster_options){.rules.groups = ONE(cases[i][0])}, cases[i][1]);
    assert_warns(&(struct cluster_options){.rules.topics = ONE("ordrs")}, "no topic: did you mean orders?");
    assert_warns(&(struct cluster_options){.rules.named_groups = ONE("a,b")}, "`groups` with ^(a|b)$");
    assert_warns(&(struct cluster_options){.rules.named_groups = ONE("later")}, "nothing");
}

static void an_exclusion_may_match_nothing_unless_it_is_a_list(void **state)
{
    (void)state;
    assert_warns(&(struct cluster_options){.rules.excluded_groups = ONE("^console-")}, "nothing");
    assert_warns(&(struct cluster_options){.rules.excluded_groups = ONE("a,shipping")}, "write a|shipping");
}

static void a_section_need_match_on_one_cluster_only(void **state)
{
    (void)state;
    struct cluster_options settings = {.groups = {&(struct group_options){.pattern = "billing-*"}, 1, 1}};
    assert_warns(&settings, "use `groups` for a regular expression");

    settings.groups.items->pattern = "audit";
    const struct {
        const char *group;
        bool is_known;
        size_t warnings;
    } others[] = {{"audit", true, 0}, {"x", false, 0}, {"x", true, 1}};
    for (size_t i = 0; i < COUNT_OF(others); i++) {
        struct name_survey surveys[] = {survey_of(&settings, "billing"),
                                        survey_of(&settings, others[i].group)};
        surveys[1].is_known = others[i].is_known;
        unmatched_find(&(struct serve_options){0}, surveys, COUNT_OF(surveys));
        assert_int_equal(surveys[0].warnings.count, others[i].warnings);
        name_survey_free(&surveys[0]);
        name_survey_free(&surveys[1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_slip_in_a_filter_has_its_cure),
        cmocka_unit_test(an_exclusion_may_match_nothing_unless_it_is_a_list),
        cmocka_unit_test(a_section_need_match_on_one_cluster_only),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
