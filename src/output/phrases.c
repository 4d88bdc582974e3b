#include "output/phrases.h"

#include <math.h>

struct label phrase_behind(double seconds, enum precision precision)
{
    if (precision == PRECISION_AT_LEAST && seconds < 1)
        return (struct label){">0s"};
    return units_label("%s%s", seconds >= 1 ? precision_mark(precision) : "", units_duration(seconds).text);
}

struct label phrase_catch_up(const struct group_view *group)
{
    if (isfinite(group->eta_seconds))
        return units_label("%s%s", group->eta_seconds >= 1 ? "~" : "",
                           units_roughly(group->eta_seconds).text);
    return group->never_catches_up ? (struct label){"never"} : (struct label){"-"};
}

const char *phrase_why(const struct group_view *group)
{
    return group->why && *group->why ? group->why : reason_phrase(group->reason);
}

void phrase_headline(struct buffer *out, const struct group_view *group)
{
    const char *why = phrase_why(group);
    buffer_printf(out, "%s %s%s%s", status_name(group->status), group->name, *why ? ": " : "", why);
}

void phrase_cluster_trouble(struct buffer *out, const struct cluster_view *cluster)
{
    buffer_printf(out, "%s %s", cluster->name,
                  cluster_is_read(cluster) ? "is partly read" : "cannot be read");
    if (cluster->error_count)
        buffer_printf(out, ": %s", cluster->errors[0]);
    else if (cluster->state == CLUSTER_CONNECTING)
        buffer_puts(out, ": no answer yet");
}
