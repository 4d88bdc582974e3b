#include "config/connection/gather.h"

#include "config/connection/properties_file.h"
#include "config/text_file.h"

#include <string.h>

static void add_pairs(const struct settings *place, struct properties *out)
{
    vec_each(setting, place) {
        if (setting->row.spec->letter != 'X' || !strchr(setting->value, '='))
            continue;
        char *key = mem_strdup(setting->value), *value = strchr(key, '=');
        *value++ = '\0';
        properties_add(
            out, &(struct property){text_trim(key), value, setting->origin, .file = (char *)place->file});
        free(key);
    }
}

static bool add_file(const struct settings *place, const struct setting *setting, struct properties *out,
                     struct error *error)
{
    char *path = settings_value(place, setting, error);
    bool ok = path && (properties_file_read(path, out, error) ||
                       error_set(error, "%s: %s", setting->origin, error->text));
    free(path);
    return ok;
}

bool gather_properties(const struct settings *place, bool with_file, struct properties *out,
                       struct error *error)
{
    const struct setting *file = settings_find(place, "command-config");
    if (file && with_file && !add_file(place, file, out, error))
        return false;
    add_pairs(place, out);
    const struct setting *address = settings_find(place, "bootstrap-server");
    if (address)
        properties_add(out, &(struct property){"bootstrap.servers", address->value, address->origin,
                                               .file = (char *)place->file});
    return true;
}

bool gather_may_have_address(const struct settings *place)
{
    struct properties properties = {0};
    add_pairs(place, &properties);
    bool has_property = properties_find(&properties, "bootstrap.servers");
    properties_free(&properties);
    return has_property || settings_find(place, "bootstrap-server") || settings_find(place, "command-config");
}
