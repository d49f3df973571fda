/* A folder for a test's files, below the working folder, with a name that is not ASCII. */
#pragma once

#include "os/clock.h"
#include "os/file.h"
#include "unit.h"

#include <inttypes.h>

static const char *scratch_folder;

static inline const char *scratch(const char *name)
{
    return text_format(arena, "%s/%s", scratch_folder, name);
}

static inline int make_scratch(void **state)
{
    (void)state;
    scratch_folder = text_format(arena, "scratch-\xc3\xa9-%" PRIx64, os_ticks());
    return os_make_folder(scratch_folder);
}

static inline int remove_tree(const char *path) // NOLINT(misc-no-recursion)
{
    text_array names = {0};
    os_list_folder(arena, path, &names);
    ARRAY_EACH (const char, name, &names)
        remove_tree(text_format(arena, "%s/%s", path, name));
    return os_remove(path);
}

static inline int remove_scratch(void **state)
{
    return remove_tree(scratch_folder) | release_arena(state);
}
