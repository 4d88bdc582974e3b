#include "core/phrase.h"

#include <math.h>

void phrase_partitions(struct buffer *out, const struct group_view *group)
{
    buffer_printf(out, "%s/%d", group->worst->topic, group->worst->partition);
    if (group->evidence.troubled > 1)
        buffer_printf(out, " and %zu more", group->evidence.troubled - 1);
}

const char *phrase_owner(const struct partition_view *partition)
{
    const struct member_view *member = partition->owner ? partition->owner : partition->last_owner;
    return member ? member_view_name(member) : "its consumer";
}

struct label phrase_factor(double factor)
{
    return units_label(factor < 9.95 ? "%.1fx" : "%.0fx", fmin(factor, 1e6));
}
