#include "config/connection/token_source.h"

#include "base/text.h"

#define AT(member) offsetof(struct token_source, member)

static const size_t text_offsets[] = {
    AT(location),           AT(request.user), AT(request.password),    AT(request.form),
    AT(request.file_field), AT(request.file), AT(request.trusted_pem), AT(request.certificate_pem),
    AT(request.key_pem),    AT(role.arn),     AT(role.session_name),   AT(role.external_id),
    AT(role.key_id),        AT(role.secret),  AT(role.session_token),  AT(role.sts_region),
};

static char *text_at(const struct token_source *source, size_t index)
{
    return *(char *const *)((const char *)source + text_offsets[index]);
}

void token_form_add(char **form, const char *name, const char *value)
{
    if (!value)
        return;
    struct buffer longer = {0};
    buffer_printf(&longer, "%s%s%s=", *form ? *form : "", *form ? "&" : "", name);
    text_put_url_part(&longer, value);
    free(*form);
    *form = buffer_take(&longer);
}

void token_source_free(struct token_source *source)
{
    for (size_t i = 0; i < COUNT_OF(text_offsets); i++)
        free(text_at(source, i));
    strings_free(&source->extensions);
}

bool token_source_equal(const struct token_source *a, const struct token_source *b)
{
    for (size_t i = 0; i < COUNT_OF(text_offsets); i++)
        if (!text_equal(text_at(a, i), text_at(b, i)))
            return false;
    return a->kind == b->kind && a->longest_life_ms == b->longest_life_ms &&
           a->request.trusts_any_name == b->request.trusts_any_name &&
           a->role.uses_fips == b->role.uses_fips && strings_equal(&a->extensions, &b->extensions);
}
