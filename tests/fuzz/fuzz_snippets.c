/* The parsers of short texts, which are too small for a target each. The first byte, a digit in the seeds,
 * chooses one. */
#include "fuzz.h"

#include "base/regex.h"
#include "base/shared.h"
#include "base/text.h"
#include "config/command_line.h"
#include "config/connection/key_store.h"
#include "config/expand.h"
#include "config/unmatched.h"
#include "serve/notify/email.h"
#include "serve/notify/notify_config.h"
#include "serve/notify/server_reply.h"
#include "serve/routes.h"
#include "source/kafka/connect/broker_status.h"
#include "source/kafka/connect/token/aws_sts.h"
#include "source/kafka/connect/token/token.h"

#define NOW_MS INT64_C(1700000000000)

/* A word on each line. Values are not applied, since they can name files and commands. */
static void command_line(const char *text, struct error *error)
{
    struct options options = {0};
    char *copy = mem_strdup(text);
    strings_add(&options.arguments, "lagtop");
    for (char *rest = copy; rest;)
        strings_add(&options.arguments, strsep(&rest, "\n"));
    struct settings flags = {0};
    require(command_line_read(&options, &flags, error) || error->text[0]);
    settings_free(&flags);
    options_free(&options);
    free(copy);
}

static void addresses(const char *text, struct error *error)
{
    struct addresses list = {0};
    if (address_parse_list(text, &list, error))
        vec_each(address, &list)
            require(address->port > 0 && address_check_list(address_show(address).text, error));
    vec_free(&list);
    address_check_route(text, error);
    struct address listen;
    require(!listen_address_parse(&listen, text, error) || (listen.host[0] && listen.port >= 0));
}

static void references(const char *text, struct error *error)
{
    if (!strcasestr(text, "file:"))
        free(expand_text(text, NULL, error));
}

static void pem(const char *text, struct error *error)
{
    struct buffer bytes = {0};
    buffer_printf(&bytes, "-----BEGIN%s", text);
    struct key_store store = {0};
    require(key_store_parse(&store, &bytes, &(struct store_access){0}, error) || error->text[0]);
    key_store_free(&store);
    buffer_free(&bytes);
}

static void token_reply(const char *text, struct error *error)
{
    struct token token = {0};
    require(!token_parse(text, NOW_MS, &token, error) || (token.text[0] && token.expires_ms >= NOW_MS));
    free(token.text);
}

static void librdkafka_failure(const char *text, struct error *error)
{
    struct connection *connection = connection_new();
    properties_default(&connection->properties, "bootstrap.servers", "kafka-1:9092");
    require(connection_resolve(connection, error));
    struct broker_status *status = broker_status_new(connection);
    broker_status_note_certificate(status, text, PROBLEM_EXPIRED, text);
    broker_status_note_failure(status, text);
    struct problem problem;
    struct buffer line = {0};
    if (broker_status_problem(status, UNKNOWN, &problem))
        problem_explain(&problem, connection, &line);
    buffer_free(&line);
    broker_status_free(status);
    shared_release(connection);
}

/* The text is the path and each header at once. */
static void http_request(const char *text, struct error *error)
{
    const struct http_config *config =
        http_config_new(&(struct options){.serve = {.listen = "0", .token = "t"}}, error);
    struct serve_health health = {0};
    struct routes *routes = routes_new(config, &health, NULL);
    struct http_request request = {text, "Bearer t", .reads = true, .accepts_gzip = http_accepts_gzip(text)};
    struct http_reply reply = routes_answer(routes, &request);
    require(reply.body->length > 0 && (!http_config_authorizes(config, text) || text_ends_with(text, " t")));
    shared_release(reply.body);
    routes_free(routes);
    shared_release(config);
}

/* Nothing is sent. Files and regular expressions are kept out. */
static void notifier_settings(const char *text, struct error *error)
{
    if (strstr(text, "template=") || strstr(text, "groups="))
        return;
    struct strings list = {(char *[]){(char *)text}, 1, 1};
    const struct serve_options ways[] = {
        {.webhooks = list},
        {.webhooks = {(char *[]){"http://127.0.0.1"}, 1, 1}, .webhook_headers = list},
        {.email_to = list, .email_from = "a@example.com", .smtp_url = "smtp://127.0.0.1"},
    };
    for (size_t i = 0; i < COUNT_OF(ways); i++)
        shared_release(notify_config_new(&ways[i], ALERT_ON_GROUPS, error));
}

/* The text is the template, and also the name of the cluster that it tells of. */
static void notification(const char *text, struct error *error)
{
    struct alert_batch batch = {0};
    vec_push(&batch, alert_example(ALERT_CLOSE, ALERT_ON_INCIDENTS, text, NOW_MS));
    struct body_template *body_template = template_parse(text, "template", error);
    require(body_template || error->text[0]);
    struct buffer body = {0}, mail = {0};
    webhook_body(&body, body_template, &batch);
    email_compose(&mail, "a@example.com", &(struct strings){0}, &batch);
    for (const char *at = mail.data; *at; at++)
        require((*at >= ' ' && *at <= '~') || (*at == '\r' && *++at == '\n'));
    buffer_free(&mail);
    buffer_free(&body);
    template_free(body_template);
    alert_batch_free(&batch);
}

/* The text is the pattern, and the name. */
static void pattern(const char *text, struct error *error)
{
    struct regex *regex = regex_new(text, false, error);
    require(regex || error->text[0]);
    bool is_plain = !text[strspn(text, "abcdefghijklmnopqrstuvwxyz-_0123456789 #,]}")];
    require(!regex || regex_matches(regex, text) || !is_plain);
    regex_free(regex);
}

static void aws_reply(const char *text, struct error *error)
{
    struct aws_credentials credentials = {0};
    require(!aws_sts_parse(&credentials, text, error) || (credentials.key_id && credentials.secret));
    require(!aws_credentials_parse(&credentials, text, error) || (credentials.key_id && credentials.secret));
    aws_credentials_free(&credentials);
}

static void server_reply(const char *text, struct error *error)
{
    (void)error;
    struct buffer line = {0};
    server_reply_put(&line, text, "s3cret");
    require(!strpbrk(buffer_text(&line), "\r\n\033") && !text_starts_with(buffer_text(&line), "s3cret "));
    buffer_free(&line);
}

/* The text is a filter, a section's name and a webhook. */
static void unmatched_setting(const char *text, struct error *error)
{
    (void)error;
    struct strings list = {(char *[]){(char *)text}, 1, 1};
    struct cluster_options settings = {.rules.excluded_groups = list,
                                       .groups = {&(struct group_options){.pattern = (char *)text}, 1, 1}};
    struct name_survey survey = {&settings, .is_known = true};
    strings_add(&survey.groups, "billing");
    unmatched_find(&(struct serve_options){.notify_groups = list, .webhooks = list}, &survey, 1);
    require(survey.warnings.count || text_equal(text, "billing"));
    name_survey_free(&survey);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static void (*const parsers[])(const char *text, struct error *error) = {
        command_line,       addresses,    references,        pem,          token_reply,
        librdkafka_failure, http_request, notifier_settings, notification, pattern,
        aws_reply,          server_reply, unmatched_setting};
    if (size == 0)
        return 0;
    char *text = mem_strndup((const char *)data + 1, size - 1);
    parsers[(uint8_t)(data[0] - '0') % COUNT_OF(parsers)](text, &(struct error){""});
    free(text);
    return 0;
}
