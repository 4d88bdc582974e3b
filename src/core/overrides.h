/* A policy, with its defaults filled in and its patterns compiled. */
#pragma once

#include "core/policy.h"

struct overrides;

/* NULL gives the defaults. A pattern that does not compile matches nothing. */
struct overrides *overrides_new(const struct policy *policy);
void overrides_free(struct overrides *overrides);

/* Without its list of overrides. */
const struct policy *overrides_policy(const struct overrides *overrides);
/* What all the overrides that match a group add up to. */
struct override overrides_for(const struct overrides *overrides, const char *group);
