/* kernels/cuda/gpu.h - what a launcher knows about its card. */
#ifndef MEROS_GPU_H
#define MEROS_GPU_H
#include <sys/param.h>

#include "kernels/network_ops.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct {
    meros_device device;
    int ordinal, multiprocessors;
    size_t shared_bytes; /* the most that one block may have: 99 KiB on sm_86 and sm_89, 227 KiB on sm_90 */
    void *stream;
} meros_gpu;

static inline meros_gpu *meros_gpu_of(meros_device *device)
{
    return (meros_gpu *)device;
}

/* From the kernels' files. */
extern const meros_network_ops meros_gpu_network_ops;
extern const meros_scan_ops meros_gpu_scan_ops;
void meros_gpu_align(meros_device *device, const meros_align_job *job);

/* From kernels/cuda/libraries. */

/* What simt.h's `launch` comes to. `arguments` point to values of exactly the kernel's parameters' types. */
void meros_gpu_launch(meros_device *device, const char *name, const void *kernel, int64_t blocks, int threads,
                      size_t shared_bytes, void **arguments);
/* Sets every byte of device memory to `value`. */
void meros_gpu_fill(meros_device *device, void *memory, int value, size_t bytes);
/* y = weight x + bias, or y += that. `weight` has x's precision and `bias` has y's. */
void meros_gpu_product(meros_device *device, meros_matrix y, meros_matrix x, const void *weight, const void *bias,
                       bool add);

#ifdef __cplusplus
}
#endif
#endif
