#include "app/settings_check.h"

#include "base/units.h"
#include "config/unmatched.h"

#define CHECK_EVERY_MS (10 * SECOND_MS)

static bool is_known(const struct cluster_view *cluster)
{
    return cluster->state == CLUSTER_OK && !cluster->untracked_groups;
}

static struct name_survey survey_of(const struct options *options, const struct cluster_view *cluster)
{
    const struct cluster_options *own = options_of_cluster(options, cluster->name);
    struct name_survey survey = {own ? own : &options->defaults, .is_known = is_known(cluster)};
    if (!unmatched_needs_names(&options->serve, survey.settings))
        return survey;
    const struct filter_rules *rules = &survey.settings->rules;
    for (size_t i = 0; i < cluster->group_count; i++)
        if (cluster->groups[i]->reason != REASON_NOT_FOUND)
            strings_add(&survey.groups, cluster->groups[i]->name);
    for (size_t i = 0; (rules->topics.count || rules->excluded_topics.count) && i < cluster->topic_count; i++)
        strings_add(&survey.topics, cluster->topics[i]->name);
    return survey;
}

void settings_check_postpone(struct settings_check *check, int64_t now_ms)
{
    check->due_ms = now_ms + CHECK_EVERY_MS;
}

bool settings_check_run(struct settings_check *check, const struct options *options,
                        const struct snapshot *present, struct core *core)
{
    size_t known_clusters = 0;
    for (size_t i = 0; i < present->cluster_count; i++)
        known_clusters += is_known(present->clusters[i]);
    if (present->time_ms < check->due_ms && known_clusters == check->known_clusters)
        return false;
    *check = (struct settings_check){present->time_ms + CHECK_EVERY_MS, known_clusters};

    struct name_survey *surveys = mem_array(present->cluster_count, sizeof *surveys);
    for (size_t i = 0; i < present->cluster_count; i++)
        surveys[i] = survey_of(options, present->clusters[i]);
    unmatched_find(&options->serve, surveys, present->cluster_count);
    bool has_changed = false;
    for (size_t i = 0; i < present->cluster_count; i++) {
        has_changed |= core_set_warnings(core, present->clusters[i]->name, &surveys[i].warnings);
        name_survey_free(&surveys[i]);
    }
    free(surveys);
    return has_changed;
}
