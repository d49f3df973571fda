/* UTC dates without gmtime(), which takes a lock and reads the time zone. Safe in the recorder. */
#pragma once

#include <stdint.h>

#define MILLISECOND INT64_C(1000000)
#define SECOND INT64_C(1000000000)

struct calendar_time {
    unsigned year, month, day, hour, minute, second, millisecond;
};

/* Times before 1970 give the start of 1970. */
struct calendar_time calendar_utc(int64_t unix_nanoseconds);
