/*
 * Polls are too frequent to read a clock, yet a successful one shows that the work submitted
 * before it began has finished. So each polled stream or event has a stamp, which submissions to
 * it advance as they return. A poll reads the stamp on entry: all work up to then is covered.
 *
 * Handles that hash alike share a stamp. That is sound, since any past time is.
 */
#pragma once

#include "base/compiler.h"
#include "base/hash.h"
#include "nvidia/driver_api.h"
#include "recorder/hook.h"

#include <stdalign.h>
#include <stdatomic.h>

enum {
    POLL_STAMP_BITS = 8
};

extern struct poll_stamp {
    alignas(64) _Atomic uint64_t ticks; /* 0 until first polled, so that others share no write */
} poll_stamps[1 << POLL_STAMP_BITS] __attribute__((visibility("hidden")));

static inline _Atomic uint64_t *polls_stamp(uint64_t handle)
{
    return &poll_stamps[handle * HASH_MULTIPLIER >> (64 - POLL_STAMP_BITS)].ticks;
}

static inline void polls_advance(uint64_t handle, uint64_t returned_ticks)
{
    _Atomic uint64_t *stamp = polls_stamp(handle);
    if (RARELY(atomic_load_explicit(stamp, memory_order_relaxed)))
        atomic_store_explicit(stamp, returned_ticks, memory_order_release);
}

/* For the first call of an export, which comes by the full route. */
cu_result polls_forward(cu_handle handle, const struct hook *hook, uintptr_t caller);
