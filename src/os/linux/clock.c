#include "os/clock.h"

#include "base/calendar.h"

#include <time.h>

static int64_t read_clock(clockid_t clock)
{
    struct timespec now = {0};
    clock_gettime(clock, &now);
    return now.tv_sec * SECOND + now.tv_nsec;
}

int64_t os_wall_time(void)
{
    return read_clock(CLOCK_REALTIME);
}

int64_t os_steady_time(void)
{
    return read_clock(CLOCK_MONOTONIC);
}

void os_sleep_milliseconds(unsigned milliseconds)
{
    struct timespec pause = {milliseconds / 1000, milliseconds % 1000 * MILLISECOND};
    nanosleep(&pause, NULL);
}
