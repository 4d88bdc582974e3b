/* Finds the filters and the groups' sections that match nothing, each with its likely cure. Such a slip would
 * otherwise silence alarms without a word. */
#pragma once

#include "config/options.h"

/* One cluster's names: at least those that its filter admits. */
struct name_survey {
    const struct cluster_options *settings;
    bool is_known; /* else the names may be incomplete */
    struct strings groups, topics;
    struct strings warnings; /* the result */
};

/* False if no setting chooses by name there. */
bool unmatched_needs_names(const struct serve_options *serve, const struct cluster_options *cluster);
/* A setting that several clusters share need only match on one of them. */
void unmatched_find(const struct serve_options *serve, struct name_survey *surveys, size_t count);
void name_survey_free(struct name_survey *survey);
