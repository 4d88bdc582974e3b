#include "fuzz.h"

#include "config/connection/jks.h"

#include <openssl/err.h>

/* With a password the digest is checked, which few inputs pass; without one, any store is read. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const struct store_access ways[] = {
        {.password_name = "password"},
        {.password_name = "password", .key_password = "changeit", .wants_key = true},
        {.password = "changeit", .password_name = "password", .wants_key = true},
    };
    struct buffer bytes = {0};
    buffer_append(&bytes, data, size);
    for (size_t i = 0; i < COUNT_OF(ways) && jks_is_one(&bytes); i++) {
        struct key_store store = {0};
        struct error error = {""};
        require(jks_parse(&store, &bytes, &ways[i], &error) || error.text[0]);
        key_store_free(&store);
        ERR_clear_error();
    }
    buffer_free(&bytes);
    return 0;
}
