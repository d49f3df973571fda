/* Host stacks: a journal's frames, with the names and lines of symbols.json. */
#pragma once

#include "base/json.h"
#include "evidence/evidence.h"
#include "journal/reader.h"

/* Fills the event's stack. `symbols` may be NULL. */
void source_read_stack(struct arena *arena, const struct journal *journal,
                       const struct journal_failure_report *report, const json_t *symbols,
                       struct event *event);
