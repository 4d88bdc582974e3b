#include "config/expand.h"

#include "base/text.h"
#include "config/connection/java_classes.h"
#include "config/connection/properties_file.h"
#include "config/option_value.h"
#include "config/text_file.h"

#include <string.h>
#include <strings.h>
#include <unistd.h>

#define ENV_PROVIDER "EnvVarConfigProvider"
#define FILE_PROVIDER "FileConfigProvider"
#define DIRECTORY_PROVIDER "DirectoryConfigProvider"

char *expand_path(const char *path, const char *file)
{
    char *plain = option_value_path(path);
    const char *slash = file ? strrchr(file, '/') : NULL;
    if (!slash || plain[0] == '/' || access(plain, F_OK) == 0)
        return plain;
    char *beside = mem_format("%.*s/%s", (int)(slash - file), file, plain);
    bool exists = access(beside, F_OK) == 0;
    free(exists ? plain : beside);
    return exists ? beside : plain;
}

static bool put_variable(struct buffer *out, const char *name, struct error *error)
{
    const char *value = getenv(name);
    if (!value)
        return error_set(error, "the environment variable %s is not set", name);
    buffer_puts(out, value);
    return true;
}

static bool put_whole_file(struct buffer *out, const char *path, struct error *error)
{
    char *text = text_file_read(path, error);
    if (!text)
        return false;
    size_t length = strlen(text);
    while (length > 0 && strchr("\r\n", text[length - 1]))
        length--;
    buffer_append(out, text, length);
    free(text);
    return true;
}

static bool put_key_of_file(struct buffer *out, const char *path, const char *key, struct error *error)
{
    struct properties properties = {0};
    bool ok = properties_file_read(path, &properties, error);
    const char *value = properties_value(&properties, key);
    if (value)
        buffer_puts(out, value);
    else if (ok)
        ok = error_set(error, "%s has no key %s", path, key);
    properties_free(&properties);
    return ok;
}

static bool put_file(struct buffer *out, char *name, const char *file, struct error *error)
{
    char *path = expand_path(name, file), *colon = strrchr(name, ':');
    bool has_key = colon && access(path, F_OK) != 0;
    if (has_key) {
        *colon = '\0';
        free(path);
        path = expand_path(name, file);
    }
    bool ok = has_key ? put_key_of_file(out, path, colon + 1, error) : put_whole_file(out, path, error);
    free(path);
    return ok;
}

/* `name` is FOLDER:FILE. */
static bool put_file_of_folder(struct buffer *out, char *name, const char *file, struct error *error)
{
    char *colon = strrchr(name, ':');
    if (!colon)
        return error_set(error, "a directory provider's placeholder must end in :FOLDER:FILE}");
    *colon = '/';
    char *path = expand_path(name, file);
    bool ok = put_whole_file(out, path, error);
    free(path);
    return ok;
}

/* The class that `config.providers` gives an alias; or NULL. */
static const char *declared_class(const struct properties *properties, const char *alias)
{
    char *list = mem_strdup(properties_value(properties, "config.providers")), *rest = list;
    bool is_listed = false;
    while (rest)
        is_listed |= strcmp(text_trim(strsep(&rest, ",")), alias) == 0;
    char *key = mem_format("config.providers.%s.class", alias);
    const char *class_name = is_listed ? properties_value(properties, key) : NULL;
    free(key);
    free(list);
    return class_name;
}

/* The class of the provider whose placeholder `text` begins with; or NULL. */
static const char *provider_at(const struct properties *properties, const char *text)
{
    if (!text_starts_with(text, "${"))
        return NULL;
    size_t length = strcspn(text + 2, ":}$");
    char *alias = mem_strndup(text + 2, length);
    const char *class_name = declared_class(properties, alias);
    if (!class_name && strcasecmp(alias, "env") == 0)
        class_name = ENV_PROVIDER;
    if (!class_name && strcasecmp(alias, "file") == 0)
        class_name = FILE_PROVIDER;
    free(alias);
    return text[2 + length] == ':' ? class_name : NULL;
}

/* `placeholder` is what stands between the braces. */
static bool put_placeholder(struct buffer *out, const char *provider, char *placeholder, const char *file,
                            struct error *error)
{
    char *name = text_trim(strchr(placeholder, ':') + 1);
    if (java_class_is(provider, ENV_PROVIDER))
        return put_variable(out, name, error);
    if (java_class_is(provider, FILE_PROVIDER))
        return put_file(out, name, file, error);
    if (java_class_is(provider, DIRECTORY_PROVIDER))
        return put_file_of_folder(out, name, file, error);
    return error_set(error, "lagtop does not support the config provider %s: use ${env:NAME} or ${file:PATH}",
                     provider);
}

static char *expand(const struct properties *properties, const char *text, const char *file,
                    struct error *error)
{
    struct buffer out = {0};
    buffer_puts(&out, "");
    for (bool ok = true; ok;) {
        if (!*text)
            return buffer_take(&out);
        const char *provider = provider_at(properties, text);
        if (text[0] == '$' && provider_at(properties, text + 1)) {
            buffer_putc(&out, '$');
            text += 2;
        } else if (provider) {
            size_t length = strcspn(text, "}");
            char *placeholder = mem_strndup(text + 2, length - 2);
            ok = text[length] ? put_placeholder(&out, provider, placeholder, file, error)
                              : error_set(error, "a ${ is not closed with }");
            free(placeholder);
            text += length + 1;
        } else {
            buffer_putc(&out, *text++);
        }
        if (out.length > TEXT_FILE_MAX_BYTES)
            ok = error_set(error, "the value is larger than the limit of 1 MB");
    }
    buffer_free(&out);
    return NULL;
}

char *expand_text(const char *text, const char *file, struct error *error)
{
    return expand(&(struct properties){0}, text, file, error);
}

char *expand_property(const struct properties *properties, const struct property *property,
                      struct error *error)
{
    return expand(properties, property->value, property->file, error);
}
