#include "source/schemas/schema_cache.h"

#include "base/nearest.h"
#include "base/shared.h"
#include "config/text_file.h"
#include "source/schemas/registry.h"

#include <inttypes.h>
#include <pthread.h>

enum {
    DESCRIPTOR_SET_BYTES = 16 << 20,
    CACHED_BYTES = 16 << 20, /* of the schemas' texts. Beyond it, all are forgotten. */
};

struct schema_cache {
    const struct registry_login *login; /* or NULL */
    struct proto_schema descriptors;
    const struct proto_type *value_type;

    pthread_mutex_t lock; /* for the rest. A read that was cancelled may still be decoding. */
    struct map schemas;   /* by id. A registry never changes what an id means. */
    size_t size;
    struct registry_session session;
    struct map failures; /* of this session: the texts, by id */
};

static void drop_schema(void *schema)
{
    schema_free(schema);
}

static void finish(void *block)
{
    struct schema_cache *cache = block;
    shared_release(cache->login);
    proto_schema_free(&cache->descriptors);
    map_free(&cache->schemas, drop_schema);
    pthread_mutex_destroy(&cache->lock);
}

static bool read_descriptors(struct schema_cache *cache, const char *path, struct error *error)
{
    struct buffer bytes = {0};
    const bool ok = text_file_read_up_to(path, DESCRIPTOR_SET_BYTES, &bytes, error) &&
                    (proto_schema_add_set(&cache->descriptors, bytes_at(bytes.data, bytes.length), error) ||
                     error_set(error,
                               "%s is not a descriptor set: make one from the .proto files with `protoc "
                               "--include_imports -o FILE`",
                               path));
    buffer_free(&bytes);
    proto_schema_finish(&cache->descriptors);
    return ok || error_set(error, "--descriptor-set: %s", error->text);
}

static bool find_value_type(struct schema_cache *cache, const char *name, struct error *error)
{
    cache->value_type = proto_schema_message(&cache->descriptors, name + (*name == '.'));
    if (cache->value_type)
        return true;
    struct nearest nearest = {.typed = name};
    vec_each(file, &cache->descriptors.files)
        vec_each(type, &file->package->nested)
            nearest_offer(&nearest, (*type)->name);
    return error_set(
        error, "--message-type: the descriptor set has no message '%s'; write it with its package, like '%s'",
        name, nearest.word ? nearest.word : "shop.Order");
}

struct schema_cache *schema_cache_new(const struct schema_options *options, struct error *error)
{
    struct schema_cache *cache = shared_new(sizeof *cache, finish);
    pthread_mutex_init(&cache->lock, NULL);
    cache->login = shared_retain(options->registry);
    if (!options->descriptor_set ||
        (read_descriptors(cache, options->descriptor_set, error) &&
         (!options->message_type || find_value_type(cache, options->message_type, error))))
        return cache;
    shared_release(cache);
    return NULL;
}

static const struct schema *find(void *context, const struct schema_id *id, struct error *error)
{
    struct schema_cache *cache = context;
    if (cache->login->problem) {
        error_set(error, "The schema registry cannot be used: %s.", cache->login->problem);
        return NULL;
    }
    char *key = mem_format("%d %" PRId64 " %s", id->kind, id->number, id->guid);
    struct schema *schema = map_get(&cache->schemas, key);
    const char *failure = map_get(&cache->failures, key);
    if (failure)
        error_set(error, "%s", failure);
    else if (!schema && (schema = registry_fetch(&cache->session, id, &cache->size, error)))
        map_put(&cache->schemas, key, schema);
    else if (!schema)
        map_put(&cache->failures, key, mem_strdup(error->text));
    free(key);
    return schema;
}

void schema_cache_decode(struct schema_cache *cache, struct peek_result *result)
{
    pthread_mutex_lock(&cache->lock);
    cache->session = registry_begin(cache->login);
    decode_result(result, &(struct schema_source){cache->login ? find : NULL, cache,
                                                  cache->descriptors.files.count ? &cache->descriptors : NULL,
                                                  cache->value_type});
    map_free(&cache->failures, free);
    if (cache->size > CACHED_BYTES) {
        map_free(&cache->schemas, drop_schema);
        cache->size = 0;
    }
    pthread_mutex_unlock(&cache->lock);
}
