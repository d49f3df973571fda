/* Prints what dlsym and dlerror do. The output must be the same with the recorder and without. */
#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

extern int cuMemFree_v2(unsigned long address) __attribute__((weak));

static void show(const char *label, const void *found)
{
    const char *error = dlerror();
    printf("%s: %s, %s", label, found ? "found" : "null", error ? error : "no error");
    printf(", then %s\n", dlerror() ? "another" : "none");
}

int main(int count, char **arguments)
{
    printf("weak reference: %s\n", cuMemFree_v2 ? "bound" : "null");
    show("error at start", NULL);
    show("absent driver, default", dlsym(RTLD_DEFAULT, "cuMemAlloc_v2"));
    show("absent driver, next", dlsym(RTLD_NEXT, "cuMemAlloc_v2"));
    show("absent driver, program", dlsym(dlopen(NULL, RTLD_LAZY), "cuMemAlloc_v2"));
    show("absent name", dlsym(RTLD_DEFAULT, "no_such_function"));
    show("libc, next", dlsym(RTLD_NEXT, "puts"));

    void *driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_LOCAL);
    errno = EDOM;
    show("private driver", dlsym(driver, "cuMemAlloc_v2"));
    printf("errno kept: %d\n", errno == EDOM);
    show("private driver, absent name", dlsym(driver, "cuNoSuchFunction"));
    show("private driver, default", dlsym(RTLD_DEFAULT, "cuMemAlloc_v2"));
    const void *before = dlsym(driver, "cuMemAlloc_v2");
    printf("stable: %d\n", before == dlsym(driver, "cuMemAlloc_v2"));
    printf("left unread: %p\n", dlsym(driver, "cuNoSuchFunction"));
    show("success clears an old error", dlsym(driver, "cuInit"));

    void *library = count > 1 ? dlopen(arguments[1], RTLD_LAZY | RTLD_LOCAL) : NULL;
    if (!library)
        return 1;
    void *(*from_library)(void *, const char *) =
        (void *(*)(void *, const char *))dlsym(library, "look_up_from_library");
    show("own symbol, from a private library", from_library(RTLD_DEFAULT, "cuFileRead"));
    show("the one after it", from_library(RTLD_NEXT, "cuFileRead"));
    Dl_info owner;
    dladdr(dlsym(library, "cuFileRead"), &owner);
    printf("not wrapped: %s\n", owner.dli_sname);
    printf("chain intact: %d\n", getppid() > 0);
    return 0;
}
