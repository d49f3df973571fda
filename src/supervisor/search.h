#pragma once

#include "knowledge/knowledge.h"

struct search_result {
    const char *folder;
    size_t later_runs;   /* that started after its fault */
    size_t runs_skipped; /* undiagnosed, and too old to be looked at */
};

/*
 * The incident or run with the store's newest fault, or if there is none, its newest run. A
 * restart must not hide the fault before it, and a run with no supervisor has no incident.
 */
bool search_store(struct arena *arena, const struct knowledge *knowledge, const char *store,
                  struct search_result *result, struct status *status);
