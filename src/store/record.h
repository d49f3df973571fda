/* run.json: what the supervisor saw of a run from outside. */
#pragma once

#include "base/array.h"
#include "base/status.h"

struct run_record {
    const char *id;
    text_array command;
    const char *boot;
    uint32_t pid;
    int64_t started; /* nanoseconds since 1970 */

    int64_t ended; /* 0 while it runs, and for ever if the supervisor died */
    int status;
    int signal;
    bool stop_requested;

    /* The run was diagnosed when it had this many journals, with all their writers gone. */
    bool settled;
    size_t settled_journals;
};

bool record_write(struct arena *arena, const char *folder, const struct run_record *record,
                  struct status *status);

enum record_state {
    RECORD_ABSENT,
    RECORD_READ,
    RECORD_UNREADABLE
};

enum record_state record_read(struct arena *arena, const char *folder, struct run_record *record,
                              struct status *status);
