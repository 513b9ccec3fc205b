/* kernels/cpu/ops/scan.h - joins the two files of the CPU's scan. */
#ifndef MEROS_CPU_SCAN_H
#define MEROS_CPU_SCAN_H
#include "kernels/cpu/level.h"
#include "kernels/scan_math.h"

/* All or one, since OpenMP ends the threads that a smaller team leaves out, and starts them again for the next. */
static inline int scan_threads(const meros_device *device, int64_t tasks)
{
    return tasks > 1 ? device->threads : 1;
}

void LEVELLED(scan_sift)(meros_device *device, const meros_scan_lists *lists, const meros_scan_span *span);

#endif
