/* kernels/cuda/linear.cu - dense layers: cuBLAS makes the product and adds the bias. A packed layer is its
 * weight in the input's precision, then its bias in the output's. */
#include "kernels/cuda/network.h"

static size_t weight_bytes(meros_packed layer, meros_precision x)
{
    return (size_t)layer.outputs * layer.inputs * (x == MEROS_F32 ? sizeof(float) : sizeof(uint16_t));
}

static void upload_as(meros_device *device, meros_matrix to, const float *host)
{
    meros_arena staging = {device, NULL};
    meros_matrix from = to;
    from.precision = MEROS_F32;
    from.data = meros_arena_upload(&staging, host, sizeof(float) * to.rows * to.cols);
    meros_gpu_gather(device, to, from, NULL);
    meros_arena_release(&staging);
}

meros_packed meros_gpu_pack_linear(meros_arena *arena, const float *weight, const float *bias, int32_t outputs,
                                   int32_t inputs, meros_precision x, meros_precision y)
{
    meros_packed layer = {NULL, outputs, inputs};
    char *data = (char *)meros_arena_device(arena, weight_bytes(layer, x) + outputs * sizeof(float));
    if (!data) return layer;
    upload_as(arena->device, {data, outputs, inputs, inputs, x}, weight);
    upload_as(arena->device, {data + weight_bytes(layer, x), 1, outputs, outputs, y}, bias);
    layer.data = data;
    return layer;
}

void meros_gpu_linear(meros_device *device, meros_matrix y, meros_matrix x, meros_packed layer, meros_epilogue epilogue)
{
    if (meros_device_failed(device)) return;
    const char *bias = (const char *)layer.data + weight_bytes(layer, x.precision);
    meros_gpu_product(device, y, x, layer.data, bias, epilogue == MEROS_ADD);
    if (epilogue == MEROS_SILU || epilogue == MEROS_GELU) meros_gpu_activate(device, y, epilogue);
}
