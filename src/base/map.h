/* A hash map from strings to pointers, iterated in order of insertion. A zeroed map is empty and ready.
 * It copies its keys and does not own its values. */
#pragma once

#include <stddef.h>

struct map_entry;

struct map {
    struct map_entry *head;
};

void *map_get(const struct map *map, const char *key);
/* Adds or replaces. Returns the map's copy of the key, which lives until the key is removed. */
const char *map_put(struct map *map, const char *key, void *value);
/* Returns the value that was there, or NULL. */
void *map_remove(struct map *map, const char *key);
size_t map_count(const struct map *map);
/* `release`, unless NULL, is called on each value. */
void map_free(struct map *map, void (*release)(void *value));

struct map_walk {
    struct map_entry *next;
    const char *key;
    void *value;
};

/* Declares `walk`, whose key and value are each entry's in turn. That entry may be removed meanwhile. */
#define map_each(walk, map) for (struct map_walk(walk) = {.next = (map)->head}; map_step(&(walk));)

int map_step(struct map_walk *walk);
