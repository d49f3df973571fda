/* Ordinary program faults, one for each argument. The tests find lines by their comments. */
#include <cassert>
#include <cstdio>
#include <cstring>
#include <sys/wait.h>
#include <unistd.h>

__global__ void fill(int *values)
{
    values[threadIdx.x] = 1;
}

__global__ void scale(int *values)
{
    values[threadIdx.x] *= 2;
}

__global__ void scatter(int *values, size_t stride)
{
    values[threadIdx.x * stride] = 1;
}

__global__ void check_label(int label)
{
    assert(label < 10);
}

static int *values;

static int illegal_access()
{
    scale<<<1, 32>>>(values);
    scatter<<<1, 32>>>(values, size_t(1) << 36);
    cudaError_t error = cudaDeviceSynchronize(); // meets the illegal access
    for (int i = 0; i < 5; i++)
        cudaMemset(values, 0, sizeof *values);
    return error != cudaSuccess;
}

static int second_stream()
{
    cudaStream_t first, second;
    cudaEvent_t done;
    cudaStreamCreateWithFlags(&first, cudaStreamNonBlocking);
    cudaStreamCreateWithFlags(&second, cudaStreamNonBlocking);
    cudaEventCreate(&done);
    scale<<<1, 32, 0, first>>>(values);
    cudaEventRecord(done, first);
    while (cudaEventQuery(done) == cudaErrorNotReady)
        continue;
    scatter<<<1, 32, 0, second>>>(values, size_t(1) << 36);
    return cudaStreamSynchronize(second) != cudaSuccess;
}

static int device_assert()
{
    int value;
    check_label<<<1, 1>>>(12);
    cudaError_t error = cudaMemcpy(&value, values, 4, cudaMemcpyDeviceToHost); // meets the assert
    return error != cudaSuccess;
}

static int bad_launch()
{
    scale<<<1, 4096>>>(values); // is refused
    return cudaDeviceSynchronize() != cudaSuccess;
}

static int out_of_memory()
{
    char *cache;
    return cudaMalloc(&cache, size_t(1) << 44) != cudaSuccess; // asks too much
}

static int use_after_fork()
{
    int status;
    if (fork() == 0)
        _exit(cudaMalloc(&values, 4096) != cudaSuccess);
    return wait(&status) < 0 || status != 0;
}

int main(int count, char **arguments)
{
    static const struct {
        const char *name;
        int (*plant)();
    } faults[] = {
        {"illegal-access", illegal_access}, {"second-stream", second_stream},
        {"assert", device_assert},          {"bad-launch", bad_launch},
        {"out-of-memory", out_of_memory},   {"fork", use_after_fork},
    };
    if (cudaMalloc(&values, 4096) != cudaSuccess)
        return 1;
    fill<<<1, 32>>>(values);
    if (cudaGetLastError() != cudaSuccess || cudaDeviceSynchronize() != cudaSuccess)
        return 1;
    for (const auto &fault : faults)
        if (count > 1 && strcmp(arguments[1], fault.name) == 0)
            return fault.plant();
    return 0;
}
