#include "config/connection/kerberos.h"

#include "base/text.h"
#include "base/units.h"
#include "config/expand.h"
#include "config/text_file.h"

#include <unistd.h>

#define KINIT_KEY "sasl.kerberos.kinit.cmd"
#define RELOGIN_KEY "sasl.kerberos.min.time.before.relogin"
/* librdkafka's own, but silent: what it printed would land on the dashboard. */
#define KINIT(keytab_flag) "kinit " keytab_flag "-k \"%{sasl.kerberos.principal}\" </dev/null >/dev/null 2>&1"

bool kerberos_uses_keytab(struct jaas *jaas)
{
    return jaas_is_true(jaas, "useKeyTab") || !jaas_is_true(jaas, "useTicketCache");
}

static const char *without_type(const char *cache)
{
    return cache + (text_starts_with(cache, "FILE:") ? strlen("FILE:") : 0);
}

/* The library finds the cache by a variable, which all clusters share, so one cluster cannot choose it. */
static bool check_ticket_cache(struct jaas *jaas, struct error *error)
{
    struct label usual = units_label("/tmp/krb5cc_%u", (unsigned)getuid());
    const char *wanted = jaas_option(jaas, "ticketCache"), *in_use = getenv("KRB5CCNAME");
    return !wanted || text_equal(without_type(wanted), in_use ? without_type(in_use) : usual.text) ||
           error_set(error, "lagtop cannot choose a ticketCache itself: set KRB5CCNAME=%s", wanted);
}

static bool resolve_keytab(struct properties *properties, struct property *keytab, struct error *error)
{
    properties_default(properties, KINIT_KEY, KINIT("-t \"%{sasl.kerberos.keytab}\" "));
    char *path = expand_path(keytab->value, keytab->file);
    free(keytab->value);
    keytab->value = path;
    struct buffer bytes = {0};
    bool readable = text_file_read_bytes(path, &bytes, error);
    buffer_free(&bytes);
    return readable || property_blame(keytab, error);
}

bool kerberos_resolve(struct properties *properties, struct jaas *jaas, struct error *error)
{
    const char *command = properties_value(properties, KINIT_KEY);
    if (command && !strchr(command, ' ')) /* Java's is only the path of kinit */
        properties_remove(properties, KINIT_KEY);
    struct property *keytab = properties_find(properties, "sasl.kerberos.keytab");
    if (keytab)
        return resolve_keytab(properties, keytab, error);

    bool uses_default_keytab = jaas_is_true(jaas, "useKeyTab") && !jaas_is_true(jaas, "useTicketCache");
    if (uses_default_keytab)
        properties_default(properties, KINIT_KEY, KINIT(""));
    if (properties_find(properties, KINIT_KEY)) {
        properties_default(properties, RELOGIN_KEY, "60000");
        return true;
    }
    /* Use the ticket that the user has, and run no kinit. */
    properties_remove(properties, RELOGIN_KEY);
    properties_default(properties, RELOGIN_KEY, "0");
    return check_ticket_cache(jaas, error);
}
