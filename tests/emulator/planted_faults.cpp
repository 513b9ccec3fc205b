/* tests/emulator/planted_faults.cpp - the checks of accesses.h stop each kernel that has a fault, though it gives the
 * same result as its mended form, which they pass. */
#include <csignal>
#include <cstdio>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "kernels/cuda/simt.h"

enum { THREADS = 2 * WARP };

alignas(16) static int global[4 * THREADS];

static int *shared(void)
{
    return (int *)dynamic_shared();
}

static void read_after_write(bool is_mended)
{
    shared()[threadIdx.x] = 1;
    is_mended ? block_sync() : warp_sync();
    global[threadIdx.x] = shared()[threadIdx.x ^ WARP] != 0;
}

static void write_after_read(bool is_mended)
{
    __shared__ int flag;
    global[threadIdx.x] = flag > 1;
    if (is_mended) block_sync();
    if (threadIdx.x == 0) flag = 1;
}

static void within_a_warp(bool is_mended)
{
    shared()[threadIdx.x] = 1;
    is_mended ? warp_sync() : (void)shuffle(0, 0);
    global[threadIdx.x] = shared()[threadIdx.x ^ 1];
}

static void copy_without_barrier(bool is_mended)
{
    copy_async(shared() + 4 * threadIdx.x, global + THREADS);
    copy_commit();
    copy_wait<0>();
    if (is_mended) warp_sync();
    uint32_t four[4];
    load_matrices(four, shared() + 4 * (threadIdx.x ^ 1));
}

static void unwritten_memory(bool is_mended)
{
    if (!is_mended) emulator::poison(&global[THREADS + threadIdx.x], sizeof *global);
    shared()[threadIdx.x] = global[THREADS + threadIdx.x];
}

static int status_of(void (*kernel)(bool), bool is_mended)
{
    if (fork() == 0) {
        emulator::run_grid("planted", 2, THREADS, sizeof global, [=] { kernel(is_mended); });
        _exit(0);
    }
    int status = -1;
    wait(&status);
    return status;
}

int main()
{
    const rlimit no_core = {0, 0};
    setrlimit(RLIMIT_CORE, &no_core);
    int failures = 0, number = 0;
    for (const auto kernel :
         {read_after_write, write_after_read, within_a_warp, copy_without_barrier, unwritten_memory}) {
        const int faulty = status_of(kernel, false), mended = status_of(kernel, true);
        printf("kernel %d: status %d, and %d when mended\n", number++, faulty, mended);
        failures += !WIFSIGNALED(faulty) || WTERMSIG(faulty) != SIGABRT || mended != 0;
    }
    return failures != 0;
}
