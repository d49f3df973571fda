/* Pins a failed call in the journal, with its host stack and what the driver said about it. */
#pragma once

#include "base/compiler.h"
#include "journal/format.h"
#include "nvidia/driver_api.h"
#include "recorder/hook.h"

/*
 * Needs a thread that is recording. `slot` is the call's place in the ring, or NULL if it has
 * none. `caller` is the return address in the program. Keeps errno.
 */
SELDOM_CALLED void failure_record(const struct hook *hook, struct journal_call *call,
                                  struct journal_slot *slot, cu_result result, uintptr_t caller);
