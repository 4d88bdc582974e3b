#include "source/kafka/connect/token/http_call.h"

#include "base/mem.h"
#include "config/text_file.h"

#include <stdlib.h>
#include <string.h>

static size_t collect(char *bytes, size_t size, size_t count, void *context)
{
    struct buffer *reply = context;
    buffer_append(reply, bytes, size * count);
    return reply->length <= TEXT_FILE_MAX_BYTES ? size * count : 0;
}

bool http_call_add_header(struct http_call *call, const char *name, const char *value, struct error *error)
{
    if (strpbrk(value, "\r\n"))
        return error_set(error, "the value for the %s header must be one line", name);
    char *line = mem_format("%s: %s", name, value);
    call->headers = curl_slist_append(call->headers, line);
    free(line);
    if (!call->headers)
        mem_exhausted();
    return true;
}

bool http_call_perform(struct http_call *call, const char *form, struct error *error)
{
    char reason[CURL_ERROR_SIZE] = "";
    if (form)
        curl_easy_setopt(call->handle, CURLOPT_POSTFIELDS, form);
    curl_easy_setopt(call->handle, CURLOPT_HTTPHEADER, call->headers);
    curl_easy_setopt(call->handle, CURLOPT_WRITEFUNCTION, collect);
    curl_easy_setopt(call->handle, CURLOPT_WRITEDATA, &call->reply);
    curl_easy_setopt(call->handle, CURLOPT_ERRORBUFFER, reason);
    call->result = curl_easy_perform(call->handle);
    curl_easy_setopt(call->handle, CURLOPT_ERRORBUFFER, NULL);
    curl_easy_getinfo(call->handle, CURLINFO_RESPONSE_CODE, &call->status);

    if (call->reply.length > TEXT_FILE_MAX_BYTES)
        return error_set(error, "the endpoint's answer is larger than the limit of 1 MB: check the URL");
    return call->result == CURLE_OK ||
           error_set(error, "%s", *reason ? reason : curl_easy_strerror(call->result));
}

bool http_call_succeeded(const struct http_call *call)
{
    return call->status / 100 == 2;
}

void http_call_free(struct http_call *call)
{
    curl_easy_cleanup(call->handle);
    curl_slist_free_all(call->headers);
    buffer_free(&call->reply);
}
