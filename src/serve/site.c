#include "serve/site.h"

#include "base/shared.h"
#include "config/text_file.h"

#include <openssl/crypto.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

static void finish_site(void *block)
{
    struct site *site = block;
    free(site->cert);
    free(site->key);
    free(site->token);
    vec_each(cluster, &site->clusters) {
        free(cluster->name);
        free(cluster->bootstrap);
    }
    vec_free(&site->clusters);
}

static bool choose_set(struct metric_choice *choice, const char *name, struct error *error)
{
    for (enum metric_set set = 0; set < METRIC_SET_COUNT; set++) {
        if (strcasecmp(name, metric_set_name(set)) == 0) {
            choice->sets[set] = true;
            return true;
        }
    }
    return error_set(
        error, "--metrics: '%.80s' is not one of kafka-lag-exporter, burrow, kafka-exporter, lagtop", name);
}

static bool choose_sets(struct metric_choice *choice, const char *list, struct error *error)
{
    char *names = mem_strdup(list), *rest = NULL;
    for (char *c = names; (c = strchr(c, '_'));)
        *c = '-'; /* kafka_exporter spells itself so */
    bool known = true;
    for (char *name = strtok_r(names, ", ", &rest); name && known; name = strtok_r(NULL, ", ", &rest))
        known = choose_set(choice, name, error);
    free(names);
    return known;
}

static bool load_metrics(struct site *site, const struct serve_options *options, struct error *error)
{
    site->metrics.per_partition = !options->no_partition_metrics;
    site->metrics.sets[METRICS_LAG_EXPORTER] = options->metrics.count == 0;
    for (size_t i = 0; i < options->metrics.count; i++)
        if (!choose_sets(&site->metrics, options->metrics.items[i], error))
            return false;
    return true;
}

static bool load_token(struct site *site, const struct serve_options *options, struct error *error)
{
    if (options->token && options->token_file)
        return error_set(error, "give --token or --token-file, not both");
    if (!options->token && !options->token_file)
        return true;
    char *text = options->token ? mem_strdup(options->token) : text_file_read(options->token_file, error);
    if (!text)
        return false;
    struct text_lines lines = {.rest = text};
    for (char *line; !site->token && (line = text_lines_next(&lines));)
        if (*(line = text_trim(line)))
            site->token = mem_strdup(line);
    free(text);
    return site->token || error_set(error, "the token in %s is empty, and would protect nothing",
                                    options->token ? "--token" : options->token_file);
}

static bool load_tls(struct site *site, const struct serve_options *options, struct error *error)
{
    if (!options->listen_cert)
        return !options->listen_key || error_set(error, "--listen-key needs --listen-cert");
    site->cert = text_file_read(options->listen_cert, error);
    if (site->cert)
        site->key = text_file_read(options->listen_key ? options->listen_key : options->listen_cert, error);
    return site->key;
}

const struct site *site_new(const struct options *options, struct error *error)
{
    struct site *site = shared_new(sizeof *site, finish_site);
    (void)gethostname(site->hostname, sizeof site->hostname - 1);
    for (size_t i = 0; i < options->clusters.count; i++) {
        const struct cluster_options *cluster = &options->clusters.items[i];
        vec_push(&site->clusters,
                 (struct site_cluster){mem_strdup(cluster->name), mem_strdup(cluster->bootstrap),
                                       cluster->interval_ms});
    }
    const struct serve_options *serve = &options->serve;
    if (listen_address_parse(&site->address, serve->listen, error) && load_metrics(site, serve, error) &&
        load_token(site, serve, error) && load_tls(site, serve, error))
        return site;
    shared_release(site);
    return NULL;
}

bool site_admits(const struct site *site, const char *authorization)
{
    static const char scheme[] = "Bearer ";
    if (!site->token)
        return true;
    if (!authorization || strncasecmp(authorization, scheme, strlen(scheme)) != 0)
        return false;
    const char *given = authorization + strlen(scheme);
    given += strspn(given, " ");
    return strlen(given) == strlen(site->token) && CRYPTO_memcmp(given, site->token, strlen(given)) == 0;
}
