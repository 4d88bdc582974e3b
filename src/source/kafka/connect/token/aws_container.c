#include "source/kafka/connect/token/aws_container.h"

#include "base/mem.h"
#include "base/text.h"
#include "config/connection/aws_profile.h"
#include "config/text_file.h"
#include "source/kafka/connect/token/http_call.h"

#include <stdlib.h>
#include <string.h>

#define RELATIVE_URI "AWS_CONTAINER_CREDENTIALS_RELATIVE_URI"
#define FULL_URI "AWS_CONTAINER_CREDENTIALS_FULL_URI"
#define ECS_AGENT "169.254.170.2"

bool aws_container_is_present(void)
{
    return aws_variable(RELATIVE_URI) || aws_variable(FULL_URI);
}

static char *url_of_agent(void)
{
    const char *path = aws_variable(RELATIVE_URI), *base = aws_variable("AWS_CONTAINER_SERVICE_ENDPOINT");
    return path ? mem_format("%s%s", base ? base : "http://" ECS_AGENT, path)
                : mem_strdup(aws_variable(FULL_URI));
}

static bool is_on_this_machine(const char *host)
{
    static const char *const agents[] = {"localhost", "[::1]", ECS_AGENT, "169.254.170.23", "[fd00:ec2::23]"};
    for (size_t i = 0; i < COUNT_OF(agents); i++)
        if (text_equal(host, agents[i]))
            return true;
    return text_starts_with(host, "127.") && !host[strspn(host, "0123456789.")];
}

/* As in AWS's own libraries, the authorization token never crosses a network in plain text. */
static bool check_url(CURL *handle, const char *url, struct error *error)
{
    if (text_starts_with(url, "https://"))
        return true;
    CURLU *parts = curl_url();
    char *host = NULL;
    bool is_local = text_starts_with(url, "http://") && !curl_url_set(parts, CURLUPART_URL, url, 0) &&
                    !curl_url_get(parts, CURLUPART_HOST, &host, 0) && is_on_this_machine(host);
    curl_free(host);
    curl_url_cleanup(parts);
    curl_easy_setopt(handle, CURLOPT_NOPROXY, "*");
    return is_local ||
           error_set(error, "the URL must be https, or lead to loopback or to ECS's or EKS's agent");
}

static bool authorize(struct http_call *call, struct error *error)
{
    const char *path = aws_variable("AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE");
    char *token =
        path ? text_file_read(path, error) : mem_strdup(aws_variable("AWS_CONTAINER_AUTHORIZATION_TOKEN"));
    bool ok = token ? http_call_add_header(call, "Authorization", text_trim(token), error) : !path;
    free(token);
    return ok;
}

bool aws_container_fetch(int64_t timeout_ms, struct aws_credentials *credentials, struct error *error)
{
    char *url = url_of_agent();
    struct http_call call = {.handle = curl_setup_handle(url, timeout_ms, aws_variable("AWS_CA_BUNDLE"))};
    bool ok = check_url(call.handle, url, error) && authorize(&call, error) &&
              http_call_perform(&call, NULL, error) &&
              (http_call_succeeded(&call) ||
               error_set(error, "it answers HTTP %ld: check the task's or the pod's role", call.status)) &&
              aws_credentials_parse(credentials, buffer_text(&call.reply), error);
    http_call_free(&call);
    free(url);
    return ok ||
           error_set(error, "$%s: %s", aws_variable(RELATIVE_URI) ? RELATIVE_URI : FULL_URI, error->text);
}
