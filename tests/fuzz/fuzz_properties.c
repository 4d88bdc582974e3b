#include "fuzz.h"

#include "config/connection/properties_file.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct properties properties = {0};
    struct error error = {""};
    require(properties_file_read(fuzz_file(data, size), &properties, &error) || error.text[0]);
    properties_free(&properties);
    return 0;
}
