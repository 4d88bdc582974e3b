#include "base/clock.h"

#include <time.h>

static int64_t read_ms(clockid_t id)
{
    struct timespec now = {0};
    clock_gettime(id, &now);
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

struct clock clock_start(void)
{
    return (struct clock){.boot_ms = read_ms(CLOCK_REALTIME) - read_ms(CLOCK_BOOTTIME)};
}

int64_t clock_now_ms(const struct clock *clock)
{
    return clock->boot_ms + read_ms(CLOCK_BOOTTIME);
}

int64_t clock_monotonic_ms(void)
{
    return read_ms(CLOCK_MONOTONIC);
}

int64_t clock_wall_ms(void)
{
    return read_ms(CLOCK_REALTIME);
}

int64_t clock_step_ms(const struct clock *clock)
{
    /* Two readings, so that a pause of the process between the calls does not look like a step. */
    int64_t before_ms = clock_now_ms(clock);
    int64_t wall_ms = clock_wall_ms();
    int64_t after_ms = clock_now_ms(clock);
    if (wall_ms < before_ms)
        return wall_ms - before_ms;
    return wall_ms > after_ms ? wall_ms - after_ms : 0;
}
