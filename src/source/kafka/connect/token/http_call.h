/* One blocking HTTP request, for a token or for credentials. Any thread. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "config/curl_setup.h"

struct http_call {
    CURL *handle; /* from curl_setup_handle */
    struct curl_slist *headers;
    CURLcode result;
    long status;
    struct buffer reply;
};

/* A value that holds a line end is refused, since it would add a header of its own. */
bool http_call_add_header(struct http_call *call, const char *name, const char *value, struct error *error);
/* Posts `form`, or gets if that is NULL. True if the server answered, with whatever status. */
bool http_call_perform(struct http_call *call, const char *form, struct error *error);
bool http_call_succeeded(const struct http_call *call);
void http_call_free(struct http_call *call);
