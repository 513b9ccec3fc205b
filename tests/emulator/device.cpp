/* tests/emulator/device.cpp - the device "emulated": the CUDA kernels' launchers, over host memory. It stands in
 * for kernels/cuda/libraries, and takes cuBLAS's products from the CPU's table. */
#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <malloc.h>
#include <mutex>
#include <vector>

#include "kernels/cuda/gpu.h"
#include "tests/emulator/tensor_cores.h"

namespace
{

constexpr size_t CARD_BYTES = size_t{16} << 30;

struct Emulated {
    meros_gpu gpu;
    meros_ops ops;
    meros_device *cpu;
    Emulated *card; /* itself, unless it is a second stream */
    size_t used, peak;
};

std::mutex counting;

meros_device *cpu_of(meros_device *device)
{
    return ((Emulated *)device)->cpu;
}

Emulated *card_of(const meros_device *device)
{
    return ((const Emulated *)device)->card;
}

void close_device(meros_device *device)
{
    cpu_of(device)->ops->close(cpu_of(device));
    delete (Emulated *)device;
}

size_t room_on(const Emulated *card)
{
    const size_t limit = card->gpu.device.memory_limit ? card->gpu.device.memory_limit : CARD_BYTES;
    return limit - std::min(limit, card->used);
}

size_t available(meros_device *device)
{
    const std::lock_guard<std::mutex> lock(counting);
    return room_on(card_of(device));
}

size_t peak(const meros_device *device)
{
    const std::lock_guard<std::mutex> lock(counting);
    Emulated *card = card_of(device);
    const size_t highest = card->peak;
    card->peak = card->used;
    return highest;
}

void *allocate_poisoned(meros_device *device, size_t bytes)
{
    void *memory = nullptr;
    if (meros_device_failed(device)) return nullptr;
    if (posix_memalign(&memory, 64, std::max(bytes, size_t{1})) != 0) abort();
    const std::lock_guard<std::mutex> lock(counting);
    Emulated *card = card_of(device);
    if (malloc_usable_size(memory) > room_on(card)) {
        free(memory);
        return meros_device_over_limit(device, bytes);
    }
    card->peak = std::max(card->peak, card->used += malloc_usable_size(memory));
    return memset(memory, 0xff, bytes);
}

void release(meros_device *device, void *memory)
{
    const std::lock_guard<std::mutex> lock(counting);
    card_of(device)->used -= malloc_usable_size(memory);
    free(memory);
}

void *allocate_pinned(meros_device *device, size_t bytes)
{
    return meros_device_failed(device) ? nullptr : malloc(bytes);
}

void release_pinned(meros_device *, void *host)
{
    free(host);
}

meros_status send_now(const meros_device *, void *to, const void *host, size_t bytes, meros_error *)
{
    memcpy(to, host, bytes);
    return MEROS_OK;
}

meros_status open_stream(meros_device **out, meros_device *device, meros_error *err);

meros_status open_device(meros_device **out, size_t shared_bytes, int threads, meros_error *err)
{
    meros_device *cpu = nullptr;
    *out = nullptr;
    if (meros_cpu_open(&cpu, "", 1, err) != MEROS_OK) return err->status;
    Emulated *emulated = new Emulated{{}, *cpu->ops, cpu, nullptr, 0, 0};
    emulated->card = emulated;
    meros_ops *ops = &emulated->ops;
    ops->close = close_device;
    ops->open_stream = open_stream;
    ops->allocate = allocate_poisoned;
    ops->release = release;
    ops->allocate_pinned = allocate_pinned;
    ops->release_pinned = release_pinned;
    ops->send = send_now;
    ops->available = available;
    ops->peak = peak;
    ops->network = &meros_gpu_network_ops;
    ops->scan = &meros_gpu_scan_ops;
    ops->align = meros_gpu_align;
    emulated->gpu.device = {ops, "emulated", false, threads, sizeof(uint16_t), cpu->batch_bytes, 0, 0, 1, {}};
    emulated->gpu.multiprocessors = 3;
    emulated->gpu.shared_bytes = shared_bytes;
    *out = &emulated->gpu.device;
    return MEROS_OK;
}

meros_status open_stream(meros_device **out, meros_device *device, meros_error *err)
{
    if (open_device(out, meros_gpu_of(device)->shared_bytes, 1, err) != MEROS_OK) return err->status;
    ((Emulated *)*out)->card = card_of(device);
    return MEROS_OK;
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
    return open_device(out, (strcmp(variant, "small") == 0 ? 99 : 227) << 10, threads, err);
}
