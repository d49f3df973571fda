/* A hash table from a pair of integers to a fixed-size value, in an arena. */
#pragma once

#include "base/arena.h"

#include <stdint.h>

/* Set `arena` and `value_size`, and leave the rest zero. */
struct table {
    struct arena *arena;
    size_t value_size;
    struct table_slot *slots;
    size_t count;
    size_t capacity;
};

/* Returns the key's value, which is zeroed when new. Values never move. */
void *table_at(struct table *table, uint64_t first, uint64_t second);
