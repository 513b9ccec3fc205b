/* kernels/cpu/ops/table.c - the CPU's operators at one SIMD level. */
#include <sys/resource.h>

#include "kernels/cpu/level.h"
#include "kernels/cpu/memory.h"

extern const meros_network_ops LEVELLED(network_ops);
extern const meros_scan_ops LEVELLED(scan_ops);
void LEVELLED(align)(meros_device *device, const meros_align_job *job);
void LEVELLED(align_wide)(meros_device *device, const meros_align_job *job);

static void wait_for_nothing(meros_device *device)
{
    (void)device;
}

static size_t peak_resident(const meros_device *device)
{
    (void)device;
    struct rusage usage;
    return getrusage(RUSAGE_SELF, &usage) == 0 ? (size_t)usage.ru_maxrss << 10 : 0;
}

static void begin_no_range(const char *name)
{
    (void)name;
}

static void end_no_range(void)
{
}

const meros_ops LEVELLED(ops) = {
    .close = meros_cpu_close,
    .allocate = meros_cpu_allocate,
    .release = meros_cpu_release,
    .upload = meros_cpu_copy,
    .download = meros_cpu_copy,
    .wait = wait_for_nothing,
    .available = meros_cpu_available,
    .peak = peak_resident,
    .begin_range = begin_no_range,
    .end_range = end_no_range,
    .network = &LEVELLED(network_ops),
    .scan = &LEVELLED(scan_ops),
    .align = LEVELLED(align),
    .align_wide = LEVELLED(align_wide),
};
