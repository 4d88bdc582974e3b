#include "config/connection/aws_profile.h"

#include "base/mem.h"
#include "base/text.h"
#include "config/ini_file.h"
#include "config/option_value.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

struct profile_reader {
    const char *name;
    struct aws_profile profile;
};

const char *aws_variable(const char *name)
{
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

static bool visit(void *context, const struct ini_entry *entry, struct error *error)
{
    (void)error;
    struct profile_reader *reader = context;
    struct aws_profile *profile = &reader->profile;
    const char *key = entry->key;
    const char *section =
        entry->section + (text_starts_with(entry->section, "profile ") ? strlen("profile ") : 0);
    if (!key || !*entry->value || strcmp(section, reader->name) != 0)
        return true;
    if (strcasecmp(key, "aws_access_key_id") == 0)
        mem_replace(&profile->key_id, entry->value);
    else if (strcasecmp(key, "aws_secret_access_key") == 0)
        mem_replace(&profile->secret, entry->value);
    else if (strcasecmp(key, "aws_session_token") == 0)
        mem_replace(&profile->session_token, entry->value);
    else if (strcasecmp(key, "region") == 0)
        mem_replace(&profile->region, entry->value);
    profile->has_role |= strcasecmp(key, "role_arn") == 0;
    profile->has_program |= text_starts_with(key, "sso_") || strcasecmp(key, "credential_process") == 0;
    return true;
}

/* A file that is missing or odd is left to the AWS CLI, which will say what is wrong with it. */
static void read_file(struct profile_reader *reader, const char *variable, const char *usual)
{
    char *path = option_value_path(aws_variable(variable) ? aws_variable(variable) : usual);
    ini_file_read(path, visit, reader, &(struct error){0});
    free(path);
}

struct aws_profile aws_profile_read(const char *name)
{
    struct profile_reader reader = {.name = name ? name : aws_variable("AWS_PROFILE")};
    if (!reader.name)
        reader.name = "default";
    read_file(&reader, "AWS_CONFIG_FILE", "~/.aws/config");
    read_file(&reader, "AWS_SHARED_CREDENTIALS_FILE", "~/.aws/credentials");
    return reader.profile;
}

void aws_profile_free(struct aws_profile *profile)
{
    free(profile->key_id);
    free(profile->secret);
    free(profile->session_token);
    free(profile->region);
}
