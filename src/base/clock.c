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
