#include "base/table.h"

#include "base/hash.h"

struct table_slot {
    uint64_t first;
    uint64_t second;
    void *value; /* NULL in a free slot */
};

static struct table_slot *find_slot(const struct table *table, uint64_t first, uint64_t second)
{
    for (uint64_t at = hash_word(hash_word(0, first), second);; at++) {
        struct table_slot *slot = &table->slots[at & (table->capacity - 1)];
        if (!slot->value || (slot->first == first && slot->second == second))
            return slot;
    }
}

static void grow(struct table *table)
{
    const struct table old = *table;
    table->capacity = old.capacity ? old.capacity * 2 : 32;
    table->slots = arena_allocate(table->arena, table->capacity, sizeof *table->slots);
    for (size_t i = 0; i < old.capacity; i++)
        if (old.slots[i].value)
            *find_slot(table, old.slots[i].first, old.slots[i].second) = old.slots[i];
}

void *table_at(struct table *table, uint64_t first, uint64_t second)
{
    if (table->count * 2 >= table->capacity)
        grow(table);
    struct table_slot *slot = find_slot(table, first, second);
    if (!slot->value) {
        void *value = arena_allocate(table->arena, 1, table->value_size);
        *slot = (struct table_slot){first, second, value};
        table->count++;
    }
    return slot->value;
}
