#include "source/kafka/client/client.h"

#include "config/connection.h"

#include <pthread.h>
#include <string.h>

struct client {
    rd_kafka_t *handle;
    struct log *log;
    pthread_mutex_t lock;
    char last_failure[512];
};

static void on_log(const rd_kafka_t *handle, int level, const char *facility, const char *text)
{
    struct client *client = rd_kafka_opaque(handle);
    if (strcmp(facility, "CONFWARN") == 0)
        return;
    log_add(client->log, level <= 4 ? LEVEL_WARNING : LEVEL_INFO, "%s", text);
    if (strcmp(facility, "FAIL") != 0)
        return;
    pthread_mutex_lock(&client->lock);
    snprintf(client->last_failure, sizeof client->last_failure, "%s", text);
    pthread_mutex_unlock(&client->lock);
}

static void set_all(rd_kafka_conf_t *conf, const char *const *pairs)
{
    for (; pairs && *pairs; pairs += 2)
        rd_kafka_conf_set(conf, pairs[0], pairs[1], NULL, 0);
}

static bool set_given(rd_kafka_conf_t *conf, const struct strings *properties, struct error *error)
{
    for (size_t i = 0; i < properties->count; i++) {
        char **property = &properties->items[i];
        size_t length = strcspn(*property, "=");
        char *key = mem_strndup(*property, length);
        const char *value = *property + length + ((*property)[length] == '=');
        bool set = rd_kafka_conf_set(conf, key, value, error->text, sizeof error->text) == RD_KAFKA_CONF_OK;
        free(key);
        if (!set)
            return false;
    }
    return true;
}

struct client *client_new(const struct cluster_options *cluster, const struct client_spec *spec,
                          struct log *log, struct error *error)
{
    static const char *const defaults[] = {"client.id", "lagtop", "log.thread.name", "false", NULL};
    static const char *const safety[] = {"allow.auto.create.topics",
                                         "false",
                                         "enable.auto.commit",
                                         "false",
                                         "enable.auto.offset.store",
                                         "false",
                                         "enable.metrics.push",
                                         "false",
                                         NULL};
    rd_kafka_conf_t *conf = rd_kafka_conf_new();
    set_all(conf, defaults);
    set_all(conf, spec->defaults);
    if (cluster->connection && !set_given(conf, &cluster->connection->given_properties, error)) {
        rd_kafka_conf_destroy(conf);
        return NULL;
    }
    rd_kafka_conf_set(conf, "bootstrap.servers", cluster->bootstrap, NULL, 0);
    if (spec->type == RD_KAFKA_CONSUMER && !spec->groupless)
        rd_kafka_conf_set(conf, "group.id", "lagtop", NULL, 0);
    set_all(conf, safety);
    set_all(conf, spec->forced);

    struct client *client = mem_alloc(sizeof *client);
    client->log = log;
    pthread_mutex_init(&client->lock, NULL);
    rd_kafka_conf_set_opaque(conf, client);
    rd_kafka_conf_set_log_cb(conf, on_log);
    if (spec->configure)
        spec->configure(conf, spec->context);
    client->handle = rd_kafka_new(spec->type, conf, error->text, sizeof error->text);
    if (client->handle)
        return client;
    rd_kafka_conf_destroy(conf);
    client_free(client);
    return NULL;
}

void client_free(struct client *client)
{
    if (!client)
        return;
    if (client->handle)
        rd_kafka_destroy_flags(client->handle, RD_KAFKA_DESTROY_F_NO_CONSUMER_CLOSE);
    pthread_mutex_destroy(&client->lock);
    free(client);
}

rd_kafka_t *client_handle(const struct client *client)
{
    return client->handle;
}

bool client_diagnose(struct client *client, int32_t broker, struct buffer *out)
{
    pthread_mutex_lock(&client->lock);
    bool known = broker < 0 && client->last_failure[0];
    if (known)
        buffer_puts(out, client->last_failure);
    pthread_mutex_unlock(&client->lock);
    return known;
}

bool client_is_refused(struct client *client)
{
    pthread_mutex_lock(&client->lock);
    bool refused = strstr(client->last_failure, "SASL authentication error");
    pthread_mutex_unlock(&client->lock);
    return refused;
}

const char *client_library_version(void)
{
    return rd_kafka_version_str();
}
