#include "fuzz.h"

#include "base/mem.h"
#include "base/units.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = mem_strndup((const char *)data, size);
    struct error error;
    int64_t value;
    if (units_parse_duration(text, &value, &error))
        require(value >= 0 && value <= 3650 * DAY_MS && units_duration(units_seconds(value)).text[0] != '-');
    if (units_parse_bytes(text, &value, &error))
        require(value >= 0 && units_bytes(value).text[0] != '-');
    free(text);
    return 0;
}
