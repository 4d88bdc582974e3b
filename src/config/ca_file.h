/* Whom libcurl is to trust. Unlike OpenSSL and the curl program, it does not look at $SSL_CERT_FILE. */
#pragma once

#include <stdlib.h>

/* `named` unless that is NULL, else $SSL_CERT_FILE, else NULL: leave libcurl's own choice alone. */
static inline const char *ca_file_choose(const char *named)
{
    const char *usual = getenv("SSL_CERT_FILE");
    return named ? named : usual && *usual ? usual : NULL;
}
