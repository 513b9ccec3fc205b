/* kernels/cpu/memory.h - the CPU's entries in meros_ops that need no SIMD. */
#ifndef MEROS_CPU_MEMORY_H
#define MEROS_CPU_MEMORY_H
#include "kernels/ops.h"

void meros_cpu_close(meros_device *device);
void *meros_cpu_allocate(meros_device *device, size_t bytes);
void meros_cpu_release(meros_device *device, void *memory);
void meros_cpu_copy(meros_device *device, void *to, const void *from, size_t bytes);
size_t meros_cpu_available(meros_device *device);

#endif
