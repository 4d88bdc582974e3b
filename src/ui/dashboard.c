#include "ui/dashboard.h"

bool dashboard_is_possible(void)
{
    return false;
}

struct dashboard *dashboard_new(const struct options *options, const struct dashboard_link *link,
                                struct log *log, struct error *error)
{
    (void)options, (void)link, (void)log;
    error_set(error, "this build has no dashboard; use `lagtop snapshot`");
    return NULL;
}

bool dashboard_start(struct dashboard *dashboard, struct error *error)
{
    (void)dashboard;
    return error_set(error, "this build has no dashboard; use `lagtop snapshot`");
}

bool dashboard_close(struct dashboard *dashboard)
{
    return !dashboard;
}
