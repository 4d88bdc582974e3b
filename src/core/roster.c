#include "core/roster.h"

#include "base/shared.h"

#include <stdlib.h>
#include <string.h>

static const char *or_empty(const char *text)
{
    return text ? text : "";
}

static int compare_members(const void *left, const void *right)
{
    const struct member_view *a = left, *b = right;
    int order = strverscmp(a->client_id, b->client_id);
    return order ? order : strcmp(a->id, b->id);
}

static void finish(void *block)
{
    struct roster *roster = block;
    for (size_t i = 0; i < roster->count; i++) {
        shared_release(roster->members[i].id);
        shared_release(roster->members[i].client_id);
        shared_release(roster->members[i].host);
    }
}

const struct roster *roster_new(const struct sample_membership *membership)
{
    struct roster *roster = shared_new(sizeof *roster + membership->count * sizeof *roster->members, finish);
    for (; roster->count < membership->count; roster->count++) {
        const struct sample_member *member = &membership->members[roster->count];
        roster->members[roster->count] =
            (struct member_view){.id = shared_text(or_empty(member->id)),
                                 .client_id = shared_text(or_empty(member->client_id)),
                                 .host = shared_text(or_empty(member->host)),
                                 .partition_count = member->assigned_count};
    }
    qsort(roster->members, roster->count, sizeof *roster->members, compare_members);
    return roster;
}

const struct member_view *roster_find(const struct roster *roster, const char *client_id, const char *id)
{
    struct member_view key = {.id = or_empty(id), .client_id = or_empty(client_id)};
    return roster ? bsearch(&key, roster->members, roster->count, sizeof key, compare_members) : NULL;
}

bool roster_matches(const struct roster *roster, const struct sample_membership *membership)
{
    if (!roster || roster->count != membership->count)
        return false;
    for (size_t i = 0; i < membership->count; i++) {
        const struct sample_member *member = &membership->members[i];
        const struct member_view *known = roster_find(roster, member->client_id, member->id);
        if (!known || known->partition_count != member->assigned_count)
            return false;
    }
    return true;
}

size_t roster_count_missing(const struct roster *roster, const struct roster *other,
                            const struct member_view **first)
{
    size_t missing = 0;
    for (size_t i = 0; i < roster->count; i++) {
        const struct member_view *member = &roster->members[i];
        if (!roster_find(other, member->client_id, member->id) && !missing++)
            *first = member;
    }
    return missing;
}
