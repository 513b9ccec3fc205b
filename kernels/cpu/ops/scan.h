/* kernels/cpu/ops/scan.h - joins the two files of the CPU's scan. */
#ifndef MEROS_CPU_SCAN_H
#define MEROS_CPU_SCAN_H
#include "kernels/cpu/level.h"
#include "kernels/cpu/parallel.h"
#include "kernels/scan_math.h"

void LEVELLED(scan_sift)(meros_device *device, const meros_scan_lists *lists, const meros_scan_span *span);

#endif
