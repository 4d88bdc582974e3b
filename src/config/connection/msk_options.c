#include "config/connection/msk_options.h"

#include "base/text.h"
#include "config/connection/aws_profile.h"
#include "config/connection/java_classes.h"
#include "config/connection/kafka_opts.h"

#include <stdio.h>

/* What Java calls its session. It is part of the principal, and a role's policy may ask for it. */
#define USUAL_SESSION_NAME "aws-msk-iam-auth"

/* They set retries and logging, or whether Java tries another identity when the given one fails. */
static const char *const idle_options[] = {"awsDebugCreds", "awsMaxRetries", "awsMaxBackOffTimeMs",
                                           "awsAddDefaultProviders"};

bool msk_options_are_used(const struct connection *connection, const struct jaas *jaas)
{
    const char *handler = properties_value(&connection->properties, LOGIN_HANDLER_KEY);
    return properties_is(&connection->properties, "sasl.mechanism", "AWS_MSK_IAM") ||
           java_class_is(handler, "IAMOAuthBearerLoginCallbackHandler") ||
           java_class_is(jaas->module, "IAMLoginModule");
}

static void fill(char **slot, const char *value)
{
    if (!*slot && value && *value)
        *slot = mem_strdup(value);
}

/* As eu-west-1, ap-southeast-2 and us-gov-east-1. */
static bool is_region(const char *label)
{
    static const char *const directions[] = {"north-", "south-", "east-", "west-", "central-"};
    int length = 0;
    char words[64];
    if (sscanf(label, "%*4[a-z]-%63[a-z-]%*1[0-9]%n", words, &length) != 1 || !length || label[length])
        return false;
    for (size_t i = 0; i < COUNT_OF(directions); i++)
        if (text_ends_with(words, directions[i]))
            return true;
    return false;
}

/* b-1.demo.abc123.c2.kafka.eu-west-1.amazonaws.com is in eu-west-1. */
static void find_region_in_hosts(struct connection *connection, const char *domain)
{
    vec_each(seed, &connection->seeds) {
        char *host = mem_strdup(seed->host), *rest = host;
        const char *region = NULL;
        for (const char *label; (label = strsep(&rest, "."));)
            region = is_region(label) ? label : region;
        if (strstr(seed->host, domain))
            fill(&connection->aws_region, region);
        free(host);
    }
}

static bool find_region(struct connection *connection, struct error *error)
{
    char *system_property = kafka_opts_value("aws.region");
    struct aws_profile profile = aws_profile_read(connection->aws_profile);
    find_region_in_hosts(connection, ".amazonaws.com");
    fill(&connection->aws_region, system_property);
    fill(&connection->aws_region, getenv("AWS_REGION"));
    fill(&connection->aws_region, getenv("AWS_DEFAULT_REGION"));
    find_region_in_hosts(connection, "");
    fill(&connection->aws_region, profile.region);
    aws_profile_free(&profile);
    free(system_property);
    return connection->aws_region ||
           error_set(error, "MSK IAM needs the cluster's region, and the address does not show it: give "
                            "--aws-region");
}

static bool read_role(struct connection *connection, struct jaas *jaas, struct error *error)
{
    struct aws_role *role = &connection->token.role;
    fill(&role->arn, jaas_option(jaas, "awsRoleArn"));
    fill(&role->session_name, jaas_option(jaas, "awsRoleSessionName"));
    fill(&role->session_name, USUAL_SESSION_NAME);
    fill(&role->external_id, jaas_option(jaas, "awsRoleExternalId"));
    fill(&role->key_id, jaas_option(jaas, "awsRoleAccessKeyId"));
    fill(&role->secret, jaas_option(jaas, "awsRoleSecretAccessKey"));
    fill(&role->session_token, jaas_option(jaas, "awsRoleSessionToken"));
    fill(&role->sts_region, jaas_option(jaas, "awsStsRegion"));
    role->uses_fips = jaas_is_true(jaas, "awsShouldUseFips");
    connection_add_secret(connection, role->secret);
    connection_add_secret(connection, role->session_token);
    return !role->key_id == !role->secret ||
           error_set(error, "awsRoleAccessKeyId and awsRoleSecretAccessKey go together");
}

/* A later release of the module may have more ways to choose an identity. */
static bool check_options(struct jaas *jaas, struct error *error)
{
    map_each(walk, &jaas->options) {
        bool is_known = !text_starts_with(walk.key, "aws") || map_get(&jaas->used, walk.key);
        for (size_t i = 0; i < COUNT_OF(idle_options); i++)
            is_known |= text_equal(walk.key, idle_options[i]);
        if (!is_known)
            return error_set(error,
                             "lagtop does not support the JAAS option %.60s: remove it, and give "
                             "--aws-profile or --aws-region if they are needed",
                             walk.key);
    }
    return true;
}

static bool check_system_properties(struct error *error)
{
    static const char *const names[] = {"aws.accessKeyId", "aws.profile", "aws.roleArn"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        char *value = kafka_opts_value(names[i]);
        bool is_set = value != NULL;
        free(value);
        if (is_set)
            return error_set(error,
                             "lagtop does not support -D%s in $KAFKA_OPTS: give --aws-profile, or set "
                             "AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY",
                             names[i]);
    }
    return true;
}

bool msk_options_resolve(struct connection *connection, struct jaas *jaas, struct error *error)
{
    struct token_source *token = &connection->token;
    token->kind = TOKEN_MSK;
    token->setting = "MSK IAM";
    mem_replace(&properties_find(&connection->properties, "sasl.mechanism")->value, "OAUTHBEARER");
    if (!read_role(connection, jaas, error))
        return false;
    /* Given both options, Java logs in as the profile and assumes no role. */
    const char *profile = jaas_option(jaas, "awsProfileName");
    if (profile && *profile && token->role.arn) {
        mem_replace(&token->role.arn, NULL);
        strings_add(&connection->ignored_keys, "awsRoleArn");
    }
    fill(&connection->aws_profile, profile);
    bool has_identity = connection->aws_profile || token->role.key_id || aws_variable("AWS_ACCESS_KEY_ID");
    return check_options(jaas, error) && (has_identity || check_system_properties(error)) &&
           find_region(connection, error);
}
