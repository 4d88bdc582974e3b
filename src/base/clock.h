/* Unix time that never jumps: the wall clock at the start, plus the time elapsed since, suspensions
 * included. If the wall clock is set later, a clock that shows times to people must be started again. One
 * that only measures durations need not be. Any thread. */
#pragma once

#include <stdint.h>

/* A smaller difference from the wall clock is not worth a new start. */
#define CLOCK_TOLERANCE_MS INT64_C(5000)

struct clock {
    int64_t boot_ms; /* the Unix time at which the elapsed time was 0 */
};

struct clock clock_start(void);
int64_t clock_now_ms(const struct clock *clock);

/* From an arbitrary start, for deadlines that threads share without a `struct clock`. */
int64_t clock_monotonic_ms(void);
/* The wall clock itself, which can jump. */
int64_t clock_wall_ms(void);
/* How far the wall clock has been set forward since `clock` started; negative if back. */
int64_t clock_step_ms(const struct clock *clock);
