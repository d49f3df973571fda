/* A library that is linked to the driver, and is loaded late and privately. */
#include "sim/api.h"

int warm_cache(size_t bytes);

static inline __attribute__((always_inline)) bool reserve(size_t bytes)
{
    uint64_t address;
    return cuMemAlloc_v2(&address, bytes) == CU_OK; /* the call */
}

int warm_cache(size_t bytes)
{
    return reserve(bytes) ? 0 : -1; /* the inlined call */
}
