/* Unix time that never jumps: the wall clock at the start, plus the time elapsed since, suspensions
 * included. Any thread. */
#pragma once

#include <stdint.h>

struct clock {
    int64_t boot_ms; /* the Unix time at which the elapsed time was 0 */
};

struct clock clock_start(void);
int64_t clock_now_ms(const struct clock *clock);
