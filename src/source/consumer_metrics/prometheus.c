/* Parses the series of lag in Prometheus's text format. Other lines need only look like series. */
#include "source/consumer_metrics/scrape.h"

#include "base/buffer.h"
#include "base/mem.h"

#include <locale.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum {
    MAX_NUMBER_LENGTH = 63
};

/* What is left of a line. */
struct text_span {
    const char *at, *end;
};

enum series_tag {
    TAG_CLIENT,
    TAG_TOPIC,
    TAG_PARTITION,
    TAG_OTHER,
    TAG_COUNT
};

/* Each exporter, and each set of rules, has a prefix of its own. */
static const char *const suffixes[METRIC_COUNT] = {
    [METRIC_LAG] = "records_lag",
    [METRIC_LAG_MAX] = "records_lag_max",
    [METRIC_LAST_POLL] = "last_poll_seconds_ago",
};

static const struct {
    const char *name;
    enum series_tag tag;
} tag_names[] = {
    {"client_id", TAG_CLIENT},
    {"clientid", TAG_CLIENT},
    {"topic", TAG_TOPIC},
    {"partition", TAG_PARTITION},
};

static size_t span_length(struct text_span span)
{
    return (size_t)(span.end - span.at);
}

static bool is_blank(char byte)
{
    return byte == ' ' || byte == '\t' || byte == '\r';
}

static bool is_name_byte(char byte)
{
    return (byte >= 'a' && byte <= 'z') || (byte >= 'A' && byte <= 'Z') || (byte >= '0' && byte <= '9') ||
           byte == '_' || byte == ':';
}

static bool is_word_byte(char byte)
{
    return !is_blank(byte);
}

static struct text_span take_while(struct text_span *line, bool (*fits)(char))
{
    const char *start = line->at;
    while (line->at < line->end && fits(*line->at))
        line->at++;
    return (struct text_span){start, line->at};
}

static bool take(struct text_span *line, char wanted)
{
    take_while(line, is_blank);
    bool found = line->at < line->end && *line->at == wanted;
    line->at += found;
    return found;
}

static bool ends_with(struct text_span name, const char *suffix)
{
    size_t length = strlen(suffix);
    return span_length(name) >= length && strncasecmp(name.end - length, suffix, length) == 0;
}

/* Micrometer may end a name with its unit. */
static struct text_span without_unit(struct text_span name)
{
    static const char *const units[] = {"_records", "_seconds"};
    for (size_t i = 0; i < COUNT_OF(units); i++)
        if (ends_with(name, units[i]))
            return (struct text_span){name.at, name.end - strlen(units[i])};
    return name;
}

static enum series_tag tag_named(struct text_span name)
{
    for (size_t i = 0; i < COUNT_OF(tag_names); i++)
        if (span_length(name) == strlen(tag_names[i].name) && ends_with(name, tag_names[i].name))
            return tag_names[i].tag;
    return TAG_OTHER;
}

static bool take_quoted(struct text_span *line, struct buffer *value)
{
    buffer_truncate(value, 0);
    if (!take(line, '"'))
        return false;
    for (; line->at < line->end && *line->at != '"' && *line->at; line->at++) {
        bool escaped = *line->at == '\\' && span_length(*line) > 1;
        line->at += escaped;
        buffer_putc(value, escaped && *line->at == 'n' ? '\n' : *line->at);
    }
    return take(line, '"');
}

/* A comma may follow the last. */
static bool take_tags(struct text_span *line, struct buffer tags[TAG_COUNT])
{
    if (!take(line, '{'))
        return true;
    while (!take(line, '}')) {
        struct text_span name = take_while(line, is_name_byte);
        if (!span_length(name) || !take(line, '=') || !take_quoted(line, &tags[tag_named(name)]))
            return false;
        if (!take(line, ','))
            return take(line, '}');
    }
    return true;
}

static bool take_number(struct text_span *line, double *value)
{
    take_while(line, is_blank);
    struct text_span word = take_while(line, is_word_byte);
    size_t length = span_length(word);
    if (!length || length > MAX_NUMBER_LENGTH)
        return false;
    char text[MAX_NUMBER_LENGTH + 1] = "", *end;
    memcpy(text, word.at, length);
    /* The user's locale may have a decimal comma. */
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    *value = strtod_l(text, &end, plain);
    freelocale(plain);
    return end == text + length;
}

struct prometheus_parser {
    struct scrape *scrape;
    size_t series_lines, bad_lines;
};

static bool read_lag_series(struct prometheus_parser *parser, enum consumer_metric metric,
                            struct text_span rest, struct error *error)
{
    struct buffer tags[TAG_COUNT] = {0};
    struct metric_series series = {.metric = metric};
    bool well_formed = take_tags(&rest, tags) && take_number(&rest, &series.value);
    series.client_id = tags[TAG_CLIENT].data;
    series.topic = tags[TAG_TOPIC].data;
    series.partition = tags[TAG_PARTITION].data;
    bool added = !well_formed || scrape_add(parser->scrape, &series, error);
    for (enum series_tag tag = 0; tag < TAG_COUNT; tag++)
        buffer_free(&tags[tag]);
    ++*(well_formed ? &parser->series_lines : &parser->bad_lines);
    return added;
}

static bool read_line(struct prometheus_parser *parser, struct text_span line, struct error *error)
{
    if (take(&line, '#') || line.at == line.end)
        return true;
    struct text_span name = take_while(&line, is_name_byte);
    for (enum consumer_metric metric = 0; metric < METRIC_COUNT; metric++)
        if (ends_with(without_unit(name), suffixes[metric]))
            return read_lag_series(parser, metric, line, error);
    double value;
    bool plausible = span_length(name) && (take(&line, '{') || take_number(&line, &value));
    ++*(plausible ? &parser->series_lines : &parser->bad_lines);
    return true;
}

bool prometheus_parse(struct scrape *scrape, const char *page, size_t length, struct error *error)
{
    struct prometheus_parser parser = {.scrape = scrape};
    for (size_t start = 0; start < length;) {
        const char *newline = memchr(page + start, '\n', length - start);
        size_t end = newline ? (size_t)(newline - page) : length;
        if (!read_line(&parser, (struct text_span){page + start, page + end}, error))
            return false;
        start = end + 1;
    }
    if (parser.bad_lines && !parser.series_lines)
        return error_set(error, "its answer is neither Prometheus text nor Jolokia's JSON");
    return true;
}
