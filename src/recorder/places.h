/*
 * Where a call happens: in which context, and on which GPU. Each thread keeps its current place in
 * this_thread, so that an ordinary call needs no look-up.
 */
#pragma once

#include "journal/format.h"
#include "nvidia/driver_api.h"

/* The thread's current context may have changed. Asks only for what cannot fail. */
void places_refresh(void);

/* The current context has just done work, so it is safe to ask which GPU it is on. */
void places_discover(void);

void places_set_context(cu_handle context, int32_t device);

/* A context was created and made current, perhaps with the handle of one that is gone. */
void places_context_created(cu_handle context);

/* A new stream or event belongs to the current context. */
void places_adopt(cu_handle handle);

/* Moves the call to the place of a context, stream or event, if that is known. */
void places_relocate(struct journal_call *call, cu_handle handle);

/* Moves the call to the thread's current place. */
void places_locate_here(struct journal_call *call);

/* How the journal tells contexts apart. */
static inline uint32_t places_context_id(cu_handle context)
{
    return context ? (uint32_t)hash_word(0, context) | 1 : 0;
}
