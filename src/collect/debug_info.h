/* Names and lines for places in one executable or library. Reads local files only. */
#pragma once

#include "base/array.h"
#include "base/status.h"

struct source_place {
    const char *function; /* as the linker knows it, or NULL */
    const char *file;     /* or NULL */
    int line;
};

typedef ARRAY_OF(struct source_place) source_places;

/*
 * Refuses a file whose build id is not `build_id`, in hexadecimal, since its lines would be wrong.
 * An empty one matches a file that has none. Returns NULL on failure.
 */
struct debug_info *debug_info_open(struct arena *arena, const char *path, const char *build_id,
                                   struct status *status);

/* The call that returns to `file_offset`: innermost first, one place for each inlined function. */
source_places debug_info_locate(struct debug_info *info, uint64_t file_offset);

void debug_info_close(struct debug_info *info);
