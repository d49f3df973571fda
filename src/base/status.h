/* Why an operation failed, in words that can be shown to the user. */
#pragma once

#include "base/text.h"

#include <stdbool.h>

struct status {
    char message[1024];
};

/* Stores the reason and returns false, so that a caller can `return status_fail(...)`. */
bool status_fail(struct status *status, const char *format, ...) PRINTF_LIKE(2, 3);
