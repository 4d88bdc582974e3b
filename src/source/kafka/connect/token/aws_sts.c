#include "source/kafka/connect/token/aws_sts.h"

#include "base/text.h"
#include "config/connection/aws_profile.h"
#include "config/text_file.h"
#include "source/kafka/connect/token/http_call.h"

#define API_VERSION "2011-06-15"
#define GLOBAL_REGION "aws-global"

static const char *region_of(const struct connection *connection)
{
    const char *given = connection->token.role.sts_region;
    return text_equal(given, GLOBAL_REGION) ? "us-east-1" : given ? given : connection->aws_region;
}

static char *endpoint_of(const struct connection *connection)
{
    const char *given = aws_variable("AWS_ENDPOINT_URL_STS"), *region = region_of(connection);
    if (given || aws_variable("AWS_ENDPOINT_URL"))
        return mem_strdup(given ? given : aws_variable("AWS_ENDPOINT_URL"));
    bool wants_fips = connection->token.role.uses_fips || text_equal(getenv("AWS_USE_FIPS_ENDPOINT"), "true");
    /* GovCloud's usual endpoints are its FIPS ones. */
    return mem_format("https://sts%s.%s.amazonaws.com%s/",
                      wants_fips && !text_starts_with(region, "us-gov-") ? "-fips" : "", region,
                      text_starts_with(region, "cn-") ? ".cn" : "");
}

/* The text of the first such element, or NULL. Keys and tokens hold nothing that XML escapes. */
static char *element_text(const char *xml, const char *name)
{
    char *tag = mem_format("<%s>", name);
    const char *start = strstr(xml, tag);
    char *text = NULL;
    if (start) {
        start += strlen(tag);
        start += strspn(start, " \t\r\n");
        text = mem_strndup(start, strcspn(start, "<"));
        text_trim(text);
    }
    free(tag);
    return text;
}

bool aws_sts_parse(struct aws_credentials *credentials, const char *xml, struct error *error)
{
    char *texts[] = {element_text(xml, "AccessKeyId"), element_text(xml, "SecretAccessKey"),
                     element_text(xml, "SessionToken"), element_text(xml, "Expiration")};
    bool ok = aws_credentials_set(credentials, texts[0], texts[1], texts[2], texts[3]);
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        free(texts[i]);
    return ok || error_set(error, "STS's answer holds no credentials");
}

/* The code alone: the message for a wrong signature repeats the request, with its session token. */
static bool refuse(const struct http_call *call, struct error *error)
{
    char *code = element_text(buffer_text(&call->reply), "Code");
    error_set(error, "STS answers HTTP %ld%s%.80s: check the role's ARN and whom it trusts", call->status,
              code ? ", " : "", code ? code : "");
    free(code);
    return false;
}

static bool sign(struct http_call *call, const char *region, const struct aws_credentials *signer,
                 struct error *error)
{
    char *scope = mem_format("aws:amz:%s:sts", region);
    curl_easy_setopt(call->handle, CURLOPT_AWS_SIGV4, scope);
    curl_easy_setopt(call->handle, CURLOPT_USERNAME, signer->key_id);
    curl_easy_setopt(call->handle, CURLOPT_PASSWORD, signer->secret);
    free(scope);
    return !signer->session_token ||
           http_call_add_header(call, "X-Amz-Security-Token", signer->session_token, error);
}

/* `credentials`, unless empty, sign the request. The answer replaces them. */
static bool post(const struct connection *connection, const char *form, int64_t timeout_ms,
                 struct aws_credentials *credentials, struct error *error)
{
    char *url = endpoint_of(connection);
    struct http_call call = {.handle = curl_setup_handle(url, timeout_ms, aws_variable("AWS_CA_BUNDLE"))};
    bool ok = (!credentials->key_id || sign(&call, region_of(connection), credentials, error)) &&
              http_call_perform(&call, form, error) && (http_call_succeeded(&call) || refuse(&call, error)) &&
              aws_sts_parse(credentials, buffer_text(&call.reply), error);
    http_call_free(&call);
    free(url);
    return ok;
}

static char *form_for(const char *action, const char *role_arn, const char *session_name)
{
    char *form = mem_format("Action=%s&Version=" API_VERSION, action);
    token_form_add(&form, "RoleArn", role_arn);
    token_form_add(&form, "RoleSessionName", session_name);
    return form;
}

bool aws_sts_assume_role(const struct connection *connection, int64_t timeout_ms,
                         struct aws_credentials *credentials, struct error *error)
{
    const struct aws_role *role = &connection->token.role;
    char *form = form_for("AssumeRole", role->arn, role->session_name);
    token_form_add(&form, "ExternalId", role->external_id);
    bool ok = post(connection, form, timeout_ms, credentials, error);
    free(form);
    return ok || error_set(error, "awsRoleArn %s: %s", role->arn, error->text);
}

bool aws_sts_has_web_identity(void)
{
    return aws_variable("AWS_ROLE_ARN") && aws_variable("AWS_WEB_IDENTITY_TOKEN_FILE");
}

bool aws_sts_use_web_identity(const struct connection *connection, int64_t timeout_ms,
                              struct aws_credentials *credentials, struct error *error)
{
    char *token = text_file_read(aws_variable("AWS_WEB_IDENTITY_TOKEN_FILE"), error);
    if (!token)
        return error_set(error, "$AWS_WEB_IDENTITY_TOKEN_FILE: %s", error->text);
    const char *arn = aws_variable("AWS_ROLE_ARN"), *session_name = aws_variable("AWS_ROLE_SESSION_NAME");
    char *form = form_for("AssumeRoleWithWebIdentity", arn, session_name ? session_name : "lagtop");
    token_form_add(&form, "WebIdentityToken", text_trim(token));
    aws_credentials_free(credentials);
    bool ok = post(connection, form, timeout_ms, credentials, error);
    free(form);
    free(token);
    return ok || error_set(error, "$AWS_ROLE_ARN %s: %s", arn, error->text);
}
