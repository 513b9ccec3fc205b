/* kernels/cpu/parallel.c - one OpenMP loop for all the networks' operators. */
#include "kernels/cpu/parallel.h"

#include <omp.h>
#ifdef __x86_64__
#include <pmmintrin.h>
#endif

enum { PAGE_BYTES = 4096 };

void meros_cpu_parallel(meros_device *device, meros_cpu_task *task, const void *job, int64_t count,
                        size_t scratch_bytes)
{
    /* Threads beyond the cores would only wait for each other. A team fitted to `count` would make OpenMP end
     * threads, and start them again for the next operator. */
    const int cores = omp_get_num_procs(), team = device->threads < cores ? device->threads : cores;
    const int threads = count > 1 ? team : 1;
    const size_t share = (scratch_bytes + PAGE_BYTES - 1) / PAGE_BYTES * PAGE_BYTES;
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
