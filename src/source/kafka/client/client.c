#include "source/kafka/client/client.h"

#include "base/shared.h"
#include "base/text.h"
#include "source/kafka/client/certificate.h"
#include "source/kafka/client/conf.h"
#include "source/kafka/client/contacts.h"
#include "source/kafka/client/token/token.h"
#include "source/kafka/thread.h"

#include <netdb.h>
#include <stdatomic.h>
#include <string.h>
#include <syslog.h>
#include <unistd.h>

#define TOKEN_FAILURE "Failed to acquire SASL OAUTHBEARER token: "

enum {
    POLL_MS = 1000,
    /* What a broker answers before it has accepted the client. */
    API_SASL_HANDSHAKE = 17,
    API_VERSIONS = 18,
    API_SASL_AUTHENTICATE = 36,
};

struct client {
    rd_kafka_t *handle;
    const struct connection *connection;
    struct contacts *contacts;
    struct log *log;
    int64_t timeout_ms;
    pthread_t server; /* of the main queue */
    atomic_bool closing;
};

static void on_log(const rd_kafka_t *handle, int level, const char *facility, const char *text)
{
    struct client *client = rd_kafka_opaque(handle);
    /* One set of properties serves producers and consumers, and each complains of the other's. */
    if (client->closing || text_equal(facility, "CONFWARN"))
        return;
    struct buffer line = {0};
    connection_put_redacted(client->connection, &line, text);
    if (text_equal(facility, "FAIL") && level < LOG_DEBUG)
        contacts_note_failure(client->contacts, buffer_text(&line));
    log_add(client->log, level <= LOG_WARNING ? LEVEL_WARNING : LEVEL_INFO, "%s", buffer_text(&line));
    buffer_free(&line);
}

/* A broker's failure has been through the log already. */
static void on_error(rd_kafka_t *handle, int code, const char *text, void *opaque)
{
    (void)handle, (void)code;
    struct client *client = opaque;
    if (client->connection->token.kind == TOKEN_NONE && text_starts_with(text, TOKEN_FAILURE))
        contacts_note_token(client->contacts, text + strlen(TOKEN_FAILURE));
}

static rd_kafka_resp_err_t on_state(rd_kafka_t *handle, int32_t broker, const char *protocol,
                                    const char *host, int port, const char *state, void *opaque)
{
    (void)handle, (void)protocol;
    struct client *client = opaque;
    struct address address = address_of(host, port);
    if (port != 0) /* a connection that stands for a role, such as the coordinator's, has none */
        contacts_note_state(client->contacts, &address, broker, state);
    return RD_KAFKA_RESP_ERR_NO_ERROR;
}

static rd_kafka_resp_err_t on_response(rd_kafka_t *handle, int socket, const char *name, int32_t broker,
                                       int16_t key, int16_t version, int32_t correlation, size_t size,
                                       int64_t round_trip, rd_kafka_resp_err_t failure, void *opaque)
{
    (void)handle, (void)socket, (void)broker, (void)version, (void)correlation, (void)size, (void)round_trip;
    struct client *client = opaque;
    if (!failure && key != API_VERSIONS && key != API_SASL_HANDSHAKE && key != API_SASL_AUTHENTICATE)
        contacts_note_answer(client->contacts, name);
    return RD_KAFKA_RESP_ERR_NO_ERROR;
}

static rd_kafka_resp_err_t on_new(rd_kafka_t *handle, const rd_kafka_conf_t *conf, void *client,
                                  char *message, size_t size)
{
    (void)conf, (void)message, (void)size;
    rd_kafka_interceptor_add_on_broker_state_change(handle, "contacts", on_state, client);
    return rd_kafka_interceptor_add_on_response_received(handle, "contacts", on_response, client);
}

static int on_certificate(rd_kafka_t *handle, const char *name, int32_t broker, int *x509_error, int depth,
                          const char *der, size_t der_size, char *message, size_t size, void *opaque)
{
    (void)handle, (void)broker, (void)depth;
    struct client *client = opaque;
    struct problem problem;
    if (*x509_error == 0 || certificate_accept(client->connection, der, der_size, *x509_error, &problem) ||
        properties_is(&client->connection->properties, "enable.ssl.certificate.verification", "false")) {
        *x509_error = 0;
        return true;
    }
    contacts_note_certificate(client->contacts, name, problem.kind, problem.detail);
    snprintf(message, size, "%s", problem.detail);
    return false;
}

/* Only the lookup is redirected, so a certificate is still checked against the advertised name. */
static int on_resolve(const char *host, const char *service, const struct addrinfo *hints,
                      struct addrinfo **result, void *opaque)
{
    if (!host && !service && !hints) {
        freeaddrinfo(*result);
        return 0;
    }
    const struct client *client = opaque;
    struct address advertised = address_of(host ? host : "", service ? (int)strtol(service, NULL, 10) : 0);
    struct address reachable = connection_route(client->connection, &advertised);
    char port[16];
    snprintf(port, sizeof port, "%d", reachable.port);
    return getaddrinfo(reachable.host, port, hints, result);
}

/* On librdkafka's background thread, where waiting holds nothing else up. */
static void on_token_wanted(rd_kafka_t *handle, const char *config, void *opaque)
{
    (void)config;
    struct client *client = opaque;
    const struct strings *extensions = &client->connection->token.extensions;
    struct token token = {0};
    struct error error;
    bool ok = token_get(client->connection, client->timeout_ms, &token, &error) &&
              !rd_kafka_oauthbearer_set_token(handle, token.text, token.expires_ms, "lagtop",
                                              (const char **)extensions->items, extensions->count, error.text,
                                              sizeof error.text);
    struct buffer failure = {0};
    if (!ok) {
        connection_put_redacted(client->connection, &failure, error.text);
        log_add(client->log, LEVEL_ERROR, "no login token: %s", buffer_text(&failure));
        rd_kafka_oauthbearer_set_token_failure(handle, buffer_text(&failure));
    }
    contacts_note_token(client->contacts, ok ? NULL : buffer_text(&failure));
    buffer_free(&failure);
    free(token.text);
}

static void attach(struct client *client, rd_kafka_conf_t *conf)
{
    const struct connection *connection = client->connection;
    rd_kafka_conf_set_opaque(conf, client);
    rd_kafka_conf_set_log_cb(conf, on_log);
    rd_kafka_conf_set_error_cb(conf, on_error);
    rd_kafka_conf_interceptor_add_on_new(conf, "contacts", on_new, client);
    if (connection->uses_tls)
        rd_kafka_conf_set_ssl_cert_verify_cb(conf, on_certificate);
    if (connection->routes.count)
        rd_kafka_conf_set_resolve_cb(conf, on_resolve);
    if (connection->token.kind != TOKEN_NONE) {
        rd_kafka_conf_set_oauthbearer_token_refresh_cb(conf, on_token_wanted);
        rd_kafka_conf_enable_sasl_queue(conf, true);
    }
}

static void *serve_main_queue(void *argument)
{
    struct client *client = argument;
    while (!client->closing)
        rd_kafka_poll(client->handle, POLL_MS);
    return NULL;
}

static bool open_handle(struct client *client, rd_kafka_type_t type, rd_kafka_conf_t *conf,
                        struct error *error)
{
    char reason[512];
    int chain = certificate_lend_chain(conf, client->connection);
    client->handle = rd_kafka_new(type, conf, reason, sizeof reason);
    if (chain >= 0)
        close(chain);
    if (!client->handle) {
        rd_kafka_conf_destroy(conf);
        return error_set(error, "librdkafka refuses these settings: %s", reason);
    }
    if (client->connection->token.kind != TOKEN_NONE)
        rd_kafka_error_destroy(rd_kafka_sasl_background_callbacks_enable(client->handle));
    client->server = thread_start(serve_main_queue, client);
    return true;
}

struct client *client_new(const struct cluster_options *cluster, const struct client_spec *spec,
                          struct log *log, struct error *error)
{
    const struct connection *connection = shared_retain(cluster->connection);
    struct client *client = mem_alloc(sizeof *client);
    *client = (struct client){NULL, connection, contacts_new(connection), log_retain(log),
                              .timeout_ms = cluster->timeout_ms};
    rd_kafka_conf_t *conf = conf_build(cluster, spec, error);
    if (conf) {
        attach(client, conf);
        if (spec->configure)
            spec->configure(conf, spec->context);
        if (open_handle(client, spec->type, conf, error))
            return client;
    }
    client_free(client);
    return NULL;
}

/* Every release has the same soname, so the loader takes an older one too, and a newer call then crashes. */
static bool check_release(struct error *error)
{
    const int built = RD_KAFKA_VERSION >> 16; /* 0xMMmm */
    return rd_kafka_version() >> 16 >= built ||
           error_set(
               error,
               "this lagtop was built for librdkafka %d.%d, but found %s: install it with `cmake --install`, "
               "which brings its own, or build it again here",
               built >> 8, built & 0xFF, rd_kafka_version_str());
}

bool client_check(const struct cluster_options *cluster, struct error *error)
{
    if (!check_release(error))
        return false;
    rd_kafka_conf_t *conf = conf_build(cluster, &(struct client_spec){0}, error);
    if (conf)
        rd_kafka_conf_destroy(conf);
    return conf != NULL;
}

void client_free(struct client *client)
{
    if (!client)
        return;
    if (client->handle) {
        client->closing = true;
        rd_kafka_queue_t *queue = rd_kafka_queue_get_main(client->handle);
        rd_kafka_queue_yield(queue);
        rd_kafka_queue_destroy(queue);
        pthread_join(client->server, NULL);
        rd_kafka_destroy_flags(client->handle, RD_KAFKA_DESTROY_F_NO_CONSUMER_CLOSE);
    }
    contacts_free(client->contacts);
    shared_release(client->connection);
    log_free(client->log);
    free(client);
}

rd_kafka_t *client_handle(const struct client *client)
{
    return client->handle;
}

bool client_problem(struct client *client, int32_t broker, struct problem *problem)
{
    return contacts_problem(client->contacts, broker, problem);
}

bool client_diagnose(struct client *client, int32_t broker, struct buffer *out)
{
    struct problem problem;
    bool known = client_problem(client, broker, &problem);
    if (known)
        problem_explain(&problem, client->connection, out);
    return known;
}

bool client_is_refused(struct client *client)
{
    return contacts_are_refused(client->contacts);
}

const char *client_library_version(void)
{
    return rd_kafka_version_str();
}
