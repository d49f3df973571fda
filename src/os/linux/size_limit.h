#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <sys/resource.h>

/* Growing a file past RLIMIT_FSIZE raises SIGXFSZ, which kills by default. Ask first. */
static inline bool exceeds_file_size_limit(size_t size)
{
    struct rlimit limit;
    return getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur < size;
}
