/* The settings that every libcurl handle of lagtop's starts with. Any thread. */
#pragma once

#include <curl/curl.h>
#include <stdint.h>

/* A handle for one URL, which uses no signals and discards the reply. It trusts `ca_file` alone; if that is
 * NULL, $SSL_CERT_FILE; if that is not set, the system's certificates. The caller calls curl_easy_cleanup. */
CURL *curl_setup_handle(const char *url, int64_t timeout_ms, const char *ca_file);
/* The only CAs to trust, and a client's certificate with its key. Each may be NULL. */
void curl_setup_pem(CURL *handle, char *trusted, char *certificate, char *key);
/* Initializes libcurl, once. Only needed before a call that makes no use of such a handle. */
void curl_setup_library(void);
