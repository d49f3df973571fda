#include "recorder/kernels.h"

#include "os/lifecycle.h"
#include "recorder/attachment.h"
#include "recorder/session.h"

#include <string.h>

struct handle_map kernels_known;
_Atomic uint32_t kernels_unloads;

static void remember(cu_handle handle, uint32_t name, enum kernel_kind kind, bool settled)
{
    struct kernel_note kernel = {name, kernels_era() & KERNEL_ERA_MASK, kind & 3U, settled};
    uint64_t word;
    memcpy(&word, &kernel, sizeof word);
    handle_map_set(&kernels_known, handle, word);
}

static bool driver_gives_names(void)
{
    const struct driver *driver = attached_driver();
    return driver && driver->function_name && driver->kernel_name;
}

void kernels_looked_up(cu_handle handle, enum kernel_kind kind, const char *name)
{
    /* Libraries look up thousands of kernels that they never launch. Those can wait. */
    enum journal_priority priority = driver_gives_names() ? JOURNAL_IF_ROOMY : JOURNAL_ORDINARY;
    uint32_t id = name ? journal_intern(&session_journal, name, priority) : 0;
    remember(handle, id, kind, id != 0);
}

void kernels_function_of(cu_handle function, cu_handle kernel)
{
    bool settled;
    uint32_t name = kernels_name(kernel, &settled);
    if (settled || kernels_recall(function).era != kernels_era() || !kernels_recall(function).kind)
        remember(function, name, KERNEL_FUNCTION, settled);
}

void kernels_unloaded(void)
{
    /* An older driver cannot be asked again. There, only a new look-up replaces a name. */
    if (driver_gives_names())
        atomic_fetch_add(&kernels_unloads, 1);
}

void kernels_forget_all(void)
{
    atomic_fetch_add(&kernels_unloads, 1);
}

static const char *ask_as(const struct driver *driver, cu_handle handle, enum kernel_kind kind)
{
    const char *name = NULL;
    cu_result result = kind == KERNEL_FUNCTION ? driver->function_name(&name, handle)
                                               : driver->kernel_name(&name, handle);
    return result == CU_OK ? name : NULL;
}

uint32_t kernels_ask(cu_handle handle)
{
    const struct driver *driver = attached_driver();
    if (!driver || !driver->function_name || !driver->kernel_name)
        return 0;

    struct os_shield shield = os_shield_raise();
    this_thread.in_own_call = true;
    enum kernel_kind kind = kernels_recall(handle).kind;
    if (kind == KERNEL_UNSEEN)
        kind = KERNEL_FUNCTION;
    const char *name = ask_as(driver, handle, kind);
    if (!name) {
        kind = kind == KERNEL_FUNCTION ? KERNEL_OF_LIBRARY : KERNEL_FUNCTION;
        name = ask_as(driver, handle, kind);
    }
    this_thread.in_own_call = false;
    uint32_t id = name ? journal_intern(&session_journal, name, JOURNAL_ORDINARY) : 0;
    remember(handle, id, kind, true);
    os_shield_lower(shield);
    return id;
}

uint32_t kernels_ask_if_safe(cu_handle handle)
{
    struct kernel_note kernel = kernels_recall(handle);
    return kernel.kind && kernel.era == kernels_era() ? kernels_ask(handle) : 0;
}
