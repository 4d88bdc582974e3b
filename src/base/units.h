/* Durations, counts and times of day, as people write and read them. Any thread.
 *
 * The formatters return their text by value, so `units_count(n).text` can be passed straight to printf.
 * A negative or NaN figure is unknown, and gives "-". */
#pragma once

#include "base/error.h"

#include <stdint.h>

#define SECOND_MS INT64_C(1000)
#define MINUTE_MS (60 * SECOND_MS)
#define HOUR_MS (60 * MINUTE_MS)
#define DAY_MS (24 * HOUR_MS)

struct label {
    char text[32];
};

/* 500ms, 2s, 1.5h, 1h30m, 7d, or a bare 0. At most ten years. */
bool units_parse_duration(const char *text, int64_t *duration_ms, struct error *error);
/* 4096, 64k, 32MB, 1GiB: all powers of 1024. */
bool units_parse_bytes(const char *text, int64_t *bytes, struct error *error);

/* Cut to what a label holds. */
struct label units_label(const char *format, ...) __attribute__((format(printf, 1, 2)));

struct label units_count(int64_t count);             /* 112, 9.4k, 258k, 1.9M */
struct label units_exact(int64_t count);             /* 258,324 */
struct label units_rate(double per_second);          /* 0.2, 900, 9.4k */
struct label units_bytes(int64_t bytes);             /* 512 B, 1.5 MB */
struct label units_duration(double seconds);         /* <1s, 55s, 14m02s, 5h40m, 3d04h */
struct label units_roughly(double seconds);          /* 105s, 14m, 5h40m, 3d */
struct label units_clock(int64_t time_ms, bool utc); /* 09:47:10 */
struct label units_date(int64_t time_ms, bool utc);  /* 2023-11-14 09:47:10 */

static inline double units_seconds(int64_t duration_ms)
{
    return (double)duration_ms / 1000;
}

static inline int64_t min64(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static inline int64_t max64(int64_t a, int64_t b)
{
    return a > b ? a : b;
}
