#include "base/calendar.h"

#include <stdbool.h>

static unsigned days_in_month(unsigned year, unsigned month)
{
    static const unsigned char days[] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    bool leap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
    return month == 2 && leap ? 29 : days[month - 1];
}

struct calendar_time calendar_utc(int64_t unix_nanoseconds)
{
    uint64_t milliseconds = unix_nanoseconds < 0 ? 0 : (uint64_t)(unix_nanoseconds / MILLISECOND);
    uint64_t seconds = milliseconds / 1000;
    struct calendar_time time = {
        .year = 1970,
        .month = 1,
        .day = (unsigned)(seconds / 86400) + 1,
        .hour = (unsigned)(seconds / 3600 % 24),
        .minute = (unsigned)(seconds / 60 % 60),
        .second = (unsigned)(seconds % 60),
        .millisecond = (unsigned)(milliseconds % 1000),
    };
    while (time.day > days_in_month(time.year, time.month)) {
        time.day -= days_in_month(time.year, time.month);
        if (++time.month > 12) {
            time.month = 1;
            time.year++;
        }
    }
    return time;
}
