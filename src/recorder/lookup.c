#include "recorder/lookup.h"

#include "os/lifecycle.h"
#include "recorder/session.h"
#include "recorder/thunks.h"

#include <string.h>

static bool is_left_alone(const char *symbol)
{
    return strcmp(symbol, "cuGetExportTable") == 0;
}

/* The name alone proves nothing: cuFileRead and its like belong to other libraries. */
static bool is_driver(const struct os_code_owner *owner)
{
    const char *slash = strrchr(owner->path, '/');
    return strncmp(slash ? slash + 1 : owner->path, DRIVER_LIBRARY_STEM,
                   strlen(DRIVER_LIBRARY_STEM)) == 0;
}

static void *wrap_if_driver(void *address, const char *name, const void *caller)
{
    struct os_code_owner owner;
    if (!os_code_owner(address, &owner) || !is_driver(&owner))
        return NULL;
    /* The driver looks itself up while it starts, and must find itself. */
    if ((uintptr_t)caller >= owner.start && (uintptr_t)caller < owner.end)
        return NULL;

    /* A program that is also linked to the function sees one address for it, as it would alone. */
    const struct driver_function *function = driver_function_find(name);
    if (function && os_next_symbol(name) == address)
        return hook_export(function);
    return hook_wrap(address, name, function);
}

NEVER_INLINE struct lookup_answer look_up_driver_name(void *handle, const char *name,
                                                      const void *caller)
{
    struct lookup_answer answer = {.pass_to = os_system_lookup()};
    if (is_left_alone(name))
        return answer;
    struct os_shield shield = os_shield_raise();
    void *address = os_handle_is_relative(handle) ? os_lookup_as(caller, handle, name)
                                                  : os_library_symbol(handle, name);
    void *stub = address ? wrap_if_driver(address, name, caller) : NULL;
    if (stub)
        answer = (struct lookup_answer){.address = stub};
    session_report_unwrapped();
    os_shield_lower(shield);
    return answer;
}

/* Runs for every dlsym in the process, and in a sanitizer's start-up before anything is ready. */
__attribute__((no_sanitize("address", "thread"))) struct lookup_answer
lookup_intercept(void *handle, const char *name, const void *caller)
{
    if (name && name[0] == 'c' && name[1] == 'u' && name[2] >= 'A' && name[2] <= 'Z')
        return look_up_driver_name(handle, name, caller);
    return (struct lookup_answer){.pass_to = os_system_lookup()};
}

void lookup_wrap_resolved(const uint64_t *words)
{
    const char *name = (const char *)argument(words, 1);
    void **answer = (void **)argument(words, 2);
    if (!name || !answer || !*answer || is_left_alone(name))
        return;
    /* Another wrapper, between us and the driver, may have passed on one of our own stubs. */
    uintptr_t address = (uintptr_t)*answer;
    if (address - (uintptr_t)thunk_stubs < sizeof thunk_stubs)
        return;

    /* The pointer's own symbol says which variant it is, even one newer than our table. */
    struct os_shield shield = os_shield_raise();
    struct os_code_owner owner;
    if (os_code_owner(*answer, &owner) && owner.symbol &&
        strncmp(owner.symbol, name, strlen(name)) == 0)
        *answer = hook_wrap(*answer, owner.symbol, driver_function_find(owner.symbol));
    else
        *answer = hook_wrap(
            *answer, name,
            driver_function_variant(name, (int32_t)argument(words, 3), argument(words, 4)));
    session_report_unwrapped();
    os_shield_lower(shield);
}
