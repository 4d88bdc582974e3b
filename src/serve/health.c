#include "serve/health.h"

#include "output/metrics.h"

#include <math.h>
#include <time.h>
#include <uv.h>

static double resident_bytes(void)
{
    size_t bytes = 0;
    return uv_resident_set_memory(&bytes) == 0 ? (double)bytes : NAN;
}

void health_write(struct buffer *out, const struct serve_health *health)
{
    output_lone_metric(out, "lagtop_notifications_sent_total", "Messages that were delivered.",
                       (double)health->notifications_sent);
    output_lone_metric(out, "lagtop_notifications_failed_total", "Attempts at delivery that failed.",
                       (double)health->notifications_failed);
    output_lone_metric(out, "lagtop_notifications_dropped_total", "Messages that were given up.",
                       (double)health->notifications_dropped);
    output_lone_metric(out, "lagtop_notifications_refused_recipients_total",
                       "Times that the mail server refused a recipient.", (double)health->recipients_refused);
    output_lone_metric(out, "lagtop_notifications_pending", "Messages that await delivery.",
                       (double)health->notifications_pending);
    output_lone_metric(out, "lagtop_config_last_reload_successful", "0 if the last reload was refused.",
                       !health->reload_failed);
    output_lone_metric(out, "process_cpu_seconds_total", "Processor time used.",
                       (double)clock() / CLOCKS_PER_SEC);
    output_lone_metric(out, "process_resident_memory_bytes", "Memory in use.", resident_bytes());
}
