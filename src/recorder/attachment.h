/* The recorder's own dealings with the driver. All of these need a thread that is recording. */
#pragma once

#include "nvidia/driver.h"

/*
 * The driver's functions. NULL until cuInit has succeeded, and again once the process is exiting.
 * Set this_thread.in_own_call around a call that may fail.
 */
const struct driver *attached_driver(void);

/* Notes which library `target` is in, unless that is known already. */
void attachment_note_library(const void *target);

/* Before each cuInit: listens to the driver's log, and notes its library and version. */
void attachment_before_init(const void *target);

/* Once one has succeeded: notes the GPUs. Does nothing the second time. */
void attachment_after_init(void);
