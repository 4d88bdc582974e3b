#include "source/kafka/connect/handle.h"

#include "base/clock.h"
#include "base/descriptors.h"
#include "base/shared.h"
#include "base/text.h"
#include "base/thread.h"
#include "base/trim.h"
#include "source/kafka/connect/certificate.h"
#include "source/kafka/connect/library.h"
#include "source/kafka/connect/token/token.h"

#include <errno.h>
#include <netdb.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <syslog.h>
#include <unistd.h>

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/lsan_interface.h>
#endif

#define TOKEN_FAILURE "Failed to acquire SASL OAUTHBEARER token: "

enum {
    POLL_MS = 1000,
    /* Longer than the step from a bootstrap address to the broker behind it. */
    UNCONNECTED_MS = 2000,
    /* What a new handle needs at once, with some to spare. */
    HANDLE_DESCRIPTORS = 24,
    /* What each one that there is may still open, as it learns of brokers. */
    LATER_DESCRIPTORS = 4,
    HANDLE_THREADS = 6,
    /* Connections to brokers leave so many descriptors to HTTP, notifications and files. */
    SPARE_DESCRIPTORS = 12,
    THROTTLE_LOG_PERIOD_MS = 60000,
    /* What a broker answers before it has accepted the client. */
    API_SASL_HANDSHAKE = 17,
    API_VERSIONS = 18,
    API_SASL_AUTHENTICATE = 36,
};

struct kafka_handle {
    rd_kafka_t *rdkafka;
    const struct connection *connection;
    struct broker_status *status;
    struct log *log;
    int64_t timeout_ms;
    struct handle_meter *meter; /* or NULL */
    pthread_t server;           /* the thread that serves the main queue */
    bool is_served, counts_bytes;
    int64_t throttle_logged_ms; /* the server's alone */
    atomic_bool closing, has_answered;

    void (*before_free)(void *context);
    void *context;
};

static void on_log(const rd_kafka_t *rdkafka, int level, const char *facility, const char *text)
{
    struct kafka_handle *handle = rd_kafka_opaque(rdkafka);
    /* One set of properties serves producers and consumers, and each complains of the other's. */
    if (handle->closing || text_equal(facility, "CONFWARN"))
        return;
    struct buffer line = {0};
    connection_put_redacted(handle->connection, &line, text);
    if (text_equal(facility, "FAIL") && level < LOG_DEBUG)
        broker_status_note_failure(handle->status, buffer_text(&line));
    log_add(handle->log, level <= LOG_WARNING ? LEVEL_WARNING : LEVEL_INFO, "%s", buffer_text(&line));
    buffer_free(&line);
}

/* A broker's failure has been through the log already. */
static void on_error(rd_kafka_t *rdkafka, int code, const char *text, void *opaque)
{
    (void)rdkafka, (void)code;
    struct kafka_handle *handle = opaque;
    if (handle->connection->token.kind == TOKEN_NONE && text_starts_with(text, TOKEN_FAILURE))
        broker_status_note_token(handle->status, text + strlen(TOKEN_FAILURE));
}

static void on_throttle(rd_kafka_t *rdkafka, const char *name, int32_t broker, int delay_ms, void *opaque)
{
    (void)rdkafka, (void)name;
    struct kafka_handle *handle = opaque;
    const int64_t now_ms = clock_monotonic_ms();
    if (delay_ms <= 0)
        return;
    if (handle->meter) {
        handle->meter->throttle_ms = delay_ms;
        handle->meter->throttled_at_ms = now_ms;
    }
    if (handle->throttle_logged_ms && now_ms - handle->throttle_logged_ms < THROTTLE_LOG_PERIOD_MS)
        return;
    handle->throttle_logged_ms = now_ms;
    struct buffer line = {0};
    problem_put_throttle(handle->connection, delay_ms, &line);
    log_add(handle->log, LEVEL_WARNING, "broker %d: %s", broker, buffer_text(&line));
    buffer_free(&line);
}

static int on_socket(int domain, int type, int protocol, void *opaque)
{
    (void)opaque;
    /* A new descriptor is the lowest that is free, so a high one means that few are left. */
    struct rlimit limit;
    const int fd = socket(domain, type | SOCK_CLOEXEC, protocol);
    if (fd < 0 || getrlimit(RLIMIT_NOFILE, &limit) != 0 || (rlim_t)fd + SPARE_DESCRIPTORS < limit.rlim_cur)
        return fd;
    close(fd);
    errno = EMFILE;
    return -1;
}

static rd_kafka_resp_err_t on_request(rd_kafka_t *rdkafka, int socket, const char *name, int32_t broker,
                                      int16_t key, int16_t version, int32_t correlation, size_t size,
                                      void *opaque)
{
    (void)rdkafka, (void)socket, (void)name, (void)broker, (void)key, (void)version, (void)correlation,
        (void)size;
    const struct kafka_handle *handle = opaque;
    if (handle->meter)
        handle->meter->requests++;
    return RD_KAFKA_RESP_ERR_NO_ERROR;
}

static rd_kafka_resp_err_t on_state(rd_kafka_t *rdkafka, int32_t broker, const char *protocol,
                                    const char *host, int port, const char *state, void *opaque)
{
    (void)rdkafka, (void)protocol;
    struct kafka_handle *handle = opaque;
    struct address address = address_of(host, port);
    if (port != 0) /* a connection that stands for a role, such as the coordinator's, has none */
        broker_status_note_state(handle->status, &address, broker, state);
    return RD_KAFKA_RESP_ERR_NO_ERROR;
}

static rd_kafka_resp_err_t on_response(rd_kafka_t *rdkafka, int socket, const char *name, int32_t broker,
                                       int16_t key, int16_t version, int32_t correlation, size_t size,
                                       int64_t round_trip, rd_kafka_resp_err_t failure, void *opaque)
{
    (void)rdkafka, (void)socket, (void)broker, (void)version, (void)correlation, (void)round_trip;
    struct kafka_handle *handle = opaque;
    if (handle->counts_bytes)
        handle->meter->read_bytes += (int64_t)size;
    if (!failure && key != API_VERSIONS && key != API_SASL_HANDSHAKE && key != API_SASL_AUTHENTICATE) {
        broker_status_note_answer(handle->status, name);
        handle->has_answered = true;
    }
    return RD_KAFKA_RESP_ERR_NO_ERROR;
}

static rd_kafka_resp_err_t on_new(rd_kafka_t *rdkafka, const rd_kafka_conf_t *conf, void *handle,
                                  char *message, size_t size)
{
    (void)conf, (void)message, (void)size;
    rd_kafka_interceptor_add_on_broker_state_change(rdkafka, "status", on_state, handle);
    rd_kafka_interceptor_add_on_request_sent(rdkafka, "status", on_request, handle);
    return rd_kafka_interceptor_add_on_response_received(rdkafka, "status", on_response, handle);
}

static int on_certificate(rd_kafka_t *rdkafka, const char *name, int32_t broker, int *x509_error, int depth,
                          const char *der, size_t der_size, char *message, size_t size, void *opaque)
{
    (void)rdkafka, (void)broker, (void)depth;
    struct kafka_handle *handle = opaque;
    struct problem problem;
    if (*x509_error == 0 || certificate_accept(handle->connection, der, der_size, *x509_error, &problem) ||
        properties_is(&handle->connection->properties, "enable.ssl.certificate.verification", "false")) {
        *x509_error = 0;
        return true;
    }
    broker_status_note_certificate(handle->status, name, problem.kind, problem.detail);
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
    const struct kafka_handle *handle = opaque;
    struct address advertised = address_of(host ? host : "", service ? (int)strtol(service, NULL, 10) : 0);
    struct address reachable = connection_route(handle->connection, &advertised);
    char port[16];
    snprintf(port, sizeof port, "%d", reachable.port);
    return getaddrinfo(reachable.host, port, hints, result);
}

/* On librdkafka's background thread, where waiting holds nothing else up. */
static void on_token_wanted(rd_kafka_t *rdkafka, const char *config, void *opaque)
{
    (void)config;
    struct kafka_handle *handle = opaque;
    const struct strings *extensions = &handle->connection->token.extensions;
    struct token token = {0};
    struct error error;
    bool ok = token_get(handle->connection, handle->timeout_ms, &token, &error) &&
              !rd_kafka_oauthbearer_set_token(rdkafka, token.text, token.expires_ms, "lagtop",
                                              (const char **)extensions->items, extensions->count, error.text,
                                              sizeof error.text);
    struct buffer failure = {0};
    if (!ok) {
        connection_put_redacted(handle->connection, &failure, error.text);
        log_add(handle->log, LEVEL_ERROR, "no login token: %s", buffer_text(&failure));
        rd_kafka_oauthbearer_set_token_failure(rdkafka, buffer_text(&failure));
    }
    broker_status_note_token(handle->status, ok ? NULL : buffer_text(&failure));
    buffer_free(&failure);
    free(token.text);
}

/* A cluster whose brokers are all fenced names none. librdkafka 2.10 and later then drops every address that
 * it has, and never connects again (confluentinc/librdkafka#5301). An address that it still has is ignored.
 */
static void restore_bootstrap_addresses(rd_kafka_t *rdkafka)
{
    size_t size = 0;
    rd_kafka_conf_get(rd_kafka_conf(rdkafka), "bootstrap.servers", NULL, &size);
    char *addresses = mem_alloc(size + 1);
    rd_kafka_conf_get(rd_kafka_conf(rdkafka), "bootstrap.servers", addresses, &size);
    rd_kafka_brokers_add(rdkafka, addresses);
    free(addresses);
}

static void *serve_main_queue(void *argument)
{
    struct kafka_handle *handle = argument;
    int64_t restore_at_ms = 0;
    while (!handle->closing) {
        rd_kafka_poll(handle->rdkafka, POLL_MS);
        const int64_t now_ms = clock_monotonic_ms();
        const bool is_cut_off = handle->has_answered && !broker_status_is_any_up(handle->status);
        if (is_cut_off && now_ms < restore_at_ms)
            continue;
        if (is_cut_off && !handle->closing && library_is_at_least(2, 10))
            restore_bootstrap_addresses(handle->rdkafka);
        restore_at_ms = now_ms + UNCONNECTED_MS;
    }
    return NULL;
}

static void *wait_for_lock(void *lock)
{
    pthread_mutex_lock(lock);
    pthread_mutex_unlock(lock);
    return NULL;
}

static _Atomic int handle_count;

/* librdkafka aborts where some of its threads cannot be started, so they are tried beforehand. */
static bool has_resources(struct error *error)
{
    if (!descriptors_check(HANDLE_DESCRIPTORS + LATER_DESCRIPTORS * handle_count, error))
        return error_set(error, "lagtop is out of file descriptors: " DESCRIPTORS_CURE);

    pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_t threads[HANDLE_THREADS];
    size_t started = 0;
    pthread_mutex_lock(&lock);
    while (started < HANDLE_THREADS && thread_start(&threads[started], wait_for_lock, &lock, error))
        started++;
    pthread_mutex_unlock(&lock);
    for (size_t i = 0; i < started; i++)
        pthread_join(threads[i], NULL);
    pthread_mutex_destroy(&lock);
    return started == HANDLE_THREADS;
}

/* Before 2.13, an rd_kafka_new that fails late has freed the interceptors, and destroying the configuration
 * frees them again (confluentinc/librdkafka#4142). There it is left alone. */
static void discard_refused_conf(rd_kafka_conf_t *conf)
{
    if (rd_kafka_version() >= LIBRDKAFKA(2, 13)) {
        rd_kafka_conf_destroy(conf);
        return;
    }
#ifdef __SANITIZE_ADDRESS__
    __lsan_ignore_object(conf);
#endif
}

/* Before 2.8, librdkafka sends the rest of a client's chain only from a file. Returns a descriptor to close
 * once the handle is made, or -1. */
static int lend_chain(rd_kafka_conf_t *conf, const struct connection *connection)
{
    const char *chain = properties_value(&connection->properties, "ssl.certificate.pem");
    if (!chain || library_is_at_least(2, 8))
        return -1;
    int file = memfd_create("certificates", MFD_CLOEXEC);
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", file);
    if (file >= 0 && write(file, chain, strlen(chain)) == (ssize_t)strlen(chain) && access(path, R_OK) == 0)
        rd_kafka_conf_set(conf, "ssl.certificate.location", path, NULL, 0);
    return file;
}

/* Notes why a handle could not be made, and returns false. The place that fails says so: a second look might
 * find that a thread has ended meanwhile. */
static bool fail_for_shortage(const struct handle_spec *spec)
{
    if (spec->is_shortage)
        *spec->is_shortage = true;
    return false;
}

static bool open_handle(struct kafka_handle *handle, const struct handle_spec *spec, rd_kafka_conf_t *conf,
                        struct error *error)
{
    const struct connection *connection = handle->connection;
    rd_kafka_conf_set_opaque(conf, handle);
    rd_kafka_conf_set_log_cb(conf, on_log);
    rd_kafka_conf_set_error_cb(conf, on_error);
    rd_kafka_conf_set_throttle_cb(conf, on_throttle);
    rd_kafka_conf_set_socket_cb(conf, on_socket);
    rd_kafka_conf_interceptor_add_on_new(conf, "status", on_new, handle);
    if (connection->uses_tls)
        rd_kafka_conf_set_ssl_cert_verify_cb(conf, on_certificate);
    if (connection->routes.count)
        rd_kafka_conf_set_resolve_cb(conf, on_resolve);
    if (connection->token.kind != TOKEN_NONE) {
        rd_kafka_conf_set_oauthbearer_token_refresh_cb(conf, on_token_wanted);
        rd_kafka_conf_enable_sasl_queue(conf, true);
    }
    if (spec->configure)
        spec->configure(conf, spec->context);

    char reason[512];
    int chain = lend_chain(conf, connection);
    handle->rdkafka = rd_kafka_new(spec->type, conf, reason, sizeof reason);
    if (chain >= 0)
        close(chain);
    if (!handle->rdkafka) {
        const bool lacks_threads = rd_kafka_last_error() == RD_KAFKA_RESP_ERR__CRIT_SYS_RESOURCE;
        discard_refused_conf(conf);
        if (!lacks_threads)
            return error_set(error, "librdkafka refuses these settings: %s", reason);
        thread_error(error, EAGAIN);
        return fail_for_shortage(spec);
    }
    if (connection->token.kind != TOKEN_NONE)
        rd_kafka_error_destroy(rd_kafka_sasl_background_callbacks_enable(handle->rdkafka));
    handle->is_served = thread_start(&handle->server, serve_main_queue, handle, error);
    return handle->is_served || fail_for_shortage(spec);
}

struct kafka_handle *handle_new(const struct cluster_options *cluster, const struct handle_spec *spec,
                                struct log *log, struct error *error)
{
    if (!has_resources(error)) {
        fail_for_shortage(spec);
        return NULL;
    }
    const struct connection *connection = shared_retain(cluster->connection);
    struct kafka_handle *handle = mem_alloc(sizeof *handle);
    handle_count++;
    *handle = (struct kafka_handle){NULL,
                                    connection,
                                    broker_status_new(connection),
                                    log_retain(log),
                                    .timeout_ms = cluster->timeout_ms,
                                    .counts_bytes = spec->counts_bytes,
                                    .meter = (struct handle_meter *)shared_retain(spec->meter)};
    rd_kafka_conf_t *conf = conf_build(cluster, spec, error);
    if (conf && open_handle(handle, spec, conf, error))
        return handle;
    handle_free(handle);
    return NULL;
}

void handle_free(struct kafka_handle *handle)
{
    if (!handle)
        return;
    if (handle->rdkafka) {
        handle->closing = true;
        rd_kafka_queue_t *queue = rd_kafka_queue_get_main(handle->rdkafka);
        rd_kafka_queue_yield(queue);
        rd_kafka_queue_destroy(queue);
        if (handle->is_served)
            pthread_join(handle->server, NULL);
        rd_kafka_destroy_flags(handle->rdkafka, RD_KAFKA_DESTROY_F_NO_CONSUMER_CLOSE);
    }
    broker_status_free(handle->status);
    shared_release(handle->connection);
    shared_release(handle->meter);
    log_free(handle->log);
    free(handle);
    handle_count--;
}

static void *free_on_thread(void *argument)
{
    struct kafka_handle *handle = argument;
    if (handle->before_free)
        handle->before_free(handle->context);
    handle_free(handle);
    trim_heap();
    return NULL;
}

void handle_free_later(struct kafka_handle *handle, void (*before)(void *context), void *context)
{
    struct error error;
    handle->before_free = before;
    handle->context = context;
    if (!thread_start(NULL, free_on_thread, handle, &error))
        log_add(handle->log, LEVEL_WARNING, "some connections stay open: %s", error.text);
}

struct handle_meter *handle_meter(const struct kafka_handle *handle)
{
    return handle->meter;
}

bool handle_has_answered(const struct kafka_handle *handle)
{
    return handle->has_answered;
}

rd_kafka_t *handle_rdkafka(const struct kafka_handle *handle)
{
    return handle->rdkafka;
}

struct broker_status *handle_status(const struct kafka_handle *handle)
{
    return handle->status;
}
