/* All that the offsets topic has told of one group. It is filled in on a survey's thread, and told on the
 * engine's. */
#pragma once

#include "source/kafka/hindsight/crew.h"
#include "source/kafka/hindsight/trail.h"

struct dossier {
    const struct group_view *group; /* retained */
    int64_t read_ms;                /* when its commits were read live */
    bool detailed;
    bool seen;            /* some record names the group, so it is looked for in the right place */
    struct trail *trails; /* one for each of the view's partitions; NULL until the first commit */
    struct crew crew;
};

void dossier_free(struct dossier *dossier);

/* Files a record of the group's. `scratch` saves allocations. */
void dossier_add(struct dossier *dossier, const struct offsets_key *key, struct slice value, int64_t position,
                 int64_t time_ms, struct buffer *scratch);

/* `row` is one of the view's partitions. */
struct trail *dossier_trail(struct dossier *dossier, const struct partition_view *row);
struct arrival dossier_arrival(struct dossier *dossier, const struct partition_view *row,
                               const struct coverage *coverage);

/* Once the reading is over: draws conclusions, and drops what is not worth telling. */
void dossier_digest(struct dossier *dossier, struct digest_rules rules);
void dossier_tell(struct dossier *dossier, int64_t from_ms, const struct source_host *host,
                  const char *cluster);
