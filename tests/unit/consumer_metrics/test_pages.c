#include "source/consumer_metrics/scrape.h"

#include "base/buffer.h"
#include "base/mem.h"
#include "core/enums.h"
#include "source/consumer_metrics/url.h"

#include <setjmp.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#define FETCHER "type=consumer-fetch-manager-metrics"

static const char prometheus_page[] =
    "# HELP kafka_consumer_fetch_manager_records_lag The latest lag\n"
    "jvm_threads 31.0\r\n"
    /* The JMX exporter without rules, with both spellings of a topic. */
    "kafka_consumer_consumer_fetch_manager_metrics_records_lag{client_id=\"a\",partition=\"0\",topic=\"eu_"
    "in\"} 7.0\n"
    "kafka_consumer_consumer_fetch_manager_metrics_records_lag{client_id=\"a\",partition=\"0\",topic=\"eu."
    "in\"} 7.0\n"
    "kafka_consumer_consumer_fetch_manager_metrics_records_lag_avg{client_id=\"a\",partition=\"1\",topic="
    "\"eu.in\"} 9\n"
    "kafka_consumer_consumer_fetch_manager_metrics_records_lag_max{client_id=\"a\"} 1.2E3\n"
    "kafka_consumer_consumer_metrics_last_poll_seconds_ago{client_id=\"a\"} 45.0\n"
    /* Its rules for Connect, and a series that comes again as NaN. */
    "kafka_consumer_fetch_manager_records_lag{clientId=\"b\",topic=\"t\",partition=\"1\",} 12 1700000000000\n"
    "kafka_consumer_fetch_manager_records_lag{clientId=\"b\",topic=\"t\",partition=\"1\",} NaN\n"
    "kafka_consumer_fetch_manager_records_lag{clientId=\"b\",topic=\"t\",partition=\"2\",} NaN\n"
    "kafka_consumer_fetch_manager_records_lag{clientId=\"b\",topic=\"t\",partition=\"3\",} +Inf\n"
    "kafka_consumer_fetch_manager_records_lag{clientId=\"b\",topic=\"t\",partition=\"4\",} -1\n"
    "kafka_consumer_fetch_manager_records_lag{clientId=\"b\",topic=\"t\",partition=\"5\" 3\n"
    /* A client id that JMX has quoted, among Micrometer's tags; and a name that ends in its unit. */
    "kafka_consumer_records_lag_records{client_id=\"\\\"c:1,}\\\"\",kafka_version=\"4\",topic=\"t\","
    "partition=\"0\"} 0.0";

static const char jolokia_page[] =
    "{\"status\": 200, \"value\": {"
    "\"kafka.consumer:client-id=\\\"c:1,x=NaN\\\",partition=0,topic=eu_in," FETCHER "\":"
    " {\"records-lag\": 5.0, \"records-lag-max\": null},"
    "\"kafka.consumer:client-id=a,partition=1,topic=t," FETCHER "\": {\"records-lag\": NaN},"
    "\"kafka.consumer:client-id=a,partition=2,topic=t," FETCHER "\": {\"records-lag\": \"NaN\"},"
    "\"kafka.consumer:client-id=a," FETCHER "\": {\"records-lag-max\": 80, \"other\": -Infinity},"
    "\"kafka.consumer:client-id=a,type=consumer-metrics\": {\"last-poll-seconds-ago\": 2.0}}}";

static struct scrape parsed(const char *page)
{
    struct scrape scrape = {0};
    struct error error;
    if (!scrape_parse(&scrape, page, strlen(page), &error))
        fail_msg("%s", error.text);
    return scrape;
}

static const struct scraped_consumer *scrape_of(const struct scrape *scrape, const char *client_id)
{
    return map_get(&scrape->consumers, client_id);
}

static int64_t lag(const struct scrape *scrape, const char *client, const char *topic, int32_t partition)
{
    assert_non_null(scrape_of(scrape, client));
    return scraped_consumer_lag(scrape_of(scrape, client), topic, partition);
}

static void assert_refused(const char *page, const char *words)
{
    struct scrape scrape = {0};
    struct error error;
    assert_false(scrape_parse(&scrape, page, strlen(page), &error));
    if (!strstr(error.text, words))
        fail_msg("'%s' lacks '%s'", error.text, words);
    scrape_free(&scrape);
}

static void the_names_of_every_exporter_are_read(void **state)
{
    (void)state;
    struct scrape scrape = parsed(prometheus_page);
    assert_int_equal(lag(&scrape, "a", "eu.in", 0), 7);
    assert_int_equal(lag(&scrape, "a", "eu.in", 1), UNKNOWN);
    assert_int_equal(scrape_of(&scrape, "a")->lag_max, 1200);
    assert_int_equal(scrape_of(&scrape, "a")->last_poll_seconds, 45);
    assert_int_equal(lag(&scrape, "b", "t", 1), 12);
    for (int32_t partition = 2; partition <= 5; partition++)
        assert_int_equal(lag(&scrape, "b", "t", partition), UNKNOWN);
    assert_int_equal(scrape_of(&scrape, "b")->lag_max, UNKNOWN);
    assert_int_equal(lag(&scrape, "c:1,}", "t", 0), 0);
    scrape_free(&scrape);
}

static void jolokia_is_read_however_it_writes_nan(void **state)
{
    (void)state;
    struct scrape scrape = parsed(jolokia_page);
    assert_int_equal(lag(&scrape, "c:1,x=NaN", "eu.in", 0), 5);
    assert_int_equal(lag(&scrape, "a", "t", 1), UNKNOWN);
    assert_int_equal(lag(&scrape, "a", "t", 2), UNKNOWN);
    assert_int_equal(scrape_of(&scrape, "a")->lag_max, 80);
    assert_int_equal(scrape_of(&scrape, "a")->last_poll_seconds, 2);
    scrape_free(&scrape);
}

static void jolokia_may_answer_for_single_mbeans(void **state)
{
    (void)state;
    struct scrape scrape =
        parsed("[{\"status\": 404, \"error\": \"no such MBean\"},"
               " {\"status\": 200, \"value\": 3, \"request\": {\"attribute\": \"records-lag\","
               "  \"mbean\": \"kafka.consumer:client-id=a,topic=t,partition=0\"}},"
               " {\"status\": 200, \"value\": {\"records-lag\": 4}, \"request\": {"
               "  \"mbean\": \"kafka.consumer:client-id=a,topic=t,partition=1\"}}]");
    assert_int_equal(lag(&scrape, "a", "t", 0), 3);
    assert_int_equal(lag(&scrape, "a", "t", 1), 4);
    scrape_free(&scrape);
}

static void a_page_of_another_kind_is_named_as_such(void **state)
{
    (void)state;
    assert_refused("<html>\nPlease log in\n</html>", "neither Prometheus text nor");
    assert_refused("{\"status\": \"UP\"}", "not Jolokia's");
    assert_refused("{\"status\": 403, \"error\": \"Origin null is not allowed\"}", "Origin null");
    assert_refused("{\"status\": 200, \"value\": {", "malformed");
}

static void a_page_past_a_limit_is_refused(void **state)
{
    (void)state;
    struct buffer page = {0};
    for (int i = 0; i <= SCRAPE_MAX_SERIES; i++)
        buffer_printf(&page, "records_lag{client_id=\"a\",topic=\"t\",partition=\"%d\"} 1\n", i);
    assert_refused(page.data, "more than 50,000 series");
    buffer_truncate(&page, 0);
    buffer_repeat(&page, '[', 3 << 20);
    assert_refused(page.data, "larger than 2");
    buffer_truncate(&page, 100000);
    assert_refused(page.data, "malformed");
    buffer_free(&page);
}

/* Each piece is in a block of its exact size, so that a sanitizer sees any reading past the end. */
static void a_torn_page_invents_no_client(void **state)
{
    (void)state;
    const char *pages[] = {prometheus_page, jolokia_page};
    for (size_t i = 0; i < COUNT_OF(pages); i++) {
        struct scrape whole = parsed(pages[i]);
        for (size_t length = 0; length < strlen(pages[i]); length++) {
            struct scrape scrape = {0};
            struct error error;
            char *piece = mem_copy(pages[i], length, 1);
            scrape_parse(&scrape, piece, length, &error);
            map_each(consumer, &scrape.consumers)
                assert_non_null(scrape_of(&whole, consumer.key));
            scrape_free(&scrape);
            free(piece);
        }
        scrape_free(&whole);
    }
}

static void only_a_plain_host_may_fill_a_url(void **state)
{
    (void)state;
    static const char *const good[][2] = {{"/10.0.0.7", "10.0.0.7"},
                                          {"app-1/10.0.0.7", "10.0.0.7"},
                                          {"app-1", "app-1"},
                                          {"/0:0:0:0:0:0:0:1", "[::1]"}};
    static const char *const bad[] = {NULL,  "",   "/",   "a@b", "/a/b",     "a:80",
                                      "a?x", "a#", "a b", "..",  "a\r\nX: y"};
    for (size_t i = 0; i < COUNT_OF(good); i++) {
        char *host = url_host_of_member(good[i][0]);
        assert_string_equal(host, good[i][1]);
        free(host);
    }
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        assert_null(url_host_of_member(bad[i]));
}

static void a_url_is_shown_without_its_secrets(void **state)
{
    (void)state;
    struct metrics_url url;
    struct error error;
    assert_true(url_make(&url, "https://bob:hunter2@{host}:8778/jolokia?token=x", "[::1]", &error));
    assert_string_equal(url.shown, "https://[::1]:8778/jolokia");
    assert_non_null(strstr(url.full, "bob:hunter2@[::1]:8778/jolokia/read/kafka.consumer:"));
    assert_non_null(strstr(url.full, "?token=x&ignoreErrors=true"));
    url_free(&url);
    assert_false(url_make(&url, "file:///metrics.txt", NULL, &error));
    assert_false(url_make(&url, "app-1:9404/metrics", NULL, &error));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_names_of_every_exporter_are_read),
        cmocka_unit_test(jolokia_is_read_however_it_writes_nan),
        cmocka_unit_test(jolokia_may_answer_for_single_mbeans),
        cmocka_unit_test(a_page_of_another_kind_is_named_as_such),
        cmocka_unit_test(a_page_past_a_limit_is_refused),
        cmocka_unit_test(a_torn_page_invents_no_client),
        cmocka_unit_test(only_a_plain_host_may_fill_a_url),
        cmocka_unit_test(a_url_is_shown_without_its_secrets),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
