/* Which groups and topics to watch. A NULL filter lets everything through. */
#pragma once

#include "base/error.h"
#include "base/vec.h"

#include <stdbool.h>

/* With no names and no patterns, everything is included. An exclusion outranks a pattern, and a name
 * outranks an exclusion. Patterns (base/regex.h) match anywhere in a name. */
struct filter_rules {
    struct strings named_groups, groups, excluded_groups;
    struct strings topics, excluded_topics;
};

struct filter;

/* Keeps no pointer into `rules`. */
struct filter *filter_new(const struct filter_rules *rules, struct error *error);
void filter_free(struct filter *filter);

bool filter_group(const struct filter *filter, const char *name);
bool filter_topic(const struct filter *filter, const char *name);
bool filter_has_topic_rules(const struct filter *filter);
/* Whether the named groups are the only ones, so that there is no need to list a cluster's. */
bool filter_has_only_names(const struct filter *filter);
/* The groups named with --group, which are polled even if no broker lists them. Never NULL. */
const struct strings *filter_named_groups(const struct filter *filter);

/* By its name. Connect's config topic holds secrets, so lagtop never chooses to read such a topic. */
bool filter_may_be_connect_config(const char *topic);
