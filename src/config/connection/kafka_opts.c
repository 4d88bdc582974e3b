#include "config/connection/kafka_opts.h"

#include "base/mem.h"
#include "base/text.h"

#include <stdlib.h>
#include <string.h>

char *kafka_opts_value(const char *name)
{
    char *words = mem_strdup(getenv("KAFKA_OPTS")), *rest = words;
    char *prefix = mem_format("-D%s=", name), *value = NULL;
    for (const char *word; (word = strsep(&rest, " \t\n"));)
        if (text_starts_with(word, prefix))
            mem_replace(&value, word + strlen(prefix));
    free(prefix);
    free(words);
    return value;
}
