/* Kafka client properties, each with the place it came from. A zeroed set is empty and ready. Keys are in
 * lower case, and of two names for one property only one is used. */
#pragma once

#include "base/error.h"
#include "base/map.h"
#include "base/vec.h"

struct property {
    char *key, *value;
    char *origin; /* "client.properties:3", or "-X" */
    char *file;   /* that it stood in, or NULL */
    bool foreign; /* from a file written for another program, so a key that lagtop cannot use is no error */
    size_t rank;  /* the higher outranks the lower */
};

struct properties {
    struct map by_key; /* of struct property */
    size_t last_rank;
};

/* Adds a copy, which outranks all before it. */
void properties_add(struct properties *properties, const struct property *property);
/* Adds what follows from `source`, with its rank: unless the key is set in a higher layer. */
void properties_derive(struct properties *properties, const struct property *source, const char *key,
                       const char *value);
/* Sets a key only if it is not set. */
void properties_default(struct properties *properties, const char *key, const char *value);
void properties_remove(struct properties *properties, const char *key);
/* Removes a property and returns its value, which the caller frees. NULL if it is not set. */
char *properties_take(struct properties *properties, const char *key);
void properties_free(struct properties *properties);

/* Both give NULL for a key that is not set. */
struct property *properties_find(const struct properties *properties, const char *key);
const char *properties_value(const struct properties *properties, const char *key);
/* Whether the key is set to `value`, in any case. */
bool properties_is(const struct properties *properties, const char *key, const char *value);

/* Puts the property's place and key before the error. Returns false. */
bool property_blame(const struct property *property, struct error *error);
bool property_is_secret(const char *key);
/* For -X. */
bool property_check_pair(const char *text, struct error *error);
