/*
 * When a thread reads the clock. Beside a real launch, one reading costs more than all the rest of
 * the recording, because the processor cannot overlap it with the driver's work.
 */
#pragma once

#include "os/clock.h"
#include "recorder/session.h"

enum {
    BURST_UNTIMED = 7,     /* submissions between two readings */
    BURST_TICKS = 1 << 15, /* about 12 us; slower submissions are all timed */
};

static inline uint64_t timing_now(void)
{
    return this_thread.ticks = os_ticks();
}

/* No later than now, and later than all that this thread has recorded. */
static inline uint64_t timing_next(void)
{
    return ++this_thread.ticks;
}

/*
 * For work that has just been submitted: a time before which no wait can have covered it. While
 * the process has one thread on record, order alone gives that, so a burst is timed only in part.
 */
ALWAYS_INLINE uint64_t timing_submitted(void)
{
    if (USUALLY(this_thread.untimed_left && RELAXED(session_journal.rings_taken) == 1)) {
        this_thread.untimed_left--;
        return this_thread.ticks;
    }
    const uint64_t before = this_thread.ticks;
    const uint64_t submissions = this_thread.in_burst ? BURST_UNTIMED + 1 : 1;
    this_thread.in_burst = timing_now() - before < submissions * BURST_TICKS;
    this_thread.untimed_left = this_thread.in_burst ? BURST_UNTIMED : 0;
    return this_thread.ticks;
}
