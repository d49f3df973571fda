#include "os/clock.h"

#include "base/calendar.h"
#include "os/windows/win32.h"

int64_t os_wall_time(void)
{
    const int64_t unix_epoch = INT64_C(116444736000000000); /* in 100 ns since 1601 */
    FILETIME now;
    GetSystemTimePreciseAsFileTime(&now);
    return (((int64_t)now.dwHighDateTime << 32 | now.dwLowDateTime) - unix_epoch) * 100;
}

int64_t os_steady_time(void)
{
    LARGE_INTEGER count;
    LARGE_INTEGER rate;
    QueryPerformanceCounter(&count);
    QueryPerformanceFrequency(&rate);
    return count.QuadPart / rate.QuadPart * SECOND +
           count.QuadPart % rate.QuadPart * SECOND / rate.QuadPart;
}

void os_sleep_milliseconds(unsigned milliseconds)
{
    Sleep(milliseconds);
}
