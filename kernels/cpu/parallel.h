/* kernels/cpu/parallel.h - shares independent tasks among a device's threads. */
#ifndef MEROS_CPU_PARALLEL_H
#define MEROS_CPU_PARALLEL_H
#include "kernels/ops.h"

/* `scratch` is the calling thread's own: aligned to 64 bytes, not cleared. */
typedef void meros_cpu_task(const void *job, int64_t index, void *scratch);

/* The threads for so many tasks: all that the device has cores for, or one. */
int meros_cpu_team(const meros_device *device, int64_t tasks);

/* Runs tasks 0 .. count - 1, starting them in order, and returns when all are done. On x86, denormal numbers
 * count as zero inside a task. Does nothing on a device that has failed. */
void meros_cpu_parallel_among(meros_device *device, int threads, meros_cpu_task *task, const void *job, int64_t count,
                              size_t scratch_bytes);

static inline void meros_cpu_parallel(meros_device *device, meros_cpu_task *task, const void *job, int64_t count,
                                      size_t scratch_bytes)
{
    meros_cpu_parallel_among(device, meros_cpu_team(device, count), task, job, count, scratch_bytes);
}

#endif
