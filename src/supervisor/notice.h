#pragma once

#include "base/text.h"

/* One line on standard error, after "firstfault: ". Whatever it quotes is made safe to show. */
void notice(const char *format, ...) PRINTF_LIKE(1, 2);
