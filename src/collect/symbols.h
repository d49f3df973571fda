/* Turns the stacks in journals into names and lines, while the program's files are still there. */
#pragma once

#include "journal/reader.h"

/* Returns the text of symbols.json, which docs/store.md describes. */
const char *collect_symbols(struct arena *arena, const struct journal *const *journals,
                            size_t count);
