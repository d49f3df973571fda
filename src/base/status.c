#include "base/status.h"

#include <stdarg.h>
#include <stdio.h>

bool status_fail(struct status *status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(status->message, sizeof status->message, format, arguments);
    va_end(arguments);
    return false;
}
