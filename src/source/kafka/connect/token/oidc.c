#include "source/kafka/connect/token/oidc.h"

#include "config/text_file.h"
#include "source/kafka/connect/token/http_call.h"

#include <jansson.h>

enum {
    HTTP_BAD_REQUEST = 400,
    HTTP_FORBIDDEN = 403
};

static void set_credentials(CURL *handle, const struct token_request *request)
{
    curl_easy_setopt(handle, CURLOPT_USERNAME, request->user);
    curl_easy_setopt(handle, CURLOPT_PASSWORD, request->password);
    curl_setup_pem(handle, request->trusted_pem, request->certificate_pem, request->key_pem);
    if (request->trusts_any_name)
        curl_easy_setopt(handle, CURLOPT_SSL_VERIFYHOST, 0L);
}

/* The file is read each time, since Kubernetes replaces the tokens that it mounts. */
static bool add_file_field(char **form, const struct token_request *request, struct error *error)
{
    char *text = text_file_read(request->file, error);
    if (!text)
        return false;
    token_form_add(form, request->file_field, text_trim(text));
    free(text);
    return true;
}

static bool refuse(const struct http_call *call, struct error *error)
{
    json_t *object = json_loads(buffer_text(&call->reply), 0, NULL);
    const char *code = json_string_value(json_object_get(object, "error"));
    bool is_ours = call->status >= HTTP_BAD_REQUEST && call->status <= HTTP_FORBIDDEN;
    error_set(error, "the endpoint answers HTTP %ld%s%.80s: check %s", call->status, code ? ", " : "",
              code ? code : "", is_ours ? "the client's id, secret and scope" : "the URL");
    json_decref(object);
    return false;
}

bool oidc_request(const struct token_source *source, int64_t timeout_ms, struct buffer *reply,
                  struct error *error)
{
    const struct token_request *request = &source->request;
    struct http_call call = {.handle = curl_setup_handle(source->location, timeout_ms, NULL)};
    set_credentials(call.handle, request);
    char *form = mem_strdup(request->form);
    bool ok = (!request->file || add_file_field(&form, request, error)) &&
              http_call_add_header(&call, "Accept", "application/json", error) &&
              http_call_perform(&call, form, error) && (http_call_succeeded(&call) || refuse(&call, error));
    if (call.result == CURLE_PEER_FAILED_VERIFICATION)
        error_set(error, "%s: set https.ca.location to the endpoint's CA", error->text);
    buffer_puts(reply, buffer_text(&call.reply));
    http_call_free(&call);
    free(form);
    return ok;
}
