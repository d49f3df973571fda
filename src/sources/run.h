#pragma once

#include "evidence/evidence.h"
#include "knowledge/knowledge.h"
#include "store/run.h"

/* All that the run's files say, with its events in order of time. */
struct evidence *source_read_run(struct arena *arena, const struct knowledge *knowledge,
                                 const struct stored_run *run);
