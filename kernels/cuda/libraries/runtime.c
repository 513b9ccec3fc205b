/* kernels/cuda/libraries/runtime.c - a card, its stream and its memory, through the CUDA runtime. */
#include <nvtx3/nvToolsExt.h>
#include <stdio.h>
#include <stdlib.h>

#include "kernels/cuda/libraries/card.h"

static bool succeeded(meros_device *device, cudaError_t result, const char *action)
{
    if (result == cudaSuccess) return true;
    cudaGetLastError(); /* or the next launch would be blamed */
    if (!meros_device_failed(device))
        meros_fail(&device->error, result == cudaErrorMemoryAllocation ? MEROS_E_MEMORY : MEROS_E_DEVICE,
                   "%s: cannot %s: %s", device->name, action, cudaGetErrorString(result));
    return false;
}

bool meros_card_enter(meros_device *device)
{
    return succeeded(device, cudaSetDevice(meros_gpu_of(device)->ordinal), "start") && !meros_device_failed(device);
}

static cudaStream_t stream_of(meros_device *device)
{
    return meros_gpu_of(device)->stream;
}

static void *allocate(meros_device *device, size_t bytes)
{
    void *memory = NULL;
    if (!meros_card_enter(device)) return NULL;
    const cudaError_t result =
        cudaMallocFromPoolAsync(&memory, bytes ? bytes : 1, ((meros_card *)device)->pool, stream_of(device));
    return succeeded(device, result, "allocate memory") ? memory : NULL;
}

static void release(meros_device *device, void *memory)
{
    if (!memory) return;
    meros_card_enter(device);
    succeeded(device, cudaFreeAsync(memory, stream_of(device)), "release memory");
}

static void wait_for_stream(meros_device *device)
{
    meros_card_enter(device);
    succeeded(device, cudaStreamSynchronize(stream_of(device)), "finish its work");
}

/* The host's memory is pageable, so the runtime has staged it by the time it returns. */
static void upload(meros_device *device, void *to, const void *host, size_t bytes)
{
    if (meros_card_enter(device) && bytes)
        succeeded(device, cudaMemcpyAsync(to, host, bytes, cudaMemcpyHostToDevice, stream_of(device)), "upload");
}

static void download(meros_device *device, void *host, const void *from, size_t bytes)
{
    if (meros_card_enter(device) && bytes)
        succeeded(device, cudaMemcpyAsync(host, from, bytes, cudaMemcpyDeviceToHost, stream_of(device)), "download");
    wait_for_stream(device);
}

void meros_gpu_fill(meros_device *device, void *memory, int value, size_t bytes)
{
    if (meros_card_enter(device) && bytes)
        succeeded(device, cudaMemsetAsync(memory, value, bytes, stream_of(device)), "fill memory");
}

static size_t available(meros_device *device)
{
    size_t unclaimed = 0, total = 0;
    uint64_t reserved = 0, used = 0;
    cudaMemPool_t pool = ((meros_card *)device)->pool;
    if (meros_card_enter(device) && succeeded(device, cudaMemGetInfo(&unclaimed, &total), "size its memory") &&
        succeeded(device, cudaMemPoolGetAttribute(pool, cudaMemPoolAttrReservedMemCurrent, &reserved), "size a pool") &&
        succeeded(device, cudaMemPoolGetAttribute(pool, cudaMemPoolAttrUsedMemCurrent, &used), "size a pool"))
        return unclaimed + (reserved - used);
    return 0;
}

static size_t peak(const meros_device *device)
{
    cudaMemPool_t pool = ((const meros_card *)device)->pool;
    uint64_t highest = 0, reset = 0;
    cudaMemPoolGetAttribute(pool, cudaMemPoolAttrUsedMemHigh, &highest);
    cudaMemPoolSetAttribute(pool, cudaMemPoolAttrUsedMemHigh, &reset);
    return highest;
}

static void begin_range(const char *name)
{
    nvtxRangePushA(name);
}

static void end_range(void)
{
    nvtxRangePop();
}

static void close_card(meros_device *device)
{
    meros_card *card = (meros_card *)device;
    if (card->gpu.stream) {
        wait_for_stream(device);
        cudaStreamDestroy(card->gpu.stream);
    }
    if (card->cublas) cublasLtDestroy(card->cublas);
    if (card->pool) cudaMemPoolDestroy(card->pool);
    free(card);
}

static const meros_ops cuda_ops = {
    .close = close_card,
    .allocate = allocate,
    .release = release,
    .upload = upload,
    .download = download,
    .wait = wait_for_stream,
    .available = available,
    .peak = peak,
    .begin_range = begin_range,
    .end_range = end_range,
    .network = &meros_gpu_network_ops,
    .scan = &meros_gpu_scan_ops,
    .align = meros_gpu_align,
};

static void start(meros_card *card)
{
    meros_gpu *gpu = &card->gpu;
    meros_device *device = &gpu->device;
    struct cudaDeviceProp properties;
    if (!meros_card_enter(device) || !succeeded(device, cudaGetDeviceProperties(&properties, gpu->ordinal), "start"))
        return;
    snprintf(device->name, sizeof device->name, "%.127s", properties.name);
    if (properties.major < 8) {
        meros_fail(&device->error, MEROS_E_DEVICE, "%s has compute capability %d.%d, and meros needs 8.0", device->name,
                   properties.major, properties.minor);
        return;
    }
    gpu->multiprocessors = properties.multiProcessorCount;
    gpu->shared_bytes = properties.sharedMemPerBlockOptin;

    /* The pool keeps what a batch releases, so that only the first batch waits for the driver. */
    const struct cudaMemPoolProps pool = {.allocType = cudaMemAllocationTypePinned,
                                          .location = {.type = cudaMemLocationTypeDevice, .id = gpu->ordinal}};
    uint64_t kept = UINT64_MAX;
    cudaStream_t stream = NULL;
    if (succeeded(device, cudaMemPoolCreate(&card->pool, &pool), "make a memory pool") &&
        succeeded(device, cudaMemPoolSetAttribute(card->pool, cudaMemPoolAttrReleaseThreshold, &kept), "set a pool"))
        succeeded(device, cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "make a stream");
    gpu->stream = stream;
    device->batch_bytes = available(device) / 8;
}

__attribute__((visibility("default"))) meros_status meros_backend_open(meros_device **out, const char *variant,
                                                                       int threads, meros_error *err)
{
    *out = NULL;
    char *end = NULL;
    const long ordinal = strtol(variant, &end, 10);
    if (*end || ordinal < 0 || ordinal > INT16_MAX)
        return meros_fail(err, MEROS_E_USAGE, "'cuda:%s' names no card: count them from cuda:0", variant);
    meros_card *card = calloc(1, sizeof *card);
    if (!card) return meros_out_of_memory(err);
    card->gpu = (meros_gpu){.device = {.ops = &cuda_ops, .name = "cuda", .threads = threads, .narrow_size = 2},
                            .ordinal = (int)ordinal};
    start(card);
    if (meros_device_failed(&card->gpu.device)) {
        *err = card->gpu.device.error;
        close_card(&card->gpu.device);
        return err->status;
    }
    *out = &card->gpu.device;
    return MEROS_OK;
}
