#include "base/map.h"

#include "base/mem.h"

#define uthash_fatal(message) mem_exhausted()
#include <uthash.h>

// NOLINTBEGIN: the findings here are inside uthash's macros.

struct map_entry {
    UT_hash_handle hh;
    void *value;
    char key[];
};

static struct map_entry *find(const struct map *map, const char *key)
{
    struct map_entry *entry = NULL;
    HASH_FIND(hh, map->head, key, (unsigned)strlen(key), entry);
    return entry;
}

const char *map_put(struct map *map, const char *key, void *value)
{
    struct map_entry *entry = find(map, key);
    if (!entry) {
        size_t length = strlen(key);
        entry = mem_alloc(sizeof *entry + length + 1);
        memcpy(entry->key, key, length);
        HASH_ADD_KEYPTR(hh, map->head, entry->key, (unsigned)length, entry);
    }
    entry->value = value;
    return entry->key;
}

static void *drop(struct map *map, struct map_entry *entry)
{
    void *value = entry->value;
    HASH_DEL(map->head, entry);
    free(entry);
    return value;
}

// NOLINTEND

void *map_get(const struct map *map, const char *key)
{
    struct map_entry *entry = find(map, key);
    return entry ? entry->value : NULL;
}

void *map_remove(struct map *map, const char *key)
{
    struct map_entry *entry = find(map, key);
    return entry ? drop(map, entry) : NULL;
}

size_t map_count(const struct map *map)
{
    return HASH_COUNT(map->head);
}

void map_free(struct map *map, void (*release)(void *value))
{
    struct map_entry *entry = map->head;
    HASH_CLEAR(hh, map->head);
    while (entry) {
        struct map_entry *next = entry->hh.next;
        if (release)
            release(entry->value);
        free(entry);
        entry = next;
    }
}

int map_step(struct map_walk *walk)
{
    struct map_entry *entry = walk->next;
    if (entry)
        *walk = (struct map_walk){.next = entry->hh.next, .key = entry->key, .value = entry->value};
    return entry != NULL;
}
