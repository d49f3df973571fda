#include "recorder/polls.h"

#include "os/clock.h"
#include "recorder/failure.h"
#include "recorder/roles.h"
#include "recorder/session.h"
#include "recorder/thunks.h"

struct poll_stamp poll_stamps[1 << POLL_STAMP_BITS];

static __attribute__((noinline)) void record_poll(const struct hook *hook, cu_handle handle,
                                                  uint64_t stamp, cu_result result,
                                                  uintptr_t caller)
{
    if (!session_is_recording())
        return;
    bool of_stream = hook->function->role == ROLE_STREAM_POLL;
    struct journal_call call = {
        .ticks = os_ticks(),
        .origin = journal_origin(this_thread.id, hook->id, this_thread.gpu),
        .context = this_thread.context,
        .stream = of_stream ? handle : 0,
        .object = of_stream ? 0 : handle,
        .amount = stamp,
    };
    if (result != CU_OK) {
        failure_record(hook, &call, NULL, result, caller);
        return;
    }
    if (!journal_knows_function(&session_journal, hook->id))
        roles_describe(hook);
    journal_end_call(journal_begin_call(&session_journal, &this_thread.pen, &call), &call, CU_OK,
                     call.ticks);
    this_thread.polled_handle = handle;
    this_thread.polled_stamp = stamp;
}

cu_result intercept_poll(cu_handle handle, struct hook *hook, uintptr_t caller)
{
    cu_handle polled =
        handle ? handle : atomic_load_explicit(&hook->default_stream, memory_order_relaxed);
    _Atomic uint64_t *shared_stamp = polls_stamp(polled);
    uint64_t stamp = atomic_load_explicit(shared_stamp, memory_order_acquire);
    if (!stamp) {
        stamp = os_ticks();
        atomic_store_explicit(shared_stamp, stamp, memory_order_relaxed);
    }

    cu_result (*poll)(cu_handle) = atomic_load_explicit(&hook->target, memory_order_relaxed);
    cu_result result = poll(handle);
    bool nothing_new = result == CU_NOT_READY ||
                       (result == CU_OK && this_thread.polled_stamp == stamp &&
                        this_thread.polled_handle == polled);
    if (!nothing_new)
        record_poll(hook, polled, stamp, result, caller);
    return result;
}
