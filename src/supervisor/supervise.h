/* Runs one command under the recorder. */
#pragma once

#include "os/child.h"

struct supervision {
    enum os_start start;
    int error; /* an errno value, unless it started */
    struct os_ending ending;
};

/*
 * `store` may be NULL for the default one. `command` is the tail of main()'s arguments. If nothing
 * can be recorded, says why and becomes the command.
 */
struct supervision supervise(const char *store, char **command);
