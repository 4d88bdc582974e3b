#include "app/commands.h"
#include "app/console.h"
#include "source/kafka/client/client.h"

static bool examine(const struct cluster_options *cluster, struct log *log)
{
    struct error error;
    struct client *client =
        client_new(cluster, &(struct client_spec){.type = RD_KAFKA_PRODUCER}, log, &error);
    if (!client)
        return console_complain(false, "%s", error.text);
    const struct rd_kafka_metadata *metadata;
    bool reached = !rd_kafka_metadata(client_handle(client), 0, NULL, &metadata, (int)cluster->timeout_ms);
    struct buffer out = {0};
    buffer_printf(&out, "%s: %s", cluster->name, reached ? "connected" : "cannot connect: ");
    if (reached)
        rd_kafka_metadata_destroy(metadata);
    else
        client_diagnose(client, -1, &out);
    buffer_putc(&out, '\n');
    console_write(&out);
    buffer_free(&out);
    client_free(client);
    return reached;
}

int cmd_doctor(const struct options *options)
{
    struct clock clock = clock_start();
    struct log *log = log_new(&clock, NULL);
    bool healthy = true;
    for (size_t i = 0; i < options->clusters.count; i++)
        healthy &= examine(&options->clusters.items[i], log);
    log_free(log);
    return healthy ? EXIT_DONE : EXIT_FAILED;
}
