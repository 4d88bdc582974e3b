#include "config/loading.h"

#include "config/connection/connection.h"

#include <glob.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static struct options loaded;

int loading_enter(void **state)
{
    char *home = mkdtemp(mem_strdup("/tmp/lagtop-config-XXXXXX"));
    *state = home;
    clearenv();
    setenv("HOME", home, true);
    assert_non_null(freopen("/dev/null", "r", stdin)); /* so that nothing prompts */
    return chdir(home);
}

int loading_leave(void **state)
{
    options_free(&loaded);
    glob_t files;
    glob("*", 0, NULL, &files);
    for (size_t i = 0; i < files.gl_pathc; i++)
        unlink(files.gl_pathv[i]);
    globfree(&files);
    int result = rmdir(*state);
    free(*state);
    return result;
}

void write_file(const char *name, const char *text)
{
    FILE *file = fopen(name, "w");
    assert_non_null(file);
    fputs(text, file);
    fclose(file);
    if (strcmp(name, "config.ini") == 0)
        setenv("LAGTOP_CONFIG", name, true);
}

static bool try_load(const char *words, struct error *error)
{
    char *line = mem_format("lagtop %s", words), *rest = line;
    VEC(char *) arguments = {0};
    for (char *word; (word = strtok_r(rest, " ", &rest));)
        vec_push(&arguments, word);
    options_free(&loaded);
    bool ok = options_load(&loaded, arguments.count, arguments.items, error);
    vec_free(&arguments);
    free(line);
    return ok;
}

const struct options *load(const char *words)
{
    struct error error;
    if (!try_load(words, &error))
        fail_msg("lagtop %s: %s", words, error.text);
    return &loaded;
}

const char *property(const struct options *options, const char *key)
{
    const char *value = properties_value(&options->clusters.items[0].connection->properties, key);
    return value ? value : "(unset)";
}

void assert_refused(const char *words, const char *expected)
{
    struct error error = {"it was accepted"};
    if (try_load(words, &error) || !strstr(error.text, expected))
        fail_msg("lagtop %s: expected \"%s\", but %s", words, expected, error.text);
}
