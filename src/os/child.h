/* Runs a program so that, to it and to whoever started us, we are as good as not there. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct os_ending {
    int status;          /* if it exited */
    int signal;          /* or 0 */
    bool stop_requested; /* it was asked to stop first, as by SIGTERM or Ctrl-C */
};

enum os_start {
    OS_STARTED,
    OS_NO_PROCESS, /* we could not make one */
    OS_NO_PROGRAM, /* the command could not be run */
};

/*
 * Starts `command`, which must be the tail of main()'s own arguments, with our streams, terminal
 * and environment. We keep only standard error, and from here on no signal interrupts us. There
 * is one child for each process. Sets `pid`, or else `error` to an errno value.
 */
enum os_start os_child_start(char **command, uint32_t *pid, int *error);

/* Passes signals on until the child ends. As PID 1, reaps orphans too. */
struct os_ending os_child_wait(void);

/* Dies by the same signal, where that can be done. Otherwise returns the status to exit with. */
int os_imitate_ending(struct os_ending ending);

/* Becomes `command`. Returns only on failure, with an errno value. */
int os_become(char **command);

/* For this process and what it starts. Returns false if there is no memory. */
bool os_set_environment(const char *name, const char *value);
