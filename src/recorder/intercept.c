/* The path of every call but getters and polls: read the arguments, record, forward, learn. */
#include "journal/failures.h"
#include "os/clock.h"
#include "recorder/attachment.h"
#include "recorder/failure.h"
#include "recorder/kernels.h"
#include "recorder/lookup.h"
#include "recorder/places.h"
#include "recorder/polls.h"
#include "recorder/roles.h"
#include "recorder/session.h"
#include "recorder/thunks.h"

#define RELAXED(field) atomic_load_explicit(&(field), memory_order_relaxed)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define ALWAYS_INLINE static inline __attribute__((always_inline))

static uint32_t argument32(const uint64_t *words, unsigned position)
{
    return (uint32_t)argument(words, position);
}

/* What a successful call has stored through its first argument. */
static uint64_t first_output(const uint64_t *words)
{
    const uint64_t *output = (const uint64_t *)argument(words, 1);
    return output ? *output : 0;
}

static uint64_t forward(const struct hook *hook, const uint64_t *words)
{
    return thunk_forward(words, RELAXED(hook->target), RELAXED(hook->function)->stack_words);
}

/* Words beyond the function's own come from its caller's frame, and are ignored. */
ALWAYS_INLINE uint64_t forward_short(const struct hook *hook, const uint64_t *words)
{
    typedef uint64_t w;
    w (*target)(w, w, w, w, w, w, w, w, w, w, w) = RELAXED(hook->target);
    const uint64_t *stack = &words[RETURN_ADDRESS_WORD + 1];
    return target(words[1], words[2], words[3], words[4], words[5], words[6], stack[0], stack[1],
                  stack[2], stack[3], stack[4]);
}

ALWAYS_INLINE struct journal_call read_call(const struct hook *hook, const uint64_t *words)
{
    uint64_t stream = argument(words, RELAXED(hook->stream));
    return (struct journal_call){
        .origin = journal_origin(this_thread.id, RELAXED(hook->id), this_thread.gpu),
        .context = this_thread.context,
        .stream = stream ? stream : RELAXED(hook->default_stream),
        .object = argument(words, RELAXED(hook->object)),
        .amount = argument(words, RELAXED(hook->amount)),
    };
}

/* Returns whether the kernel's name is settled. */
ALWAYS_INLINE bool read_launch(struct journal_call *call, uint8_t role, const uint64_t *words)
{
    uint64_t shared_bytes = 0;
    if (role == ROLE_LAUNCH) {
        call->amount =
            journal_dimensions(argument32(words, 2), argument32(words, 3), argument32(words, 4));
        call->detail =
            journal_dimensions(argument32(words, 5), argument32(words, 6), argument32(words, 7));
        shared_bytes = argument32(words, 8);
    } else if (role == ROLE_LAUNCH_CONFIG && argument(words, 1)) {
        const struct cu_launch_config *config = (const void *)argument(words, 1);
        call->amount = journal_dimensions(config->grid[0], config->grid[1], config->grid[2]);
        call->detail = journal_dimensions(config->block[0], config->block[1], config->block[2]);
        shared_bytes = config->shared_bytes;
        if (config->stream)
            call->stream = config->stream;
    }
    bool settled;
    call->object = kernels_name(call->object, &settled) | shared_bytes << 32;
    return settled;
}

/* Remembers what a successful call has shown, and completes its record. */
static __attribute__((noinline)) void learn(struct journal_call *call, uint8_t role,
                                            const uint64_t *words)
{
    /* A context shows that cuInit has succeeded, even if another tool kept that call from us. */
    if (role == ROLE_INIT || role == ROLE_CONTEXT_CREATE || role == ROLE_CONTEXT_RETAIN)
        attachment_after_init();
    switch (role) {
    case ROLE_STREAM_CREATE:
    case ROLE_EVENT_CREATE:
        if (this_thread.gpu == JOURNAL_NO_GPU)
            places_discover();
        call->object = first_output(words);
        places_adopt(call->object);
        break;
    case ROLE_DEVICE_ALLOCATE:
    case ROLE_PITCH_ALLOCATE:
        journal_ring_add(&this_thread.pen, &this_thread.pen.ring->allocated_bytes, call->amount);
        call->object = first_output(words);
        break;
    case ROLE_HOST_ALLOCATE:
        call->object = first_output(words);
        break;
    case ROLE_FUNCTION_LOOKUP:
    case ROLE_KERNEL_LOOKUP:
        kernels_looked_up(first_output(words),
                          role == ROLE_KERNEL_LOOKUP ? KERNEL_OF_LIBRARY : KERNEL_FUNCTION,
                          (const char *)argument(words, 3));
        break;
    case ROLE_KERNEL_FUNCTION:
        kernels_function_of(first_output(words), argument(words, 2));
        break;
    case ROLE_CONTEXT_WAIT:
        if (call->object)
            call->context = places_context_id(call->object);
        break;
    case ROLE_CONTEXT_CREATE:
        places_context_created(first_output(words));
        break;
    case ROLE_CONTEXT_RETAIN:
        places_set_context(first_output(words), (int32_t)argument32(words, 2));
        break;
    case ROLE_CONTEXT_SWITCH:
        places_refresh();
        break;
    case ROLE_CONTEXT_END:
        kernels_unloaded();
        places_refresh();
        break;
    case ROLE_UNLOAD:
        kernels_unloaded();
        break;
    default:
        break;
    }
}

/* `call` is passed by value so that the fast path can keep its own copy in registers. */
static __attribute__((noinline)) void fail(const struct hook *hook, struct journal_call call,
                                           struct journal_slot *slot, cu_result result,
                                           const uint64_t *words)
{
    const struct driver_function *function = hook->function;
    bool looks_up = function->role == ROLE_FUNCTION_LOOKUP || function->role == ROLE_KERNEL_LOOKUP;
    /* These results show that the driver got as far as the name, so it is safe to read. */
    bool read_name = result == CU_NOT_FOUND || result == CU_NO_BINARY_FOR_GPU ||
                     result == CU_UNSUPPORTED_PTX_VERSION;
    if (looks_up && read_name && argument(words, 3))
        call.object =
            journal_intern(&session_journal, (const char *)argument(words, 3), JOURNAL_ORDINARY);
    else if (roles[function->role].traits & TRAIT_LAUNCH && !(uint32_t)call.object &&
             !cu_result_is_sticky(result))
        call.object |= kernels_ask_if_safe(argument(words, function->object));
    failure_record(hook, &call, slot, result, words[RETURN_ADDRESS_WORD]);
}

static __attribute__((noinline)) void complete(const struct hook *hook, struct journal_call call,
                                               struct journal_slot *slot, bool name_settled,
                                               const uint64_t *words)
{
    const struct driver_function *function = hook->function;
    const uint8_t traits = roles[function->role].traits;
    if (traits & TRAIT_SUBMITS && this_thread.gpu == JOURNAL_NO_GPU) {
        places_discover();
        places_locate_here(&call);
    }
    if (!name_settled)
        call.object |= kernels_ask(argument(words, function->object));
    if (traits & TRAIT_TEACHES)
        learn(&call, function->role, words);
    journal_amend_call(slot, &call);
}

/* Success leaves no record, so getters and look-ups alone open no journal. */
static __attribute__((noinline)) uint64_t intercept_silent(struct hook *hook, const uint64_t *words)
{
    const struct driver_function *function = hook->function;
    if (hook->route == ROUTE_POLL)
        return (uint32_t)polls_forward(argument(words, 1), hook, words[RETURN_ADDRESS_WORD]);

    uint64_t returned = forward(hook, words);
    cu_result result = (cu_result)returned;
    if (result == CU_OK && function->role == ROLE_RESOLVE)
        lookup_wrap_resolved(words);
    bool teaches = roles[function->role].traits & TRAIT_TEACHES;
    if ((result == CU_OK && !teaches) || !session_is_recording())
        return returned;

    struct journal_call call = read_call(hook, words);
    if (result == CU_OK) {
        learn(&call, function->role, words);
    } else {
        call.ticks = os_ticks();
        fail(hook, call, NULL, result, words);
    }
    return returned;
}

/*
 * Reading the clock is half of a call's cost, so it is read once: on entry, or for work that is
 * submitted, on return. The other end is then known only to lie beyond the thread's last reading.
 * Inlined, so that constant arguments leave only the code that they need.
 */
ALWAYS_INLINE uint64_t record(const struct hook *hook, const uint64_t *words, uint8_t role,
                              uint8_t traits, bool is_short)
{
    struct journal_call call = read_call(hook, words);
    if (role == ROLE_PITCH_ALLOCATE)
        call.amount = argument(words, 3) * argument(words, 4);
    const bool name_settled = !(traits & TRAIT_LAUNCH) || read_launch(&call, role, words);
    this_thread.message_length = 0;
    call.ticks =
        traits & TRAIT_SUBMITS && !(traits & TRAIT_JOINS) ? ++this_thread.ticks : session_ticks();
    struct journal_slot *slot = journal_begin_call(&session_journal, &this_thread.pen, &call);

    const uint64_t returned = is_short ? forward_short(hook, words) : forward(hook, words);

    if (UNLIKELY(!this_thread.pen.ring)) /* the call forked, and this is the child */
        return returned;
    if (UNLIKELY((cu_result)returned != CU_OK)) {
        fail(hook, call, slot, (cu_result)returned, words);
        return returned;
    }
    uint64_t returned_ticks = call.ticks;
    if (traits & TRAIT_SUBMITS) {
        returned_ticks = session_ticks();
        polls_advance(role == ROLE_EVENT_RECORD ? call.object : call.stream, returned_ticks);
    }
    journal_end_call(slot, &call, CU_OK, returned_ticks);
    journal_note_success(&session_journal, RELAXED(hook->id),
                         traits & TRAIT_SIZED ? call.amount : 0);
    if (UNLIKELY(traits & TRAIT_TEACHES || !name_settled ||
                 (traits & TRAIT_SUBMITS && this_thread.gpu == JOURNAL_NO_GPU)))
        complete(hook, call, slot, name_settled, words);
    return returned;
}

uint64_t intercept_call(struct hook *hook, const uint64_t *words)
{
    if (!atomic_load_explicit(&hook->target, memory_order_acquire) && !hook_bind_export(hook))
        return (uint32_t)hook_absent_result(hook);
    if (hook->traits & TRAIT_SILENT)
        return intercept_silent(hook, words);
    if (!session_is_recording())
        return forward(hook, words);

    if (!journal_knows_function(&session_journal, hook->id))
        roles_describe(hook);
    if (hook->role == ROLE_INIT)
        attachment_before_init(hook->target);
    else if (!hook->described)
        hook->described = true;
    return record(hook, words, hook->role, hook->traits, false);
}

static __attribute__((noinline)) uint64_t record_launch(const struct hook *hook,
                                                        const uint64_t *words)
{
    return record(hook, words, ROLE_LAUNCH, TRAIT_SUBMITS | TRAIT_LAUNCH, true);
}

static __attribute__((noinline)) uint64_t record_short(const struct hook *hook,
                                                       const uint64_t *words)
{
    return record(hook, words, RELAXED(hook->role), RELAXED(hook->traits), true);
}

uint64_t intercept_short_call(struct hook *hook, const uint64_t *words)
{
    if (UNLIKELY(!RELAXED(hook->described) || !this_thread.pen.ring))
        return intercept_call(hook, words);
    return RELAXED(hook->role) == ROLE_LAUNCH ? record_launch(hook, words)
                                              : record_short(hook, words);
}

cu_result intercept_quiet_failure(struct hook *hook, cu_result result, uintptr_t caller)
{
    /* cuEventElapsedTime and its like say this of work that is still running. */
    if (result != CU_NOT_READY && session_is_recording()) {
        struct journal_call call = {
            .ticks = os_ticks(),
            .origin = journal_origin(this_thread.id, hook->id, this_thread.gpu),
        };
        failure_record(hook, &call, NULL, result, caller);
    }
    return result;
}
