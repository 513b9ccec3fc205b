/* kernels/cpu/parallel.c - one OpenMP loop for the networks' operators and the aligner. */
#include "kernels/cpu/parallel.h"

#include <omp.h>
#include <sys/param.h>
#ifdef __x86_64__
#include <pmmintrin.h>
#endif

enum { PAGE_BYTES = 4096 };

/* Threads beyond the cores would only wait for each other. A team fitted to `tasks` would make OpenMP end threads, and
 * start them again for the next operator. */
int meros_cpu_team(const meros_device *device, int64_t tasks)
{
    if (tasks < 2) return 1;
    const int cores = omp_get_num_procs();
    return MIN(device->threads, cores);
}

void meros_cpu_parallel_among(meros_device *device, int threads, meros_cpu_task *task, const void *job, int64_t count,
                              size_t scratch_bytes)
{
    const size_t share = roundup(scratch_bytes, PAGE_BYTES);
    char *scratch = device->ops->allocate(device, share * threads);
    if (!scratch) return;
#pragma omp parallel num_threads(threads)
    {
#ifdef __x86_64__
        /* Softmax weights and SiLU tails reach denormals, which cost some x86 cores a hundred cycles each. */
        const unsigned float_mode = _mm_getcsr();
        _mm_setcsr(float_mode | _MM_FLUSH_ZERO_ON | _MM_DENORMALS_ZERO_ON);
#endif
        char *own = scratch + share * omp_get_thread_num();
#pragma omp for schedule(dynamic) nowait
        for (int64_t index = 0; index < count; index++) task(job, index, own);
#ifdef __x86_64__
        _mm_setcsr(float_mode);
#endif
    }
    device->ops->release(device, scratch);
}
