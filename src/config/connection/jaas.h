/* Java's syntax for a login: `some.LoginModule required name="value" ...;`. A zeroed one is empty. */
#pragma once

#include "base/error.h"
#include "base/map.h"

struct jaas {
    char *module;
    struct map options; /* of strings */
};

/* Errors repeat nothing of the text. Either way the caller frees the result. */
bool jaas_parse(const char *text, struct jaas *jaas, struct error *error);
/* The same, for the KafkaClient section of a JAAS file's text. */
bool jaas_parse_file(const char *text, struct jaas *jaas, struct error *error);
void jaas_free(struct jaas *jaas);

/* By a name in any case; or NULL. */
const char *jaas_option(const struct jaas *jaas, const char *name);
