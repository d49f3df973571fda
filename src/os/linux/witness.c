#include "os/linux/witness.h"

#include "base/calendar.h"

#include <dirent.h>
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define WITNESS_NAME "ff-witness"

void close_descriptors_from(int first)
{
    DIR *folder = opendir("/proc/self/fd");
    if (!folder) {
        enum {
            USUAL_LIMIT = 1024
        };
        for (int descriptor = first; descriptor < USUAL_LIMIT; descriptor++)
            close(descriptor);
        return;
    }
    for (const struct dirent *entry; (entry = readdir(folder));) {
        int descriptor = (int)strtol(entry->d_name, NULL, 10);
        if (descriptor >= first && descriptor != dirfd(folder))
            close(descriptor);
    }
    closedir(folder);
}

/* `pkill firstfault` must miss the witness, or the signal would seem to have reached everyone. */
static void change_name(char **command)
{
    prctl(PR_SET_NAME, WITNESS_NAME);
    while (command[1])
        command++;
    char *start = program_invocation_name;
    size_t size = (size_t)(*command + strlen(*command) - start);
    memset(start, 0, size);
    snprintf(start, size, WITNESS_NAME);
}

static _Noreturn void answer_until_dismissed(int socket)
{
    dup2(socket, STDIN_FILENO);
    close_descriptors_from(STDOUT_FILENO);
    for (int signal; read(STDIN_FILENO, &signal, sizeof signal) == sizeof signal;) {
        sigset_t wanted;
        sigemptyset(&wanted);
        sigaddset(&wanted, signal);
        /* systemd signals the processes of a service one by one. */
        const struct timespec patience = {.tv_nsec = 20 * MILLISECOND};
        bool saw = sigtimedwait(&wanted, NULL, &patience) == signal;
        if (write(STDIN_FILENO, &saw, sizeof saw) != sizeof saw)
            break;
    }
    _exit(0);
}

struct witness witness_start(char **command)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return (struct witness){.socket = -1};
    pid_t pid = fork();
    if (pid == 0) {
        change_name(command);
        answer_until_dismissed(ends[1]);
    }
    close(ends[1]);
    if (pid < 0)
        close(ends[0]);
    return (struct witness){.pid = pid, .socket = pid < 0 ? -1 : ends[0]};
}

bool witness_saw(struct witness *witness, int signal)
{
    enum {
        PATIENCE_MILLISECONDS = 2000
    };
    bool saw = false;
    struct pollfd answer = {.fd = witness->socket, .events = POLLIN};
    if (witness->socket < 0)
        return false;
    if (send(witness->socket, &signal, sizeof signal, MSG_NOSIGNAL) != sizeof signal ||
        poll(&answer, 1, PATIENCE_MILLISECONDS) != 1 ||
        read(witness->socket, &saw, sizeof saw) != sizeof saw)
        witness_dismiss(witness);
    return saw;
}

void witness_dismiss(struct witness *witness)
{
    if (witness->socket >= 0)
        close(witness->socket);
    if (witness->pid > 0 && kill(witness->pid, SIGKILL) == 0)
        waitpid(witness->pid, NULL, 0);
    *witness = (struct witness){.socket = -1};
}
