/* kernels/cpu/memory.c - host memory as a device's memory. */
#include "kernels/cpu/memory.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void meros_cpu_close(meros_device *device)
{
    free(device);
}

void *meros_cpu_allocate(meros_device *device, size_t bytes)
{
    if (meros_device_failed(device)) return NULL;
    void *memory = NULL;
    if (posix_memalign(&memory, 64, bytes ? bytes : 1) == 0) return memory;
    meros_fail(&device->error, MEROS_E_MEMORY, "out of memory: cannot allocate %zu bytes", bytes);
    return NULL;
}

void meros_cpu_release(meros_device *device, void *memory)
{
    (void)device;
    free(memory);
}

void meros_cpu_copy(meros_device *device, void *to, const void *from, size_t bytes)
{
    if (!meros_device_failed(device) && bytes) memcpy(to, from, bytes);
}

size_t meros_cpu_available(meros_device *device)
{
    (void)device;
    return (size_t)sysconf(_SC_AVPHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE);
}
