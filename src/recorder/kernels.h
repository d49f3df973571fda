/*
 * The names of kernels. After a fault the driver answers nothing, so a name is taken when the
 * program looks the kernel up. The driver is asked only about a handle that came another way.
 * Names are ids of strings in the journal; 0 is "not known".
 */
#pragma once

#include "nvidia/driver_api.h"

/* A launch takes either kind. Asking for the name of one as if it were the other is an error. */
enum kernel_kind {
    KERNEL_UNSEEN,
    KERNEL_FUNCTION, /* a CUfunction */
    KERNEL_OF_LIBRARY, /* a CUkernel */
};

void kernels_looked_up(cu_handle handle, enum kernel_kind kind, const char *name);
void kernels_function_of(cu_handle function, cu_handle kernel);

/* Code was unloaded, so any handle may now be reused for another kernel. */
void kernels_unloaded(void);

/* For a new journal, in which the old ids mean nothing. */
void kernels_forget_all(void);

/* Makes no call. If `settled` comes back false, call kernels_ask() once the handle proves valid. */
uint32_t kernels_name(cu_handle handle, bool *settled);
uint32_t kernels_ask(cu_handle handle);

/* For a failed launch: asks the driver only if the handle is known to be valid. */
uint32_t kernels_ask_if_safe(cu_handle handle);
