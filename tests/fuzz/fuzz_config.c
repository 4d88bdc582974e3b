/* The file's syntax and keys. Values are not applied, since they can name files and commands. */
#include "fuzz.h"

#include "config/config_file.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct config_file file;
    struct error error = {""};
    require(config_file_read(&file, fuzz_file(data, size), COMMAND_DASHBOARD, &error) || error.text[0]);
    config_file_free(&file);
    return 0;
}
