#include "base/text.h"
#include "base/units.h"
#include "output/burrow.h"
#include "output/json_writer.h"
#include "serve/call.h"

#include <string.h>

void burrow_clusters(struct buffer *out, const struct call *call)
{
    write_open(out, "clusters", '[');
    for (size_t i = 0; i < call->snapshot->cluster_count; i++)
        write_text(out, NULL, call->snapshot->clusters[i]->name);
    write_close(out, ']');
}

static void write_servers(struct buffer *out, const char *bootstrap)
{
    char *list = mem_strdup(bootstrap), *rest = NULL;
    write_open(out, "servers", '[');
    for (char *server = strtok_r(list, ", ", &rest); server; server = strtok_r(NULL, ", ", &rest))
        write_text(out, NULL, server);
    write_close(out, ']');
    free(list);
}

void burrow_cluster(struct buffer *out, const struct call *call)
{
    struct site_cluster settings = {.bootstrap = ""};
    for (size_t i = 0; i < call->site->clusters.count; i++)
        if (text_equal(call->site->clusters.items[i].name, call->cluster->name))
            settings = call->site->clusters.items[i];
    int64_t refresh_seconds = max64(1, settings.interval_ms / SECOND_MS);

    write_open(out, "module", '{');
    write_text(out, "class-name", "kafka");
    write_servers(out, settings.bootstrap);
    write_open(out, "client-profile", '{');
    write_text(out, "name", "");
    write_text(out, "client-id", "lagtop");
    write_text(out, "kafka-version", "");
    write_null(out, "tls");
    write_null(out, "sasl");
    write_close(out, '}');
    write_count(out, "topic-refresh", refresh_seconds);
    write_count(out, "offset-refresh", refresh_seconds);
    write_close(out, '}');
}

void burrow_topics(struct buffer *out, const struct call *call)
{
    burrow_write_topics(out, call->cluster);
}

void burrow_topic(struct buffer *out, const struct call *call)
{
    burrow_write_topic_offsets(out, call->topic);
}

void burrow_consumers(struct buffer *out, const struct call *call)
{
    burrow_write_consumers(out, call->cluster, call->name);
}

void burrow_consumer(struct buffer *out, const struct call *call)
{
    burrow_write_consumer_detail(out, call->group);
}

void burrow_status(struct buffer *out, const struct call *call)
{
    burrow_write_status(out, call->cluster->name, call->group, false);
}

void burrow_lag(struct buffer *out, const struct call *call)
{
    burrow_write_status(out, call->cluster->name, call->group, true);
}
