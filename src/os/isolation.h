#pragma once

#include <stdbool.h>

/*
 * Runs `work` in a copy of this process, so that its crash or hang cannot become ours. Returns
 * whether it ran to its end within the time.
 */
bool os_run_isolated(void (*work)(void *context), void *context, unsigned seconds);
