/* kernels/cuda/libraries/card.h - a card: the handles of NVIDIA's libraries. */
#ifndef MEROS_CARD_H
#define MEROS_CARD_H
#include <cublasLt.h>
#include <cuda_runtime_api.h>

#include "kernels/cuda/gpu.h"

enum { MEROS_KEPT_ALGORITHMS = 64 };

/* All that a product's algorithm depends on. The number of rows is not among it. */
typedef struct {
    int64_t inputs, outputs, x_stride, y_stride;
    int32_t x_precision, y_precision;
} meros_product_shape;

typedef struct meros_card {
    meros_gpu gpu;
    const struct meros_card *owner; /* of the pool and the limit: itself, unless it is a second stream */
    cudaMemPool_t pool;
    char *stage;             /* pinned; uploads wait here for their turn in the stream */
    size_t staged;           /* bytes of it that the stream may still read */
    cublasLtHandle_t cublas; /* made by the first product */
    int64_t algorithms_chosen;
    struct {
        meros_product_shape shape;
        cublasLtMatmulAlgo_t algorithm;
    } chosen[MEROS_KEPT_ALGORITHMS];
} meros_card;

/* Makes the card current in this thread. False once the device has failed. */
bool meros_card_enter(meros_device *device);

#endif
