/* Whatever the bytes, what is shown holds nothing that a terminal would act on. */
#include "fuzz.h"

#include "base/mem.h"
#include "base/text.h"

#include <jansson.h>
#include <string.h>
#include <utf8proc.h>

/* Empties the buffer. */
static void require_harmless(struct buffer *shown)
{
    for (size_t at = 0; at < shown->length;) {
        int32_t code;
        utf8proc_ssize_t length = utf8proc_iterate((const uint8_t *)shown->data + at,
                                                   (utf8proc_ssize_t)(shown->length - at), &code);
        require(length > 0 && utf8proc_category(code) != UTF8PROC_CATEGORY_CC);
        require(utf8proc_category(code) != UTF8PROC_CATEGORY_CF);
        at += (size_t)length;
    }
    buffer_free(shown);
}

static void require_same_in_json(const char *text, const struct buffer *json)
{
    json_t *original = json_string(text), *decoded = json_loads(json->data, JSON_DECODE_ANY, NULL);
    require(decoded && (!original || json_equal(original, decoded)));
    json_decref(original);
    json_decref(decoded);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = mem_strndup((const char *)data, size);
    struct buffer shown = {0};
    text_put_safe(&shown, text);
    require(text_width(buffer_text(&shown)) == text_width(text));
    require_harmless(&shown);

    size_t cells = size % 40, used = text_put_fitted(&shown, text, cells, size % 2);
    require(used <= cells && text_width(buffer_text(&shown)) == used);
    require_harmless(&shown);

    text_put_shell_word(&shown, text);
    require_harmless(&shown);

    text_put_json(&shown, text);
    require_same_in_json(text, &shown);
    require_harmless(&shown);
    free(text);
    return 0;
}
