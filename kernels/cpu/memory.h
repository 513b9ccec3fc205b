/* kernels/cpu/memory.h - the CPU's entries in meros_ops that need no SIMD. */
#ifndef MEROS_CPU_MEMORY_H
#define MEROS_CPU_MEMORY_H
#include "kernels/ops.h"

enum { MEROS_CPU_SPARES = 32 };

/* What meros_cpu_open allocates, zeroed. */
typedef struct {
    meros_device device;
    void *spares[MEROS_CPU_SPARES]; /* large blocks that were released, oldest first */
    int spare_count;
    size_t spare_bytes, used_bytes;
} meros_cpu_device;

void meros_cpu_close(meros_device *device);
void *meros_cpu_allocate(meros_device *device, size_t bytes);
void meros_cpu_release(meros_device *device, void *memory);
void meros_cpu_copy(meros_device *device, void *to, const void *from, size_t bytes);
size_t meros_cpu_available(meros_device *device);

#endif
