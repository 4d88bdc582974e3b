/* Certificates and a private key, out of PEM, DER, PKCS12 or JKS. The content tells which it is, since a
 * file named .jks is often PKCS12. A zeroed store is empty and ready. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "base/vec.h"

#include <openssl/x509.h>

struct key_store {
    VEC(X509 *) certificates;
    EVP_PKEY *key; /* the first; or NULL */
};

/* What opens a store. The names are those of the settings, for errors. */
struct store_access {
    const char *password, *password_name; /* the password may be NULL */
    const char *key_password;             /* NULL if it is the same */
    bool wants_key;
};

/* Adds what the bytes hold. */
bool key_store_parse(struct key_store *store, const struct buffer *bytes, const struct store_access *access,
                     struct error *error);
void key_store_free(struct key_store *store);

/* These give PEM, which the caller frees. */
char *key_store_certificates(const struct key_store *store);
char *key_store_key(const struct key_store *store);
/* The key's certificate, then its issuers in order. NULL if no certificate is the key's. */
char *key_store_chain(const struct key_store *store);

/* For the readers of each format. Both return false. */
bool key_store_refuse_password(const struct store_access *access, struct error *error);
bool key_store_refuse_key_password(struct error *error);
