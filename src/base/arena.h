/* Memory that is freed all at once. An arena belongs to one thread; a zeroed one is empty. */
#pragma once

#include <stddef.h>

struct arena {
    struct arena_block *blocks;
};

/* Returns zeroed memory, aligned for any type. Never NULL: see arena_on_exhaustion(). */
void *arena_allocate(struct arena *arena, size_t count, size_t size);

#define ARENA_NEW(arena, type) ((type *)arena_allocate(arena, 1, sizeof(type)))

/* Frees everything. The arena can be used again. */
void arena_release(struct arena *arena);

/* Sets what happens when memory runs out. The handler must not return; the default aborts. */
void arena_on_exhaustion(void (*handler)(void));
