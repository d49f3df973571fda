/* Modules and kernels. No code is ever run: any image loads, and has a kernel of any name. */
#include "sim/gate.h"

#include <stdio.h>

cu_result cuModuleLoadData(cu_handle *module, const void *image)
{
    ENTER(NEEDS_CONTEXT);
    if (!image)
        return FAIL(CU_INVALID_VALUE, "The image is NULL");
    struct object *loaded = object_new(OBJECT_MODULE, current_context);
    snprintf(loaded->name, sizeof loaded->name, "%s", (const char *)image);
    *module = object_handle(loaded);
    return CU_OK;
}

cu_result cuModuleUnload(cu_handle module)
{
    ENTER(NEEDS_CONTEXT);
    if (!object_find(module, OBJECT_MODULE))
        return FAIL(CU_INVALID_HANDLE, "The module is not valid");
    object_free(object_find(module, OBJECT_MODULE));
    return CU_OK;
}

static cu_result look_up(const char *symbol, enum object_kind kind, cu_handle module,
                         const char *name, cu_handle *found)
{
    struct object *owner = object_find(module, OBJECT_MODULE);
    if (!owner)
        return gate_fail(symbol, CU_INVALID_HANDLE, "The module is not valid");
    struct object *kernel = object_new(kind, owner);
    snprintf(kernel->name, sizeof kernel->name, "%s", name ? name : owner->name);
    *found = object_handle(kernel);
    return CU_OK;
}

cu_result cuModuleGetFunction(cu_handle *function, cu_handle module, const char *name)
{
    ENTER(NEEDS_CONTEXT);
    return look_up(__func__, OBJECT_FUNCTION, module, name, function);
}

/* Gives one function, named by the module's image: a handle that comes with no name. */
cu_result cuModuleEnumerateFunctions(cu_handle *functions, uint32_t count, cu_handle module)
{
    ENTER(NEEDS_CONTEXT);
    return count ? look_up(__func__, OBJECT_FUNCTION, module, NULL, functions) : CU_OK;
}

/* A module serves as a library. */
cu_result cuLibraryGetKernel(cu_handle *kernel, cu_handle library, const char *name)
{
    ENTER(NEEDS_INIT);
    return look_up(__func__, OBJECT_KERNEL, library, name, kernel);
}

static cu_result name_of(const char *symbol, const struct object *kernel, const char **name)
{
    if (!kernel)
        return gate_fail(symbol, CU_INVALID_HANDLE, "The handle is not valid");
    *name = kernel->name;
    return CU_OK;
}

cu_result cuFuncGetName(const char **name, cu_handle function)
{
    ENTER(NEEDS_CONTEXT);
    return name_of(__func__, object_find(function, OBJECT_FUNCTION), name);
}

cu_result cuKernelGetName(const char **name, cu_handle kernel)
{
    ENTER(NEEDS_CONTEXT);
    return name_of(__func__, object_find(kernel, OBJECT_KERNEL), name);
}
