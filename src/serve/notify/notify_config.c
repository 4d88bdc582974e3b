#include "serve/notify/notify_config.h"

#include "base/shared.h"
#include "base/text.h"
#include "config/expand.h"
#include "config/option_value.h"
#include "config/text_file.h"
#include "serve/notify/email.h"

#include <ctype.h>
#include <curl/curl.h>
#include <stdio.h>
#include <string.h>

#define BLANKS " \t"

static void finish_config(void *block)
{
    struct notify_config *config = block;
    vec_each(target, &config->targets) {
        free(target->url);
        free(target->label);
        filter_free(target->filter.groups);
        free(target->ca_file);
        strings_free(&target->headers);
        template_free(target->body_template);
        free(target->from);
        strings_free(&target->to);
        free(target->user);
        free(target->password);
    }
    vec_free(&config->targets);
}

static struct notify_target *add_target(struct notify_config *config, const struct serve_options *options)
{
    vec_push(
        &config->targets,
        (struct notify_target){
            .filter = {.severity = options->notify_severity == NOTIFY_ERROR ? SEVERITY_ERROR : SEVERITY_WARN,
                       .repeat_ms = options->notify_repeat_ms,
                       .down_after_ms = options->notify_down_after_ms},
            .gather_ms = options->notify_gather_ms,
            .ca_file = mem_strdup(options->notify_ca),
        });
    return &config->targets.items[config->targets.count - 1];
}

/* The host of a URL whose scheme is `scheme`, with or without an s; else NULL. The caller frees it. */
static char *host_of(const char *url, const char *scheme)
{
    CURLU *parts = curl_url();
    char *given = NULL, *host = NULL, *result = NULL;
    if (!curl_url_set(parts, CURLUPART_URL, url, 0) && !curl_url_get(parts, CURLUPART_SCHEME, &given, 0) &&
        !curl_url_get(parts, CURLUPART_HOST, &host, 0) && text_starts_with(given, scheme) &&
        (!given[strlen(scheme)] || text_equal(given + strlen(scheme), "s")))
        result = mem_strdup(host);
    curl_free(given);
    curl_free(host);
    curl_url_cleanup(parts);
    return result;
}

static bool has_controls(const char *text)
{
    for (; *text; text++)
        if (iscntrl((unsigned char)*text))
            return true;
    return false;
}

/* What may follow a webhook's URL. The strings are borrowed. */
struct webhook_overrides {
    char *template_path, *severity, *digest, *paced, *groups, *excluded_groups;
};

static bool read_overrides(struct webhook_overrides *overrides, char *words, struct error *error)
{
    const struct {
        const char *prefix;
        char **value;
    } keys[] = {
        {"template=", &overrides->template_path}, {"severity=", &overrides->severity},
        {"digest=", &overrides->digest},          {"paced=", &overrides->paced},
        {"groups=", &overrides->groups},          {"exclude-groups=", &overrides->excluded_groups},
    };
    for (char *rest = NULL, *word = strtok_r(words, BLANKS, &rest); word;
         word = strtok_r(NULL, BLANKS, &rest)) {
        size_t i = 0;
        while (i < COUNT_OF(keys) && !text_starts_with(word, keys[i].prefix))
            i++;
        if (i == COUNT_OF(keys))
            return error_set(error,
                             "only template=, severity=, digest=, paced=, groups= and exclude-groups= may "
                             "follow the URL, and a space within it must be written %%20");
        *keys[i].value = word + strlen(keys[i].prefix);
    }
    return true;
}

static bool load_filter(struct notify_target *target, struct webhook_overrides overrides,
                        const struct serve_options *options, struct error *error)
{
    if (text_equal(overrides.severity, severity_name(SEVERITY_WARN)))
        target->filter.severity = SEVERITY_WARN;
    else if (text_equal(overrides.severity, severity_name(SEVERITY_ERROR)))
        target->filter.severity = SEVERITY_ERROR;
    else if (overrides.severity)
        return error_set(error, "severity=%.40s is neither warn nor error", overrides.severity);
    struct filter_rules rules = {.groups = options->notify_groups,
                                 .excluded_groups = options->notify_exclude_groups};
    if (overrides.groups)
        rules.groups = (struct strings){.items = &overrides.groups, .count = 1};
    if (overrides.excluded_groups)
        rules.excluded_groups = (struct strings){.items = &overrides.excluded_groups, .count = 1};
    target->filter.names_groups = rules.groups.count > 0;
    target->filter.groups = filter_new(&rules, error);
    return target->filter.groups;
}

static bool load_template(struct notify_target *target, const char *given_path, const char *config,
                          struct error *error)
{
    if (!given_path)
        return true;
    char *path = expand_path(given_path, config), *text = text_file_read(path, error);
    if (text)
        target->body_template = template_parse(text, path, error);
    free(text);
    free(path);
    return target->body_template;
}

static bool load_headers(struct notify_target *target, const struct strings *headers, struct error *error)
{
    for (size_t i = 0; i < headers->count; i++) {
        const char *header = headers->items[i];
        size_t name_length = strcspn(header, ": ");
        if (!name_length || header[name_length] != ':' || has_controls(header))
            return error_set(error, "--webhook-header must be one line, like 'Authorization: Bearer TOKEN'");
        strings_add(&target->headers, header);
    }
    return true;
}

static bool load_webhook(struct notify_target *target, size_t number, const struct serve_options *options,
                         struct error *error)
{
    const char *given = options->webhooks.items[number - 1];
    given += strspn(given, BLANKS);
    target->url = mem_strndup(given, strcspn(given, BLANKS));
    char *host = host_of(target->url, "http");
    if (!host)
        return error_set(error, "--webhook number %zu is not a URL that begins with http:// or https://",
                         number);
    target->label = mem_format("webhook %zu (%s)", number, host);
    free(host);

    char *words = mem_strdup(given + strlen(target->url));
    struct webhook_overrides overrides = {.template_path = options->webhook_template};
    target->is_paced = true;
    bool loaded = read_overrides(&overrides, words, error) &&
                  load_filter(target, overrides, options, error) &&
                  (!overrides.digest || option_value_parse_flag(overrides.digest, &target->digests, error)) &&
                  (!overrides.paced || option_value_parse_flag(overrides.paced, &target->is_paced, error)) &&
                  load_template(target, overrides.template_path, options->config, error) &&
                  load_headers(target, &options->webhook_headers, error);
    free(words);
    return loaded || error_set(error, "%s: %s", target->label, error->text);
}

static bool check_address(const char *flag, const char *address, struct error *error)
{
    const char *at = strchr(address, '@');
    if (at && at != address && at[1] && !strpbrk(address, " <>,;") && !has_controls(address))
        return true;
    return error_set(error, "%s: '%.200s' is not a bare address, like oncall@example.com", flag, address);
}

static bool load_recipients(struct notify_target *target, const struct strings *lists, struct error *error)
{
    for (size_t i = 0; i < lists->count; i++) {
        char *list = mem_strdup(lists->items[i]), *rest = NULL;
        for (char *next = strtok_r(list, ",;", &rest); next; next = strtok_r(NULL, ",;", &rest))
            strings_add(&target->to, text_trim(next));
        free(list);
    }
    vec_each(address, &target->to)
        if (!check_address("--email-to", *address, error))
            return false;
    return target->to.count || error_set(error, "email needs a recipient: give --email-to");
}

/* Without --smtp-plaintext, encryption is optional only for a relay on this machine that needs no login. */
static enum starttls choose_starttls(const char *host, const struct serve_options *options)
{
    bool is_local =
        text_equal(host, "localhost") || text_equal(host, "127.0.0.1") || text_equal(host, "[::1]");
    if (options->smtp_plaintext)
        return STARTTLS_NEVER;
    return is_local && !options->smtp_user && !strchr(options->smtp_url, '@') ? STARTTLS_IF_OFFERED
                                                                              : STARTTLS_REQUIRED;
}

static bool load_email(struct notify_target *target, const struct serve_options *options, struct error *error)
{
    if (!options->smtp_url || !options->email_from)
        return error_set(error, "email needs --smtp-url, --email-from and --email-to");
    if (!options->smtp_user != !options->smtp_password)
        return error_set(error, "--smtp-user and --smtp-password go together");
    char *host = host_of(options->smtp_url, "smtp");
    if (!host)
        return error_set(error, "--smtp-url should read smtp://HOST:587, or smtps://HOST:465");
    target->label = mem_format("email (%s)", host);
    target->starttls = choose_starttls(host, options);
    free(host);
    target->url = mem_strdup(options->smtp_url);
    target->from = mem_strdup(options->email_from);
    target->user = mem_strdup(options->smtp_user);
    target->password = mem_strdup(options->smtp_password);
    target->digests = true;
    return check_address("--email-from", target->from, error) &&
           load_recipients(target, &options->email_to, error) &&
           load_filter(target, (struct webhook_overrides){0}, options, error);
}

static bool check_ca(const char *path, struct error *error)
{
    struct buffer bytes = {0};
    bool readable = !path || text_file_read_bytes(path, &bytes, error);
    buffer_free(&bytes);
    return readable;
}

/* 32 bits of a hash of the URL without its login: enough to tell targets apart, and too few to find a token
 * from. Of several with one URL, each has its number among them too. */
static struct alert_id id_of_target(const struct notify_config *config, const struct notify_target *target)
{
    enum {
        HASH_DIGITS = 8
    };
    const char *host = strstr(target->url, "//");
    host = host ? host + 2 : target->url;
    const char *at = memrchr(host, '@', strcspn(host, "/?#"));
    struct alert_id hash = alert_id_of(at ? at + 1 : host, NULL, 0), id;
    unsigned short number = 1;
    for (const struct notify_target *earlier = config->targets.items; earlier < target; earlier++)
        if (strncmp(earlier->id.text, hash.text, HASH_DIGITS) == 0)
            number++;
    (void)snprintf(id.text, sizeof id.text, "%.*s-%hu", HASH_DIGITS, hash.text, number);
    return id;
}

const struct notify_config *notify_config_new(const struct serve_options *options, enum alert_on alert_on,
                                              struct error *error)
{
    struct notify_config *config = shared_new(sizeof *config, finish_config);
    bool loaded = check_ca(options->notify_ca, error);
    for (size_t number = 1; loaded && number <= options->webhooks.count; number++)
        loaded = load_webhook(add_target(config, options), number, options, error);
    if (loaded && (options->email_to.count || options->smtp_url))
        loaded = load_email(add_target(config, options), options, error);
    if (!loaded) {
        shared_release(config);
        return NULL;
    }
    vec_each(target, &config->targets) {
        target->filter.alert_on = alert_on;
        target->id = id_of_target(config, target);
    }
    return config;
}

void target_compose(struct buffer *out, const struct notify_target *target, const struct alert_batch *batch)
{
    if (target->from)
        email_compose(out, target->from, &target->to, batch);
    else
        webhook_body(out, target->body_template, batch);
}
