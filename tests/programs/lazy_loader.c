/* A library with a cuInit of its own, which loads the driver on demand. */
#include "sim/api.h"

#include <dlfcn.h>

cu_result start_cuda(void);

cu_result cuInit(uint32_t flags)
{
    return ((cu_result(*)(uint32_t))dlsym(dlopen(DRIVER_LIBRARY, RTLD_LAZY), "cuInit"))(flags);
}

cu_result start_cuda(void)
{
    cu_result (*volatile through_the_loader)(uint32_t) = cuInit;
    return through_the_loader(0);
}
