/* Java's syntax for a login: `some.LoginModule required name="value" ...;`. A zeroed one is empty. */
#pragma once

#include "base/error.h"
#include "base/map.h"
#include "base/vec.h"

struct jaas {
    char *module;
    struct map options; /* of strings */
    struct map used;    /* the names of those that have been looked up */
    char *file;         /* borrowed: where the entry stood, for relative paths; or NULL */
};

/* Errors repeat nothing of the text. Either way the caller frees the result. */
bool jaas_parse(const char *text, struct jaas *jaas, struct error *error);
/* The same, for the KafkaClient section of a JAAS file's text. */
bool jaas_parse_file(const char *text, struct jaas *jaas, struct error *error);
void jaas_free(struct jaas *jaas);

void jaas_set(struct jaas *jaas, const char *name, const char *value);
bool jaas_has_prefix(const struct jaas *jaas, const char *prefix);

/* These take a name in any case, and note it as used. NULL if there is no such option. */
const char *jaas_option(struct jaas *jaas, const char *name);
bool jaas_is_true(struct jaas *jaas, const char *name);
/* Leaves `number` alone if there is no such option. */
bool jaas_number(struct jaas *jaas, const char *name, int *number, struct error *error);
/* Of each option whose name begins with `prefix`, adds the rest of the name and then the value. */
void jaas_collect(struct jaas *jaas, const char *prefix, struct strings *pairs);
