/*
 * What the recorder adds to one call. Run it under `firstfault run`.
 *
 * Each function is called both through the recorder and directly, in alternating rounds of one
 * process. The driver is the simulated one, whose calls take a few nanoseconds, so the difference
 * is the recorder's whole cost with a warm cache. bench/launch_loop.cu measures a real GPU.
 */
#include "base/array.h"
#include "base/text.h"
#include "os/clock.h"
#include "os/file.h"
#include "sim/api.h"

#include <dlfcn.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    ROUNDS = 41,
    CALLS = 100000,
    RECORDED_BUDGET = 40,
    QUIET_BUDGET = 5
};

struct worker {
    pthread_t thread;
    size_t processor;
    cu_handle stream;
    cu_handle event;
    double nanoseconds[2][ROUNDS]; /* direct, and through the recorder */
};

static cu_handle context;
static cu_handle kernel;
static pthread_barrier_t in_step;

static void launch(void *function, const struct worker *worker)
{
    for (int i = 0; i < CALLS; i++)
        ((cu_launch *)function)(kernel, 1, 1, 1, 32, 1, 1, 0, worker->stream, NULL, NULL);
}

static void record(void *function, const struct worker *worker)
{
    for (int i = 0; i < CALLS; i++)
        ((cu_result(*)(cu_handle, cu_handle))function)(worker->event, worker->stream);
}

static void wait(void *function, const struct worker *worker)
{
    for (int i = 0; i < CALLS; i++)
        ((cu_result(*)(cu_handle))function)(worker->stream);
}

static void get(void *function, const struct worker *worker)
{
    (void)worker;
    cu_handle current;
    for (int i = 0; i < CALLS; i++)
        ((cu_result(*)(cu_handle *))function)(&current);
}

static void poll(void *function, const struct worker *worker)
{
    for (int i = 0; i < CALLS; i++)
        ((cu_result(*)(cu_handle))function)(worker->event);
}

static const struct subject {
    const char *symbol;
    void *recorded;
    void (*repeat)(void *function, const struct worker *worker);
    int budget;
} subjects[] = {
    {"cuLaunchKernel", (void *)cuLaunchKernel, launch, RECORDED_BUDGET},
    {"cuEventRecord", (void *)cuEventRecord, record, RECORDED_BUDGET},
    {"cuStreamSynchronize", (void *)cuStreamSynchronize, wait, RECORDED_BUDGET},
    {"cuCtxGetCurrent", (void *)cuCtxGetCurrent, get, QUIET_BUDGET},
    {"cuEventQuery", (void *)cuEventQuery, poll, QUIET_BUDGET},
};

static const struct subject *subject;
static void *direct;

/* The C library's own dlsym goes round the recorder's. */
static void *find_directly(const char *symbol)
{
    void *(*lookup)(void *, const char *) = (void *(*)(void *, const char *))dlvsym(
        dlopen("libc.so.6", RTLD_LAZY | RTLD_NOLOAD), "dlsym", "GLIBC_2.2.5");
    return lookup ? lookup(dlopen(DRIVER_LIBRARY, RTLD_LAZY | RTLD_NOLOAD), symbol) : NULL;
}

static void *work(void *argument)
{
    struct worker *worker = argument;
    cpu_set_t own;
    CPU_ZERO(&own);
    CPU_SET(worker->processor, &own);
    sched_setaffinity(0, sizeof own, &own);
    if (cuCtxSetCurrent(context) || cuStreamCreate(&worker->stream, CU_NON_BLOCKING_STREAM) ||
        cuEventCreate(&worker->event, 0))
        abort();
    for (int round = 0; round < ROUNDS; round++) {
        for (int recorded = 0; recorded <= 1; recorded++) {
            pthread_barrier_wait(&in_step);
            int64_t start = os_steady_time();
            subject->repeat(recorded ? subject->recorded : direct, worker);
            worker->nanoseconds[recorded][round] = (double)(os_steady_time() - start) / CALLS;
        }
    }
    return NULL;
}

static int by_value(const void *left, const void *right)
{
    return (*(const double *)left > *(const double *)right) -
           (*(const double *)left < *(const double *)right);
}

/* The mean over the threads of each one's median round. */
static double typical(struct worker *workers, unsigned count, int recorded)
{
    double sum = 0;
    for (unsigned i = 0; i < count; i++) {
        qsort(workers[i].nanoseconds[recorded], ROUNDS, sizeof(double), by_value);
        sum += workers[i].nanoseconds[recorded][ROUNDS / 2];
    }
    return sum / count;
}

/* One processor of each core that we may use, so that no two threads share a core. */
static unsigned find_cores(size_t processors[CPU_SETSIZE])
{
    cpu_set_t allowed;
    cpu_set_t taken;
    unsigned count = 0;
    CPU_ZERO(&taken);
    sched_getaffinity(0, sizeof allowed, &allowed);
    for (size_t processor = 0; processor < CPU_SETSIZE; processor++) {
        if (!CPU_ISSET(processor, &allowed))
            continue;
        struct arena arena = {0};
        char *siblings;
        size_t size;
        const char *path = text_format(
            &arena, "/sys/devices/system/cpu/cpu%zu/topology/thread_siblings_list", processor);
        size_t core = os_read_file(&arena, path, OS_PATH_SIZE, &siblings, &size)
                          ? processor
                          : strtoul(siblings, NULL, 10);
        arena_release(&arena);
        if (!CPU_ISSET(core, &taken))
            processors[count++] = processor;
        CPU_SET(core, &taken);
    }
    return count;
}

static void measure(const size_t *processors, unsigned threads)
{
    struct arena arena = {0};
    struct worker *workers = arena_allocate(&arena, threads, sizeof *workers);
    for (unsigned i = 0; i < threads; i++)
        workers[i].processor = processors[i];
    pthread_barrier_init(&in_step, NULL, threads);
    for (unsigned i = 1; i < threads; i++)
        if (pthread_create(&workers[i].thread, NULL, work, &workers[i]) != 0)
            abort();
    work(&workers[0]);
    for (unsigned i = 1; i < threads; i++)
        pthread_join(workers[i].thread, NULL);
    pthread_barrier_destroy(&in_step);

    double alone = typical(workers, threads, 0);
    double recorded = typical(workers, threads, 1);
    printf("| %-19s | %7u | %6.1f | %8.1f | %5.1f | %6d | %9.2f |\n", subject->symbol, threads,
           alone, recorded, recorded - alone, subject->budget,
           (recorded - alone) / subject->budget);
    arena_release(&arena);
}

static double clock_cost(void)
{
    int64_t start = os_steady_time();
    for (int i = 0; i < CALLS; i++)
        os_ticks();
    return (double)(os_steady_time() - start) / CALLS;
}

int main(void)
{
    cu_handle module;
    if (cuInit(0) || cuDevicePrimaryCtxRetain(&context, 0) || cuCtxSetCurrent(context) ||
        cuModuleLoadData(&module, "") || cuModuleGetFunction(&kernel, module, "empty") ||
        !find_directly("cuInit") || find_directly("cuInit") == (void *)cuInit) {
        fputs("per_call: needs the simulated driver, and to be run by firstfault run\n", stderr);
        return 1;
    }
    size_t processors[CPU_SETSIZE] = {0};
    const unsigned thread_counts[] = {1, find_cores(processors)};

    puts("| Nanoseconds a call  | Threads | Direct | Recorded | Added | Budget | Of budget |\n"
         "|---------------------|--------:|-------:|---------:|------:|-------:|----------:|");
    for (size_t i = 0; i < COUNT_OF(thread_counts); i++) {
        for (subject = subjects; subject < subjects + COUNT_OF(subjects); subject++) {
            direct = find_directly(subject->symbol);
            measure(processors, thread_counts[i]);
        }
    }
    printf("\nOne reading of the cycle counter: %.1f ns\n", clock_cost());
    return 0;
}
