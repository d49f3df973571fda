#include "recorder/hook.h"

#include "journal/writer.h"
#include "os/lifecycle.h"
#include "recorder/roles.h"
#include "recorder/thunks.h"

#include <string.h>

enum {
    UNKNOWN_CAPACITY = JOURNAL_FUNCTION_CAPACITY - DRIVER_FUNCTION_COUNT,
    INDEX_SLOTS = 2 * HOOK_COUNT, /* so there is always a free one */
};

struct hook hooks[HOOK_COUNT];

static _Atomic uint32_t wrapped_count;
static _Atomic uint16_t index_by_target[INDEX_SLOTS]; /* hook numbers; 0 is free */
static struct driver_function unknown_functions[UNKNOWN_CAPACITY];
static _Atomic uint32_t unknown_count;
static _Atomic uint32_t losses;

static uint8_t choose_route(const struct driver_function *function)
{
    if (function->role == ROLE_STREAM_POLL || function->role == ROLE_EVENT_POLL)
        return ROUTE_POLL;
    if (function->role == ROLE_LAUNCH)
        return ROUTE_LAUNCH;
    if (function->stack_words)
        return ROUTE_FULL;
    return function->role == ROLE_QUIET ? ROUTE_QUIET : ROUTE_SHORT;
}

static uint8_t choose_default_stream(const struct driver_function *function)
{
    switch (function->role) {
    case ROLE_LAUNCH_CONFIG:
    case ROLE_LAUNCH_UNSHAPED:
    case ROLE_ENQUEUE:
    case ROLE_BLOCKING_COPY:
        break;
    default:
        if (!function->stream)
            return 0;
    }
    return driver_symbol_is_per_thread(function->symbol) ? JOURNAL_PER_THREAD_STREAM
                                                         : JOURNAL_LEGACY_STREAM;
}

static void bind(struct hook *hook, void *target, const struct driver_function *function, size_t id)
{
    hook->function = function;
    hook->default_stream = choose_default_stream(function);
    hook->id = (uint16_t)id;
    hook->role = function->role;
    hook->traits = roles[function->role].traits;
    hook->stream = function->stream;
    hook->object = function->object;
    hook->amount = function->amount;
    hook->target = target;
    hook->route = choose_route(function);
}

/* All at once, because each use of the loader discards what the program has not read of dlerror. */
static void bind_exports(void)
{
    /* Held for good: we keep its addresses, and the loader does not know that callers need it. */
    void *driver = os_library_hold(DRIVER_LIBRARY);
    for (size_t row = 0; row < DRIVER_FUNCTION_COUNT; row++) {
        if (hooks[row].target)
            continue;
        void *target = os_next_symbol(driver_functions[row].symbol);
        /* A driver that came with a privately loaded library is not in the global scope. */
        if (!target && driver)
            target = os_library_symbol(driver, driver_functions[row].symbol);
        if (target)
            bind(&hooks[row], target, &driver_functions[row], row);
    }
}

bool hook_bind_export(struct hook *hook)
{
    struct os_shield shield = os_shield_raise();
    bind_exports();
    /* A private library may have its own function of this name, which loads the driver on demand.
     */
    const size_t row = (size_t)(hook - hooks);
    void *target = hook->target ? NULL : os_private_symbol(driver_functions[row].symbol);
    if (target)
        bind(hook, target, &driver_functions[row], row);
    os_shield_lower(shield);
    return hook->target != NULL;
}

int32_t hook_absent_result(const struct hook *hook)
{
    return hook == &hooks[DRIVER_ROW_cuInit] ? CU_NO_DEVICE : CU_NOT_FOUND;
}

void *hook_export(const struct driver_function *function)
{
    return (void *)thunk_stubs[function - driver_functions];
}

/* Takes the next number below `limit`, without letting the counter run on and wrap. */
static bool take_number(_Atomic uint32_t *counter, uint32_t limit, uint32_t *number)
{
    *number = atomic_load(counter);
    while (*number < limit)
        if (atomic_compare_exchange_weak(counter, number, *number + 1))
            return true;
    return false;
}

/* Returns the number of a new hook, or 0. */
static uint16_t make_hook(void *target, const char *symbol, const struct driver_function *function)
{
    uint32_t number;
    size_t id;
    if (function) {
        id = (size_t)(function - driver_functions);
    } else {
        if (strlen(symbol) >= DRIVER_SYMBOL_SIZE ||
            !take_number(&unknown_count, UNKNOWN_CAPACITY, &number))
            return 0;
        unknown_functions[number].stack_words = ANY_SIGNATURE;
        memcpy(unknown_functions[number].symbol, symbol, strlen(symbol) + 1);
        function = &unknown_functions[number];
        id = DRIVER_FUNCTION_COUNT + number;
    }
    if (!take_number(&wrapped_count, HOOK_COUNT - DRIVER_FUNCTION_COUNT, &number))
        return 0;
    number += DRIVER_FUNCTION_COUNT;
    bind(&hooks[number], target, function, id);
    return (uint16_t)number;
}

void *hook_wrap(void *target, const char *symbol, const struct driver_function *function)
{
    if (function)
        symbol = function->symbol;
    uint16_t made = 0;
    for (uint64_t at = hash_word(0, (uintptr_t)target);; at++) {
        _Atomic uint16_t *slot = &index_by_target[at % INDEX_SLOTS];
        uint16_t number = atomic_load(slot);
        if (!number) {
            if (!made && !(made = make_hook(target, symbol, function))) {
                atomic_fetch_add(&losses, 1);
                return target;
            }
            if (atomic_compare_exchange_strong(slot, &number, made))
                number = made;
        }
        /* The name counts too: a driver that was unloaded may come back at other addresses. */
        if (hooks[number].target == target && strcmp(hooks[number].function->symbol, symbol) == 0)
            return (void *)thunk_stubs[number];
    }
}

void hook_forget_descriptions(void)
{
    for (size_t i = 0; i < HOOK_COUNT; i++)
        if (hooks[i].described)
            hooks[i].described = false;
}

uint32_t hook_take_losses(void)
{
    return atomic_exchange(&losses, 0);
}

static bool is_defined_elsewhere(const char *name)
{
    return os_next_symbol(name) != NULL;
}

void hook_prepare_exports(void)
{
    if (is_defined_elsewhere("cuInit"))
        bind_exports();
    os_unbind_weak_references((uintptr_t)thunk_stubs[0],
                              (uintptr_t)thunk_stubs[DRIVER_FUNCTION_COUNT], is_defined_elsewhere);
}
