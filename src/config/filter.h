/* Which groups and topics to watch. A NULL filter lets everything through. */
#pragma once

#include "base/vec.h"

#include <stdbool.h>

struct filter;

bool filter_group(const struct filter *filter, const char *name);
bool filter_topic(const struct filter *filter, const char *name);
/* The groups named with --group, which are polled even if no broker lists them. Never NULL. */
const struct strings *filter_named_groups(const struct filter *filter);
