/* kernels/cpu/parallel.h - shares independent tasks among a device's threads. */
#ifndef MEROS_CPU_PARALLEL_H
#define MEROS_CPU_PARALLEL_H
#include "kernels/ops.h"

/* `scratch` is the calling thread's own: aligned to 64 bytes, not cleared. */
typedef void meros_cpu_task(const void *job, int64_t index, void *scratch);

/* Runs tasks 0 .. count - 1, starting them in order, and returns when all are done. Inside a task,
 * denormal numbers count as zero. Does nothing on a device that has failed. */
void meros_cpu_parallel(meros_device *device, meros_cpu_task *task, const void *job, int64_t count,
                        size_t scratch_bytes);

#endif
