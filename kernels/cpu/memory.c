/* kernels/cpu/memory.c - host memory as a device's memory. Every batch asks for much the same large blocks, and
 * fresh pages make all threads queue in the kernel, so a batch's worth of released blocks is kept for the next. */
#include "kernels/cpu/memory.h"

#include <malloc.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { CACHE_LINE = 64, HUGE_PAGE = 2 << 20, LARGE = HUGE_PAGE / 2 };

static void *take_spare(meros_cpu_device *cpu, int index)
{
    void *memory = cpu->spares[index];
    cpu->spare_bytes -= malloc_usable_size(memory);
    for (cpu->spare_count--; index < cpu->spare_count; index++) cpu->spares[index] = cpu->spares[index + 1];
    cpu->spares[index] = NULL;
    return memory;
}

/* The smallest that fits, unless it would be mostly wasted. Otherwise older ones make room for a new block. */
static void *reuse_spare(meros_cpu_device *cpu, size_t bytes)
{
    int best = -1;
    size_t best_size = SIZE_MAX;
    for (int i = 0; i < cpu->spare_count; i++) {
        const size_t size = malloc_usable_size(cpu->spares[i]);
        if (size < bytes || size / 4 > bytes || size >= best_size) continue;
        best = i;
        best_size = size;
    }
    if (best >= 0) return take_spare(cpu, best);
    for (const size_t before = cpu->spare_bytes; cpu->spare_count > 0 && before - cpu->spare_bytes < bytes;)
        free(take_spare(cpu, 0));
    return NULL;
}

void meros_cpu_close(meros_device *device)
{
    meros_cpu_device *cpu = (meros_cpu_device *)device;
    for (int i = 0; i < cpu->spare_count; i++) free(cpu->spares[i]);
    free(cpu);
}

static void *fresh_block(meros_cpu_device *cpu, size_t bytes)
{
    meros_device *device = &cpu->device;
    const size_t room = device->memory_limit ? meros_cpu_available(device) : SIZE_MAX;
    if (bytes > room) return meros_device_over_limit(device, bytes);
    /* A little more also fits the next batch, which may be a few rows larger. */
    const size_t size = bytes >= LARGE && bytes <= device->batch_bytes && bytes <= room / 2 ? bytes + bytes / 8 : bytes;
    while (cpu->spare_bytes > room - size) free(take_spare(cpu, 0));
    void *memory = NULL;
    if (posix_memalign(&memory, size >= HUGE_PAGE ? HUGE_PAGE : CACHE_LINE, size ? size : 1) != 0) {
        meros_fail(&device->error, MEROS_E_MEMORY, "out of memory: cannot allocate %zu bytes", bytes);
        return NULL;
    }
    if (size >= HUGE_PAGE) (void)madvise(memory, size, MADV_HUGEPAGE); /* only a hint */
    return memory;
}

void *meros_cpu_allocate(meros_device *device, size_t bytes)
{
    if (meros_device_failed(device)) return NULL;
    meros_cpu_device *cpu = (meros_cpu_device *)device;
    void *memory = bytes >= LARGE ? reuse_spare(cpu, bytes) : NULL;
    if (!memory) memory = fresh_block(cpu, bytes);
    cpu->used_bytes += malloc_usable_size(memory);
    return memory;
}

void meros_cpu_release(meros_device *device, void *memory)
{
    meros_cpu_device *cpu = (meros_cpu_device *)device;
    const size_t size = malloc_usable_size(memory);
    cpu->used_bytes -= size;
    if (size < LARGE || size > device->batch_bytes) {
        free(memory);
        return;
    }
    while (cpu->spare_count == MEROS_CPU_SPARES || cpu->spare_bytes + size > 2 * device->batch_bytes)
        free(take_spare(cpu, 0));
    cpu->spares[cpu->spare_count++] = memory;
    cpu->spare_bytes += size;
}

void meros_cpu_copy(meros_device *device, void *to, const void *from, size_t bytes)
{
    if (!meros_device_failed(device) && bytes) memcpy(to, from, bytes);
}

size_t meros_cpu_available(meros_device *device)
{
    const size_t limit = device->memory_limit, used = ((meros_cpu_device *)device)->used_bytes;
    if (!limit) return (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE);
    return limit > used ? limit - used : 0;
}
