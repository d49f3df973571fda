/* Reaches the driver by the route that is named, and meets a fault. Exits 2 if a call misbehaves.
 */
#include "sim/api.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    VERSION = 13000
};

static const char *route;

#define REQUIRE(condition) require(condition, #condition)

static void require(bool holds, const char *condition)
{
    if (holds)
        return;
    fprintf(stderr, "routes: not so: %s\n", condition);
    exit(2);
}

static void *resolve(const char *name, int32_t version, uint64_t flags)
{
    typedef cu_result resolver(const char *, void **, int32_t, uint64_t, int32_t *);
    resolver *first = (resolver *)dlsym(dlopen(DRIVER_LIBRARY, RTLD_LAZY), "cuGetProcAddress_v2");
    /* As the runtime does, asks the resolver for itself. */
    void *second = NULL;
    void *found = NULL;
    REQUIRE(first("cuGetProcAddress", &second, VERSION, 0, NULL) == CU_OK && second);
    REQUIRE(((resolver *)second)(name, &found, version, flags, NULL) == CU_OK);
    return found;
}

static void *find(const char *name, const char *symbol, void *linked)
{
    if (strcmp(route, "linked") == 0)
        return linked;
    if (strcmp(route, "dlsym") == 0)
        return dlsym(dlopen(DRIVER_LIBRARY, RTLD_LAZY), symbol);
    if (strcmp(route, "default") == 0 || strcmp(route, "next") == 0)
        return dlsym(route[0] == 'd' ? RTLD_DEFAULT : RTLD_NEXT, symbol);
    return resolve(name, VERSION, strcmp(route, "per-thread") ? 0 : CU_RESOLVE_PER_THREAD_STREAM);
}

#define DRIVER(name, suffix)                                                                       \
    ((__typeof__(name##suffix) *)find(#name, #name #suffix, (void *)name##suffix))

static void check_variants(void)
{
    uint32_t narrow = 1;
    REQUIRE(!resolve("cuNoSuchFunction", VERSION, 0));
    REQUIRE(!resolve("cuLaunchKernelEx", 11000, 0));
    REQUIRE(resolve("cuMemAlloc", 3010, 0) != resolve("cuMemAlloc", VERSION, 0));
    REQUIRE(((__typeof__(cuMemAlloc) *)resolve("cuMemAlloc", 3010, 0))(&narrow, 8) && !narrow);
    Dl_info owner;
    REQUIRE(dladdr(resolve("cuGetExportTable", VERSION, 0), &owner) &&
            strstr(owner.dli_fname, DRIVER_LIBRARY_STEM));
}

int main(int count, char **arguments)
{
    route = count > 1 ? arguments[1] : "linked";
    cu_handle context;
    cu_handle module;
    cu_handle kernel;
    uint64_t address;
    errno = EDOM;
    REQUIRE(DRIVER(cuInit, )(0) == CU_OK && errno == EDOM);
    REQUIRE(DRIVER(cuDevicePrimaryCtxRetain, )(&context, 0) == CU_OK);
    REQUIRE(DRIVER(cuCtxSetCurrent, )(context) == CU_OK);
    if (strcmp(route, "variants") == 0) {
        check_variants();
        return 0;
    }
    REQUIRE(DRIVER(cuModuleLoadData, )(&module, "image") == CU_OK);
    REQUIRE(DRIVER(cuLibraryGetKernel, )(&kernel, module, "_ZN4pose5scaleIfEEvPT_") == CU_OK);
    REQUIRE(DRIVER(cuMemAlloc, _v2)(&address, 4096) == CU_OK);
    double sum = 0;
    REQUIRE(DRIVER(cuFunctionOfTheFuture, )(&sum, 1, 2, 3, 4, 5, 6, 7, 8, 0.5, 0.25F) == CU_OK);
    REQUIRE(sum == 205);

    const struct cu_launch_config config = {{7, 6, 5}, {4, 3, 2}, .shared_bytes = 128};
    if (count > 2)
        REQUIRE(DRIVER(cuLaunchKernelEx, )(&config, kernel, NULL, NULL) == CU_OK);
    else
        REQUIRE(DRIVER(cuLaunchKernel, )(kernel, 7, 6, 5, 4, 3, 2, 128, 0, NULL, NULL) == CU_OK);
    cu_result (*wait)(cu_handle) = DRIVER(cuStreamSynchronize, );
    errno = EDOM;
    cu_result result = wait(0); /* the wait */
    REQUIRE(errno == EDOM);
    return result != CU_OK;
}
