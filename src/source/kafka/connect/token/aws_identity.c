#include "source/kafka/connect/token/aws_identity.h"

#include "base/text.h"
#include "config/connection/aws_profile.h"
#include "source/kafka/connect/token/aws_container.h"
#include "source/kafka/connect/token/aws_sts.h"
#include "source/kafka/connect/token/subprocess.h"

enum aws_lookup {
    LOOKUP_FOUND,
    LOOKUP_FAILED,
    LOOKUP_NEEDS_CLI, /* which knows single sign-on, a profile's role and instance profiles */
};

static void add_flag(struct strings *words, const char *flag, const char *value)
{
    if (!value)
        return;
    strings_add(words, flag);
    strings_add(words, value);
}

static struct strings cli_command(const struct connection *connection)
{
    const struct aws_role *role = &connection->token.role;
    struct strings words = {0};
    strings_add(&words, "aws");
    if (role->arn) {
        add_flag(&words, "sts", "assume-role");
        add_flag(&words, "--role-arn", role->arn);
        add_flag(&words, "--role-session-name", role->session_name);
        add_flag(&words, "--external-id", role->external_id);
        add_flag(&words, "--region", role->sts_region);
        add_flag(&words, "--query", "Credentials");
        add_flag(&words, "--output", "json");
    } else {
        add_flag(&words, "configure", "export-credentials");
        add_flag(&words, "--format", "process");
    }
    add_flag(&words, "--profile", connection->aws_profile);
    strings_add(&words, NULL);
    return words;
}

static bool from_cli(const struct connection *connection, int64_t timeout_ms,
                     struct aws_credentials *credentials, struct error *error)
{
    const struct aws_role *role = &connection->token.role;
    if (role->arn && role->uses_fips && !text_equal(getenv("AWS_USE_FIPS_ENDPOINT"), "true"))
        return error_set(error,
                         "the AWS CLI has no flag for awsShouldUseFips: set AWS_USE_FIPS_ENDPOINT=true");
    struct strings words = cli_command(connection);
    struct buffer output = {0};
    bool ok = subprocess_run((const char *const *)words.items, timeout_ms, &output, error) &&
              aws_credentials_parse(credentials, buffer_text(&output), error);
    buffer_free(&output);
    strings_free(&words);
    if (ok)
        return true;
    if (role->arn)
        return error_set(error, "`aws sts assume-role` failed: %s", error->text);
    return error_set(error,
                     "no AWS credentials: set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or --aws-profile "
                     "(`aws configure export-credentials` failed: %s)",
                     error->text);
}

static enum aws_lookup from_profile_or_container(const char *name, int64_t timeout_ms,
                                                 struct aws_credentials *credentials, struct error *error)
{
    struct aws_profile profile = aws_profile_read(name);
    bool has_keys = !profile.has_role && aws_credentials_set(credentials, profile.key_id, profile.secret,
                                                             profile.session_token, NULL);
    bool needs_cli = name || profile.has_role || profile.has_program || !aws_container_is_present();
    aws_profile_free(&profile);
    if (has_keys)
        return LOOKUP_FOUND;
    if (needs_cli)
        return LOOKUP_NEEDS_CLI;
    return aws_container_fetch(timeout_ms, credentials, error) ? LOOKUP_FOUND : LOOKUP_FAILED;
}

/* Those that sign the token, or that assume the role if there is one. */
static enum aws_lookup find_own(const struct connection *connection, int64_t timeout_ms,
                                struct aws_credentials *credentials, struct error *error)
{
    const struct aws_role *role = &connection->token.role;
    if (role->arn && aws_credentials_set(credentials, role->key_id, role->secret, role->session_token, NULL))
        return LOOKUP_FOUND;
    if (connection->aws_profile)
        return from_profile_or_container(connection->aws_profile, timeout_ms, credentials, error);
    if (aws_credentials_set(credentials, aws_variable("AWS_ACCESS_KEY_ID"),
                            aws_variable("AWS_SECRET_ACCESS_KEY"), aws_variable("AWS_SESSION_TOKEN"),
                            aws_variable("AWS_CREDENTIAL_EXPIRATION")))
        return LOOKUP_FOUND;
    if (aws_sts_has_web_identity())
        return aws_sts_use_web_identity(connection, timeout_ms, credentials, error) ? LOOKUP_FOUND
                                                                                    : LOOKUP_FAILED;
    return from_profile_or_container(NULL, timeout_ms, credentials, error);
}

bool aws_identity_find(const struct connection *connection, int64_t timeout_ms,
                       struct aws_credentials *credentials, struct error *error)
{
    enum aws_lookup lookup = find_own(connection, timeout_ms, credentials, error);
    if (lookup == LOOKUP_NEEDS_CLI)
        return from_cli(connection, timeout_ms, credentials, error);
    return lookup == LOOKUP_FOUND &&
           (!connection->token.role.arn || aws_sts_assume_role(connection, timeout_ms, credentials, error));
}
