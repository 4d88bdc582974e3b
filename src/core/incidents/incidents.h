/* A cluster's incidents. They are searched for after its groups have been judged. search.h has the design,
 * and docs/incidents.md the rules in words. */
#pragma once

#include "core/cluster.h"

struct incident_tracker *incidents_new(void);
void incidents_free(struct incident_tracker *tracker);

/* Searches, if that is due or `has_news`. Marks as changed the groups that have entered or left an incident,
 * and returns whether there are any. */
bool incidents_tick(struct cluster *cluster, int64_t now_ms, bool has_news);
/* Searches the time before the launch, whose verdicts must be known. */
void incidents_rebuild(struct cluster *cluster);

/* Those that had begun by a time, as they stood then; with 0, all as they stand now. Each is retained. */
const struct incident **incidents_at(const struct cluster *cluster, int64_t at_ms, size_t *count);
/* What the open ones among them say of each of the cluster's groups. It borrows from them; the caller frees
 * it. */
struct group_context *incidents_contexts(const struct cluster *cluster,
                                         const struct incident *const *incidents, size_t count);

/* For a state that was filtered. A broker's and the cluster's own incidents stay. */
void incidents_drop_of_unknown_groups(struct cluster *cluster);
