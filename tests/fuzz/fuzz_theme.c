#include "fuzz.h"

#include "ui/theme.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct theme theme;
    struct error error = {""};
    require(theme_load(&theme, fuzz_file(data, size), &error) || error.text[0]);
    return 0;
}
