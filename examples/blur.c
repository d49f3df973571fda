/*
 * A small program with a common bug: one of its kernels is given a null pointer, and the error
 * comes back from an innocent call. With --probe it only says whether there is a GPU.
 */
#include "sim/api.h"

#include <stdio.h>
#include <string.h>

#define STORING_KERNEL(name)                                                                       \
    ".visible .entry " name "(.param .u64 image) {\n"                                              \
    "  .reg .u64 %address;\n"                                                                      \
    "  ld.param.u64 %address, [image];\n"                                                          \
    "  st.global.u32 [%address], 1;\n"                                                             \
    "  ret;\n"                                                                                     \
    "}\n"

static const char ptx[] = ".version 6.0\n.target sm_50\n.address_size 64\n" //
    STORING_KERNEL("decode") STORING_KERNEL("blur");

enum {
    IMAGE_BYTES = 4096,
    FRAMES = 3,
    FRAME_WITH_NO_IMAGE = 2
};

static void launch(cu_handle kernel, uint64_t image)
{
    void *parameters[] = {&image};
    cuLaunchKernel(kernel, 4, 1, 1, 256, 1, 1, 0, 0, parameters, NULL);
}

static bool fetch_result(uint64_t image)
{
    static char pixels[IMAGE_BYTES];
    cu_result result = cuMemcpyDtoH_v2(pixels, image, sizeof pixels);
    if (result != CU_OK)
        fprintf(stderr, "blur: cannot copy the result: CUDA error %d\n", result);
    return result == CU_OK;
}

int main(int count, char **arguments)
{
    cu_handle context;
    if (cuInit(0) || cuDevicePrimaryCtxRetain(&context, 0) || cuCtxSetCurrent(context))
        return 1;
    if (count > 1 && strcmp(arguments[1], "--probe") == 0)
        return 0;

    cu_handle module;
    cu_handle decode;
    cu_handle blur;
    uint64_t image;
    if (cuModuleLoadData(&module, ptx) || cuModuleGetFunction(&decode, module, "decode") ||
        cuModuleGetFunction(&blur, module, "blur") || cuMemAlloc_v2(&image, IMAGE_BYTES))
        return 1;

    bool well = true;
    for (int frame = 0; well && frame < FRAMES; frame++) {
        launch(decode, image);
        cuCtxSynchronize();
        launch(blur, frame == FRAME_WITH_NO_IMAGE ? 0 : image);
        well = fetch_result(image);
    }
    cuMemFree_v2(image);
    cuModuleUnload(module);
    return !well;
}
