/* Prints the median time to launch one empty kernel, in nanoseconds. gpu_overhead.py runs it. */
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <vector>

__global__ void empty()
{
}

int main()
{
    const int warm_up = 5, rounds = 45, launches = 5000;
    std::vector<double> nanoseconds;
    for (int round = -warm_up; round < rounds; round++) {
        auto start = std::chrono::steady_clock::now();
        for (int i = 0; i < launches; i++)
            empty<<<1, 1>>>();
        if (cudaGetLastError() != cudaSuccess || cudaDeviceSynchronize() != cudaSuccess)
            return 1;
        std::chrono::duration<double, std::nano> took = std::chrono::steady_clock::now() - start;
        if (round >= 0)
            nanoseconds.push_back(took.count() / launches);
    }
    std::sort(nanoseconds.begin(), nanoseconds.end());
    std::printf("%.1f\n", nanoseconds[rounds / 2]);
}
