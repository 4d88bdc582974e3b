#include "fuzz.h"

#include "base/mem.h"
#include "config/connection/jaas.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = mem_strndup((const char *)data, size);
    struct jaas line = {0}, file = {0};
    struct error error;
    require(!jaas_parse(text, &line, &error) || line.module);
    require(!jaas_parse_file(text, &file, &error) || file.module);
    jaas_free(&line);
    jaas_free(&file);
    free(text);
    return 0;
}
