/* Clocks. All are safe in the recorder. */
#pragma once

#include <stdint.h>

/* The processor's cycle counter: the only clock cheap enough for every call. Its rate is unknown.
 */
static inline uint64_t os_ticks(void)
{
    return __builtin_ia32_rdtsc();
}

/* Nanoseconds since 1970, UTC. This clock can jump. */
int64_t os_wall_time(void);

/* Nanoseconds since an arbitrary start. This clock never jumps. */
int64_t os_steady_time(void);

/* May return early when a signal arrives. */
void os_sleep_milliseconds(unsigned milliseconds);
