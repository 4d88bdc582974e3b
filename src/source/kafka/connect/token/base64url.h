/* Base64 with - and _, and no padding, as in a JWT. The caller frees each result. */
#pragma once

#include <stddef.h>

char *base64url_encode(const char *text);
/* Empty if the text is not base64url. */
char *base64url_decode(const char *text, size_t length);
