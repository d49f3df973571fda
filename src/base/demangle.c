#include "base/demangle.h"

#include "base/text.h"

#include <stdlib.h>
#include <string.h>

#define HAVE_DECL_BASENAME 1 /* or libiberty declares its own */
#include <libiberty/demangle.h>

const char *demangle(struct arena *arena, const char *symbol)
{
    char *readable = text_starts_with(symbol, "_Z") ? cplus_demangle_v3(symbol, DMGL_ANSI) : NULL;
    const char *name = readable ? text_copy(arena, readable) : symbol;
    free(readable);
    return name;
}
