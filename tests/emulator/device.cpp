/* tests/emulator/device.cpp - the device "emulated": the CUDA kernels' launchers, over host memory. It stands in
 * for kernels/cuda/libraries, and takes cuBLAS's products from the CPU's table. */
#include <cstdlib>
#include <cstring>
#include <vector>

#include "kernels/cuda/gpu.h"
#include "tests/emulator/tensor_cores.h"

namespace
{

struct Emulated {
    meros_gpu gpu;
    meros_ops ops;
    meros_device *cpu;
};

meros_device *cpu_of(meros_device *device)
{
    return ((Emulated *)device)->cpu;
}

void close_device(meros_device *device)
{
    cpu_of(device)->ops->close(cpu_of(device));
    delete (Emulated *)device;
}

void *allocate_poisoned(meros_device *device, size_t bytes)
{
    void *memory = cpu_of(device)->ops->allocate(device, bytes);
    meros_gpu_fill(device, memory, 0xff, bytes);
    return memory;
}

std::vector<float> widened(const void *data, int64_t rows, int64_t cols, int64_t stride, meros_precision precision)
{
    std::vector<float> wide(rows * cols);
    for (int64_t i = 0; i < rows * cols; i++) {
        const int64_t at = i / cols * stride + i % cols;
        wide[i] = precision == MEROS_F32 ? ((const float *)data)[at] : emulator::from_f16(((const uint16_t *)data)[at]);
    }
    return wide;
}

} // namespace

void meros_gpu_fill(meros_device *device, void *memory, int value, size_t bytes)
{
    if (!meros_device_failed(device) && bytes) memset(memory, value, bytes);
}

void meros_gpu_product(meros_device *device, meros_matrix y, meros_matrix x, const void *weight, const void *bias,
                       bool add)
{
    if (meros_device_failed(device) || y.rows == 0) return;
    if (((uintptr_t)y.data | (uintptr_t)x.data) % 16 != 0 || (x.cols | x.stride | y.cols | y.stride) % 8 != 0) {
        meros_fail(&device->error, MEROS_E_DEVICE, "emulated: a product's operands are misaligned");
        return;
    }
    std::vector<float> inputs = widened(x.data, y.rows, x.cols, x.stride, x.precision);
    std::vector<float> sums = widened(y.data, y.rows, y.cols, y.stride, y.precision);
    meros_device *cpu = cpu_of(device);
    meros_arena arena = {cpu, nullptr};
    const meros_packed layer = cpu->ops->network->pack_linear(
        &arena, widened(weight, y.cols, x.cols, x.cols, x.precision).data(),
        widened(bias, 1, y.cols, y.cols, y.precision).data(), y.cols, x.cols, MEROS_F32, MEROS_F32);
    cpu->ops->network->linear(cpu, {sums.data(), y.rows, y.cols, y.cols, MEROS_F32},
                              {inputs.data(), y.rows, x.cols, x.cols, MEROS_F32}, layer, add ? MEROS_ADD : MEROS_STORE);
    meros_arena_release(&arena);
    meros_device_finish(cpu, &device->error);
    for (size_t i = 0; i < sums.size(); i++) {
        const size_t at = i / y.cols * y.stride + i % y.cols;
        if (y.precision == MEROS_F32)
            ((float *)y.data)[at] = sums[i];
        else
            ((uint16_t *)y.data)[at] = emulator::to_f16(sums[i]);
    }
}

/* "emulated" has an H100's shared memory, and "emulated:small" that of sm_86 and sm_89. */
extern "C" __attribute__((visibility("default"))) meros_status
meros_backend_open(meros_device **out, const char *variant, int threads, meros_error *err)
{
    meros_device *cpu = nullptr;
    *out = nullptr;
    if (meros_cpu_open(&cpu, "", 1, err) != MEROS_OK) return err->status;
    Emulated *emulated = new Emulated{{}, *cpu->ops, cpu};
    emulated->ops.close = close_device;
    emulated->ops.allocate = allocate_poisoned;
    emulated->ops.network = &meros_gpu_network_ops;
    emulated->ops.scan = &meros_gpu_scan_ops;
    emulated->ops.align = meros_gpu_align;
    emulated->gpu.device = {&emulated->ops, "emulated", false, threads, sizeof(uint16_t), cpu->batch_bytes, {}};
    emulated->gpu.multiprocessors = 3;
    emulated->gpu.shared_bytes = (strcmp(variant, "small") == 0 ? 99 : 227) << 10;
    *out = &emulated->gpu.device;
    return MEROS_OK;
}
