/* models/matrix.h - makes matrices on a device, and views of their parts. */
#ifndef MEROS_MATRIX_H
#define MEROS_MATRIX_H
#include <sys/param.h>

#include "kernels/network_ops.h"

/* Products take sizes that are multiples of 8. */
static inline int32_t meros_padded(int32_t size)
{
    return roundup(size, 8);
}

static inline size_t meros_element_size(const meros_device *device, meros_precision precision)
{
    return precision == MEROS_F32 ? sizeof(float) : device->narrow_size;
}

static inline meros_matrix meros_new_matrix(meros_arena *arena, int32_t rows, int32_t cols, meros_precision precision)
{
    void *data = meros_arena_device(arena, meros_element_size(arena->device, precision) * rows * cols);
    return (meros_matrix){data, rows, cols, cols, precision};
}

static inline meros_matrix meros_upload_matrix(meros_arena *arena, const float *host, int32_t rows, int32_t cols)
{
    return (meros_matrix){meros_arena_upload(arena, host, sizeof(float) * rows * cols), rows, cols, cols, MEROS_F32};
}

static inline meros_matrix meros_rows_of(const meros_device *device, meros_matrix x, int32_t first, int32_t rows)
{
    if (x.data) x.data = (char *)x.data + meros_element_size(device, x.precision) * first * x.stride;
    x.rows = rows;
    return x;
}

static inline meros_matrix meros_columns_of(const meros_device *device, meros_matrix x, int32_t first, int32_t cols)
{
    if (x.data) x.data = (char *)x.data + meros_element_size(device, x.precision) * first;
    x.cols = cols;
    return x;
}

#endif
