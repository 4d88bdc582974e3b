#include "source/kafka/connect/token/base64url.h"

#include "base/mem.h"
#include "base/units.h"

#include <openssl/evp.h>
#include <string.h>

char *base64url_encode(const char *text)
{
    char *encoded = mem_alloc(2 * strlen(text) + 4);
    EVP_EncodeBlock((unsigned char *)encoded, (const unsigned char *)text, (int)strlen(text));
    for (char *at = encoded; (at = strpbrk(at, "+/")); at++)
        *at = *at == '+' ? '-' : '_';
    encoded[strcspn(encoded, "=")] = '\0';
    return encoded;
}

char *base64url_decode(const char *text, size_t length)
{
    int padding = (int)((4 - length % 4) % 4);
    char *base64 = mem_format("%.*s%.*s", (int)length, text, padding, "===");
    for (char *at = base64; (at = strpbrk(at, "-_")); at++)
        *at = *at == '-' ? '+' : '/';
    char *decoded = mem_alloc(length + 4);
    int count = EVP_DecodeBlock((unsigned char *)decoded, (unsigned char *)base64, (int)length + padding);
    decoded[max64(count - padding, 0)] = '\0';
    free(base64);
    return decoded;
}
