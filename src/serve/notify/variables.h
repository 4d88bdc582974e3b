/* What a webhook can say about a batch of alerts, by name: the one list behind the default body and
 * templates. */
#pragma once

#include "output/fields.h"
#include "serve/notify/alert.h"

struct webhook_variables {
    const struct alert *only;      /* NULL for a digest */
    struct fields top;             /* event, id, key, text and the like */
    struct fields group, incident; /* each is empty unless the only alert has one */
    char *key, *short_key, *text, *details;
};

/* Borrows from `batch`. */
void variables_init(struct webhook_variables *variables, const struct alert_batch *batch);
void variables_free(struct webhook_variables *variables);
/* The fields among which a name such as "text" or "group.lag" would be. */
const struct fields *variables_scope(const struct webhook_variables *variables, const char *name);
/* NULL if there is none of that name. */
const struct field *variables_find(const struct webhook_variables *variables, const char *name);
/* The group or the incident as an object, or null; `name` as in base/json_stream.h. */
void variables_write_group(struct buffer *out, const char *name, const struct webhook_variables *variables);
void variables_write_incident(struct buffer *out, const char *name,
                              const struct webhook_variables *variables);
/* The default body. */
void variables_write_all(struct buffer *out, const struct webhook_variables *variables,
                         const struct alert_batch *batch);
