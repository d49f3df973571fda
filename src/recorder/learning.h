#pragma once

#include "journal/format.h"

/* Remembers the handles, names and places that a successful call has shown, and completes it. */
void learn_from_success(struct journal_call *call, uint8_t role, const uint64_t *words);
