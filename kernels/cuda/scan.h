/* kernels/cuda/scan.h - joins the two files of the GPU's scan. */
#ifndef MEROS_GPU_SCAN_H
#define MEROS_GPU_SCAN_H
#include "kernels/cuda/simt.h"
#include "kernels/scan_math.h"

void meros_gpu_scan_sift(meros_device *device, const meros_scan_lists *lists, const meros_scan_span *span);

#endif
