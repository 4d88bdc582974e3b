#include "config/curl_setup.h"

#include "base/mem.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

/* Never undone: librdkafka's threads use libcurl too, and may still run at exit. */
static void initialize(void)
{
    curl_global_init(CURL_GLOBAL_DEFAULT);
}

void curl_setup_library(void)
{
    /* Before 7.84, two threads must not be in curl_global_init at once. */
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, initialize);
}

/* libcurl's default is to write the reply to standard output. */
static size_t discard(const char *bytes, size_t size, size_t count, void *context)
{
    (void)bytes, (void)context;
    return size * count;
}

CURL *curl_setup_handle(const char *url, int64_t timeout_ms, const char *ca_file)
{
    curl_setup_library();
    CURL *handle = curl_easy_init();
    if (!handle)
        mem_exhausted();
    curl_easy_setopt(handle, CURLOPT_URL, url);
    curl_easy_setopt(handle, CURLOPT_TIMEOUT_MS, (long)timeout_ms);
    curl_easy_setopt(handle, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(handle, CURLOPT_USERAGENT, "lagtop/" LAGTOP_VERSION);
    curl_easy_setopt(handle, CURLOPT_WRITEFUNCTION, discard);
    /* Unlike OpenSSL and the curl program, libcurl does not look at these variables. */
    const char *file = ca_file ? ca_file : getenv("SSL_CERT_FILE");
    if (file && *file) {
        curl_easy_setopt(handle, CURLOPT_CAINFO, file);
        /* Debian's libcurl would go on trusting the system's folder of certificates. */
        curl_easy_setopt(handle, CURLOPT_CAPATH, ca_file ? NULL : getenv("SSL_CERT_DIR"));
    }
    return handle;
}

static void set_pem(CURL *handle, CURLoption option, char *pem)
{
    if (pem)
        curl_easy_setopt(handle, option, (&(struct curl_blob){pem, strlen(pem), CURL_BLOB_COPY}));
}

void curl_setup_pem(CURL *handle, char *trusted, char *certificate, char *key)
{
    set_pem(handle, CURLOPT_SSLCERT_BLOB, certificate);
    set_pem(handle, CURLOPT_SSLKEY_BLOB, key);
    /* It overrides any file of certificates, but not a folder. */
    set_pem(handle, CURLOPT_CAINFO_BLOB, trusted);
    if (trusted)
        curl_easy_setopt(handle, CURLOPT_CAPATH, NULL);
}
