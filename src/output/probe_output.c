#include "output/probe_output.h"

#include "base/text.h"
#include "output/json.h"
#include "output/phrases.h"

#include <math.h>

void probe_output_json(struct buffer *out, const struct probe_report *report, int64_t time_ms)
{
    buffer_putc(out, '{');
    write_count(out, "schema", SCHEMA_VERSION);
    write_count(out, "time_ms", time_ms);
    write_probe(out, report);
    buffer_puts(out, "}\n");
}

/* Rounded down, so that one failure in a million is not shown as 100%. */
static struct label percent(double share)
{
    if (isnan(share))
        return units_label("-");
    return share >= 1 ? units_label("100%%") : units_label("%.1f%%", floor(share * 1000) / 10);
}

static struct label delay(double ms)
{
    if (isnan(ms))
        return units_label("-");
    return ms >= 999.5 ? units_label("%.*fs", ms < 99950, ms / 1000) : units_label("%.*fms", ms < 9.95, ms);
}

static void put_latency(struct buffer *out, const struct latency *latency)
{
    buffer_printf(out, "  %5s %5s %5s", delay(latency->p50_ms).text, delay(latency->p99_ms).text,
                  delay(latency->max_ms).text);
}

static void put_row(struct buffer *out, const char *name, const struct probe_figures *figures,
                    const char *note)
{
    buffer_printf(out, "%-6s %5s %5s %7s %7s", name, units_count(figures->produced + figures->failed).text,
                  units_count(figures->lost).text, percent(figures->produce_availability).text,
                  percent(figures->consume_availability).text);
    put_latency(out, &figures->ack);
    put_latency(out, &figures->round_trip);
    buffer_printf(out, "%s%s\n", *note ? " " : "", note);
}

static void put_counts(struct buffer *out, const struct probe_figures *figures)
{
    buffer_printf(out, "%s produced, %s consumed, %s lost, %s duplicated, %s late",
                  units_exact(figures->produced).text, units_exact(figures->consumed).text,
                  units_exact(figures->lost).text, units_exact(figures->duplicated).text,
                  units_exact(figures->late).text);
    if (figures->failed)
        buffer_printf(out, ", %s failed", units_exact(figures->failed).text);
}

void probe_output_table(struct buffer *out, const struct probe_report *report)
{
    buffer_puts(out, "topic ");
    text_put_safe(out, report->topic);
    buffer_printf(out, ", over %s\n", units_duration(units_seconds(report->window_ms)).text);
    put_counts(out, &report->overall);
    buffer_puts(out, "\n\n"
                     "                      AVAILABILITY    ACKNOWLEDGEMENT         ROUND TRIP\n"
                     "BROKER  SENT  LOST PRODUCE CONSUME    P50   P99   MAX    P50   P99   MAX\n");
    for (size_t i = 0; i < report->broker_count; i++) {
        const struct probe_broker *broker = &report->brokers[i];
        put_row(out, units_label("%d", broker->id).text, &broker->figures,
                broker->sick         ? "SICK"
                : broker->partitions ? ""
                                     : "unused");
    }
    put_row(out, "all", &report->overall, "");
    if (report->commits || report->commits_failed)
        buffer_printf(out, "\n%s commits, %s failed: p50 %s, p99 %s, max %s\n",
                      units_exact(report->commits).text, units_exact(report->commits_failed).text,
                      delay(report->commit.p50_ms).text, delay(report->commit.p99_ms).text,
                      delay(report->commit.max_ms).text);
}

void probe_output_line(struct buffer *out, const struct probe_report *report, int64_t time_ms)
{
    const struct probe_figures *overall = &report->overall;
    buffer_printf(out, "%s ", units_clock(time_ms, false).text);
    put_counts(out, overall);
    buffer_printf(out, "; round trip p50 %s, p99 %s", delay(overall->round_trip.p50_ms).text,
                  delay(overall->round_trip.p99_ms).text);
    for (size_t i = 0; i < report->broker_count; i++)
        if (report->brokers[i].sick)
            buffer_printf(out, "; broker %d is SICK", report->brokers[i].id);
    buffer_putc(out, '\n');
}
