/* kernels/cuda/libraries/card.h - a real card: the handles of NVIDIA's libraries. */
#ifndef MEROS_CARD_H
#define MEROS_CARD_H
#include <cublasLt.h>
#include <cuda_runtime_api.h>

#include "kernels/cuda/gpu.h"

typedef struct {
    meros_gpu gpu;
    cudaMemPool_t pool;
    cublasLtHandle_t cublas; /* made by the first product */
} meros_card;

/* Makes the card current in this thread. False once the device has failed. */
bool meros_card_enter(meros_device *device);

#endif
