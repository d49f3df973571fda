/* cmocka, and a folder for a test's files. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/array.h"
#include "base/text.h"

/* Each test has it as `arena`, and whatever it allocates is freed when the program ends. */
static struct arena test_arena;
static struct arena *const arena = &test_arena;

#define TEST(name) static void name(void **state __attribute__((unused)))

static inline int release_arena(void **state)
{
    (void)state;
    arena_release(arena);
    return 0;
}
