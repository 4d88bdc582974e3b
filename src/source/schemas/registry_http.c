#include "source/schemas/registry_http.h"

#include "base/text.h"
#include "base/units.h"
#include "config/curl_setup.h"

#include <string.h>

enum {
    HTTP_OK = 200,
    HTTP_UNAUTHORIZED = 401,
    HTTP_FORBIDDEN = 403,
    HTTP_NOT_FOUND = 404,
};

struct registry_session registry_begin(const struct registry_login *login)
{
    struct registry_session session = {login, .clock = clock_start()};
    session.deadline_ms = clock_now_ms(&session.clock) + REGISTRY_TIMEOUT_MS;
    return session;
}

const char *registry_url(const struct registry_session *session)
{
    return session->login->urls.items[session->url];
}

void registry_put_segment(struct buffer *path, const char *text)
{
    /* libcurl would take "." and ".." for steps in the path. */
    buffer_puts(path, text[strspn(text, ".")] ? "/" : "/%20");
    text_put_url_part(path, text);
}

static size_t keep_body(const char *bytes, size_t size, size_t count, void *context)
{
    struct buffer *body = context;
    if (body->length + size * count > REGISTRY_MOST_BYTES)
        return 0;
    buffer_append(body, bytes, size * count);
    return size * count;
}

static void set_login(CURL *curl, const struct registry_login *login)
{
    if (login->token) {
        curl_easy_setopt(curl, CURLOPT_HTTPAUTH, (long)CURLAUTH_BEARER);
        curl_easy_setopt(curl, CURLOPT_XOAUTH2_BEARER, login->token);
    } else {
        curl_easy_setopt(curl, CURLOPT_USERPWD, login->user_info);
    }
    curl_setup_pem(curl, login->trusted_pem, login->certificate_pem, login->key_pem);
    if (login->trusted_folder) {
        curl_easy_setopt(curl, CURLOPT_CAINFO, NULL);
        curl_easy_setopt(curl, CURLOPT_CAPATH, login->trusted_folder);
    }
}

static void explain_transfer(struct registry_session *session, CURLcode result, const char *detail)
{
    struct error *error = &session->failure;
    const char *url = registry_url(session);
    if (result == CURLE_OPERATION_TIMEDOUT)
        error_set(error, "The schema registry at %s did not answer within %d seconds. Try again.", url,
                  (int)(REGISTRY_TIMEOUT_MS / SECOND_MS));
    else if (result == CURLE_WRITE_ERROR)
        error_set(error, "The schema registry at %s sent more than lagtop's limit of %s.", url,
                  units_bytes(REGISTRY_MOST_BYTES).text);
    else if (result == CURLE_PEER_FAILED_VERIFICATION)
        error_set(error,
                  "The certificate of the schema registry at %s is not trusted (%s). Set "
                  "schema.registry.ssl.truststore.location.",
                  url, detail);
    else
        error_set(
            error, "Cannot reach the schema registry at %s (%s). Check %s.", url, detail,
            result == CURLE_COULDNT_CONNECT || result == CURLE_COULDNT_RESOLVE_HOST || !strstr(url, "https:")
                ? "the URL, and that it runs"
                : "the URL, and schema.registry.ssl.keystore.location if it needs a client certificate");
}

/* The body of a refusal is not repeated: it may quote the login. */
static void explain_status(struct registry_session *session, long status)
{
    const struct registry_login *login = session->login;
    const char *cure = status == HTTP_FORBIDDEN      ? "This login needs permission to read schemas."
                       : status != HTTP_UNAUTHORIZED ? "Check the URL, and the registry's log."
                       : login->token                ? "Check bearer.auth.token."
                       : login->user_info            ? "Check basic.auth.user.info."
                                                     : "Set basic.auth.user.info or bearer.auth.token.";
    error_set(&session->failure, "The schema registry at %s %s (HTTP %ld). %s", registry_url(session),
              status == HTTP_UNAUTHORIZED || status == HTTP_FORBIDDEN ? "denied access" : "failed", status,
              cure);
}

/* Returns the HTTP status; 0 if there is none. */
static long request(struct registry_session *session, const char *url, int64_t timeout_ms,
                    struct buffer *body)
{
    struct curl_slist *headers = NULL;
    vec_each(header, &session->login->headers)
        headers = curl_slist_append(headers, *header);
    char detail[CURL_ERROR_SIZE] = "";
    CURL *curl = curl_setup_handle(url, max64(timeout_ms, 1), NULL);
    set_login(curl, session->login);
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers);
    curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, detail);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, keep_body);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, body);
    buffer_truncate(body, 0);
    long status = 0;
    const CURLcode result = curl_easy_perform(curl);
    if (result == CURLE_OK)
        curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status);
    else
        explain_transfer(session, result, *detail ? detail : curl_easy_strerror(result));
    curl_easy_cleanup(curl);
    curl_slist_free_all(headers);
    return status;
}

/* The URLs that are left share the time that is left. */
static long request_in_turn(struct registry_session *session, const char *api, const char *path,
                            struct buffer *body)
{
    for (;; session->url++) {
        const char *base = registry_url(session), *apis = api ? strstr(base, "/apis/") : NULL;
        char *url = mem_format("%.*s%s%s", (int)(apis ? apis - base : (ptrdiff_t)strlen(base)), base,
                               api ? api : "", path);
        const int64_t urls_left = (int64_t)(session->login->urls.count - session->url);
        const long status =
            request(session, url, (session->deadline_ms - clock_now_ms(&session->clock)) / urls_left, body);
        free(url);
        if (status || urls_left == 1)
            return status;
        *session->failure.text = '\0';
    }
}

enum registry_answer registry_get(struct registry_session *session, const char *api, const char *path,
                                  struct buffer *body)
{
    const long status = *session->failure.text ? 0 : request_in_turn(session, api, path, body);
    if (status == HTTP_OK || status == HTTP_NOT_FOUND)
        return status == HTTP_OK ? REGISTRY_HAS_IT : REGISTRY_LACKS_IT;
    if (status)
        explain_status(session, status);
    return REGISTRY_FAILED;
}
