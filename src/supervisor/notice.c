#include "supervisor/notice.h"

#include <stdarg.h>
#include <stdio.h>

void notice(const char *format, ...)
{
    char line[8192];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);

    struct arena arena = {0};
    fprintf(stderr, "firstfault: %s\n", text_clean(&arena, line));
    arena_release(&arena);
}
