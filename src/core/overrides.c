#include "core/overrides.h"

#include "base/regex.h"
#include "base/shared.h"
#include "base/units.h"

#include <string.h>

#define DEFAULT_INACTIVE_AFTER_MS DAY_MS
#define DEFAULT_DELAY_FLOOR_MS (45 * SECOND_MS)

struct override_matcher {
    struct regex *regex; /* if the pattern is one */
    struct strings writes;
};

struct override_table {
    struct policy policy;
    struct override_matcher matchers[]; /* one for each of its overrides */
};

struct override_table *overrides_new(const struct policy *policy)
{
    struct policy given = policy ? *policy : (struct policy){0};
    struct override_table *overrides =
        mem_alloc(sizeof *overrides + given.override_count * sizeof(struct override_matcher));
    overrides->policy.inactive_after_ms =
        given.inactive_after_ms ? given.inactive_after_ms : DEFAULT_INACTIVE_AFTER_MS;
    overrides->policy.delay_floor_ms = given.delay_floor_ms ? given.delay_floor_ms : DEFAULT_DELAY_FLOOR_MS;
    struct override *kept = mem_array(given.override_count, sizeof *kept);
    overrides->policy.overrides = kept;
    for (size_t i = 0; i < given.override_count; i++) {
        struct override override = given.overrides[i];
        struct override_matcher *matcher = &overrides->matchers[overrides->policy.override_count];
        matcher->regex = override.is_regex ? regex_new(override.pattern, false, &(struct error){""}) : NULL;
        if (override.is_regex && !matcher->regex)
            continue;
        for (size_t topic = 0; topic < override.write_count; topic++)
            strings_add(&matcher->writes, override.writes[topic]);
        override.pattern = shared_text(override.pattern);
        override.team = shared_text(override.team);
        override.runbook = shared_text(override.runbook);
        override.writes = (const char *const *)matcher->writes.items;
        kept[overrides->policy.override_count++] = override;
    }
    return overrides;
}

void overrides_free(struct override_table *overrides)
{
    for (size_t i = 0; i < overrides->policy.override_count; i++) {
        const struct override *override = &overrides->policy.overrides[i];
        regex_free(overrides->matchers[i].regex);
        shared_release(override->pattern);
        shared_release(override->team);
        shared_release(override->runbook);
        strings_free(&overrides->matchers[i].writes);
    }
    free((void *)overrides->policy.overrides);
    free(overrides);
}

const struct policy *overrides_policy(const struct override_table *overrides)
{
    return &overrides->policy;
}

static bool matches(const struct override_table *overrides, size_t index, const char *group)
{
    const struct override *override = &overrides->policy.overrides[index];
    return override->is_regex ? regex_matches(overrides->matchers[index].regex, group)
                              : strcmp(override->pattern, group) == 0;
}

struct override overrides_for(const struct override_table *overrides, const char *group)
{
    struct override sum = {0};
    for (size_t i = 0; i < overrides->policy.override_count; i++) {
        const struct override *override = &overrides->policy.overrides[i];
        if (!matches(overrides, i, group))
            continue;
        sum.grace_ms = override->grace_ms ? override->grace_ms : sum.grace_ms;
        sum.objective_ms = override->objective_ms ? override->objective_ms : sum.objective_ms;
        sum.schedule_ms = override->schedule_ms ? override->schedule_ms : sum.schedule_ms;
        sum.ignore |= override->ignore;
        sum.team = override->team ? override->team : sum.team;
        sum.runbook = override->runbook ? override->runbook : sum.runbook;
    }
    return sum;
}

struct strings overrides_writes(const struct override_table *overrides, const char *group)
{
    struct strings topics = {0};
    for (size_t i = 0; i < overrides->policy.override_count; i++) {
        const struct override_matcher *matcher = &overrides->matchers[i];
        if (matcher->writes.count && matches(overrides, i, group))
            vec_each(topic, &matcher->writes)
                strings_add(&topics, *topic);
    }
    return topics;
}
