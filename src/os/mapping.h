/* A file mapped for writing, whose content outlives the process. Safe in the recorder. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct os_mapping {
    void *bytes;
    size_t size;
    void *handle; /* for the platform's own use */
};

/*
 * Creates a new file of zeros and maps it. Its space is reserved first, because a write to a
 * mapping on a full disk kills the process. No file descriptor stays open. Returns 0, or an errno
 * value with no file left behind.
 */
int os_mapping_create(const char *path, size_t size, struct os_mapping *mapping);

void os_mapping_close(struct os_mapping *mapping);

/* Whether a process still holds the mapping that created this file, in any pid namespace. */
bool os_mapping_is_held(const char *path);
