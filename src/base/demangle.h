#pragma once

#include "base/arena.h"

/* A C++ symbol as its author wrote it, without parameters. Any other name is returned as it is. */
const char *demangle(struct arena *arena, const char *symbol);
