/* Another tool that wraps functions with RTLD_NEXT, and a library with a name like the driver's. */
#include "sim/api.h"

#include <dlfcn.h>
#include <stdio.h>
#include <unistd.h>

int cuFileRead(void);
void *look_up_from_library(void *handle, const char *name);

int cuFileRead(void)
{
    return 42;
}

/* If RTLD_NEXT were taken from the recorder's place, this would find itself and never return. */
pid_t getppid(void)
{
    pid_t (*next)(void) = (pid_t(*)(void))dlsym(RTLD_NEXT, "getppid");
    return next == getppid ? -1 : next() + 1;
}

cu_result cuInit(uint32_t flags)
{
    cu_result (*next)(uint32_t) = (cu_result(*)(uint32_t))dlsym(RTLD_NEXT, "cuInit");
    puts("interposer saw cuInit");
    return next ? next(flags) : CU_NOT_FOUND;
}

void *look_up_from_library(void *handle, const char *name)
{
    void *volatile found = dlsym(handle, name); /* no tail call: the caller must be this library */
    return found;
}
