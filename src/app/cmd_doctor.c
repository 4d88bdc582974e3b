#include "app/commands.h"
#include "app/console.h"
#include "base/text.h"
#include "source/kafka/doctor/doctor.h"

#include <unistd.h>

static const struct {
    const char *word, *colour;
} grades[GRADE_COUNT] = {
    [GRADE_OK] = {"ok", "\033[32m"},
    [GRADE_NOTE] = {"note", "\033[2m"},
    [GRADE_WARN] = {"WARN", "\033[1;33m"},
    [GRADE_FAIL] = {"FAIL", "\033[1;31m"},
};

struct checklist {
    struct buffer out;
    bool in_colour, unwritable;
    int counts[GRADE_COUNT];
};

static bool wants_colour(void)
{
    const char *refusal = getenv("NO_COLOR"), *terminal = getenv("TERM");
    return isatty(STDOUT_FILENO) && !(refusal && *refusal) && terminal && !text_equal(terminal, "dumb");
}

static void end_line(struct checklist *list)
{
    buffer_putc(&list->out, '\n');
    list->unwritable = list->unwritable || !console_write(&list->out);
}

/* Lines are left whole, however long, so that a command in one can be copied. */
static void print_result(void *context, const struct check_result *result)
{
    struct checklist *list = context;
    list->counts[result->grade]++;
    buffer_printf(&list->out, "  %s%-4s%s  %-9s  ", list->in_colour ? grades[result->grade].colour : "",
                  grades[result->grade].word, list->in_colour ? "\033[m" : "", result->subject);
    text_put_safe(&list->out, result->text);
    end_line(list);
}

static void print_summary(struct checklist *list)
{
    int failures = list->counts[GRADE_FAIL], warnings = list->counts[GRADE_WARN];
    if (failures)
        buffer_printf(&list->out, "%d check%s failed.", failures, text_plural((size_t)failures));
    else if (warnings)
        buffer_printf(&list->out, "lagtop can work here, with %d warning%s.", warnings,
                      text_plural((size_t)warnings));
    else
        buffer_puts(&list->out, "All checks passed.");
    end_line(list);
}

static void print_unmatched(struct checklist *list, const struct name_survey *survey)
{
    if (!survey->warnings.count)
        return;
    buffer_puts(&list->out, "The filters and sections for ");
    text_put_safe(&list->out, survey->settings->name);
    end_line(list);
    vec_each(warning, &survey->warnings)
        print_result(list,
                     &(struct check_result){.grade = GRADE_WARN, .subject = "settings", .text = *warning});
    end_line(list);
}

int cmd_doctor(const struct options *options)
{
    struct clock clock = clock_start();
    struct log *log = log_new(&clock, NULL);
    struct checklist list = {.in_colour = wants_colour()};
    VEC(struct name_survey) surveys = {0};
    vec_each(cluster, &options->clusters) {
        text_put_safe(&list.out, cluster->name);
        end_line(&list);
        struct name_survey survey = {.settings = cluster};
        doctor_examine(&survey, log, print_result, &list);
        vec_push(&surveys, survey);
        end_line(&list);
    }
    unmatched_find(&options->serve, surveys.items, surveys.count);
    vec_each(survey, &surveys) {
        print_unmatched(&list, survey);
        name_survey_free(survey);
    }
    vec_free(&surveys);
    print_summary(&list);
    buffer_free(&list.out);
    log_free(log);
    return list.counts[GRADE_FAIL] || list.unwritable ? EXIT_FAILED : EXIT_DONE;
}
