/* kernels/cuda/libraries/runtime.c - a card, its stream and its memory, through the CUDA runtime. */
#include <nvtx3/nvToolsExt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "kernels/cuda/libraries/card.h"

enum {
    CONTEXT_BYTES = 1 << 30, /* allowed for what the driver and cuBLAS keep on a card, which no call reports */
    STAGE_BYTES = 8 << 20,   /* a few of the embedder's groups */
    STAGE_ALIGNMENT = 256,
    UNASKED_SHARED_BYTES = 32 << 10, /* of the 48 KiB that any kernel may have, less room for its static part */
    SHARE_PER_MULTIPROCESSOR = 128
};

static meros_status word_failure(const meros_device *device, cudaError_t result, const char *action, meros_error *err)
{
    return meros_fail(err, result == cudaErrorMemoryAllocation ? MEROS_E_MEMORY : MEROS_E_DEVICE, "%s: cannot %s: %s",
                      device->name, action, cudaGetErrorString(result));
}

static bool succeeded(meros_device *device, cudaError_t result, const char *action)
{
    if (result == cudaSuccess) return true;
    if (!meros_device_failed(device)) word_failure(device, result, action, &device->error);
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

static cudaMemPool_t pool_of(const meros_device *device)
{
    return ((const meros_card *)device)->owner->pool;
}

static size_t pool_bytes(meros_device *device, enum cudaMemPoolAttr which)
{
    uint64_t bytes = 0;
    succeeded(device, cudaMemPoolGetAttribute(pool_of(device), which, &bytes), "size a pool");
    return bytes;
}

static size_t pool_limit(const meros_device *device)
{
    const size_t limit = ((const meros_card *)device)->owner->gpu.device.memory_limit;
    return !limit ? SIZE_MAX : limit > CONTEXT_BYTES ? limit - CONTEXT_BYTES : 0;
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
    ((meros_card *)device)->staged = 0;
}

/* Released memory can go back to the driver only once the stream has reached its release. */
static void trim_pool(meros_device *device)
{
    wait_for_stream(device);
    succeeded(device, cudaMemPoolTrimTo(pool_of(device), 0), "trim a pool");
}

/* The next try may need what the pool keeps: for a kernel's code, for cuBLAS, or to stay within the limit. */
static void wait_and_make_room(meros_device *device)
{
    if (device->error.status == MEROS_E_MEMORY)
        trim_pool(device);
    else
        wait_for_stream(device);
}

static bool is_within_limit(meros_device *device, enum cudaMemPoolAttr which, size_t more)
{
    const size_t limit = pool_limit(device);
    if (limit == SIZE_MAX || pool_bytes(device, which) + more <= limit) return true;
    trim_pool(device);
    return pool_bytes(device, which) + more <= limit;
}

/* The gaps between blocks make the pool larger than what is in use, so the limit is checked on both. */
static void *allocate(meros_device *device, size_t bytes)
{
    void *memory = NULL;
    if (!meros_card_enter(device)) return NULL;
    if (is_within_limit(device, cudaMemPoolAttrUsedMemCurrent, bytes) && !meros_device_failed(device)) {
        const cudaError_t result =
            cudaMallocFromPoolAsync(&memory, bytes ? bytes : 1, pool_of(device), stream_of(device));
        if (!succeeded(device, result, "allocate memory")) return NULL;
        if (is_within_limit(device, cudaMemPoolAttrReservedMemCurrent, 0) && !meros_device_failed(device))
            return memory;
        release(device, memory);
    }
    return meros_device_failed(device) ? NULL : meros_device_over_limit(device, bytes);
}

static void *allocate_pinned(meros_device *device, size_t bytes)
{
    void *host = NULL;
    return meros_card_enter(device) && succeeded(device, cudaMallocHost(&host, bytes), "pin host memory") ? host : NULL;
}

static void release_pinned(meros_device *device, void *host)
{
    meros_card_enter(device);
    if (host) succeeded(device, cudaFreeHost(host), "release pinned memory");
}

/* A thread's own stream does not wait for the card's, which is non-blocking. */
static meros_status send_beside(const meros_device *device, void *to, const void *host, size_t bytes, meros_error *err)
{
    cudaError_t result = cudaSetDevice(((const meros_gpu *)device)->ordinal);
    if (result == cudaSuccess) result = cudaMemcpyAsync(to, host, bytes, cudaMemcpyHostToDevice, cudaStreamPerThread);
    if (result == cudaSuccess) result = cudaStreamSynchronize(cudaStreamPerThread);
    return result == cudaSuccess ? MEROS_OK : word_failure(device, result, "upload", err);
}

/* CUDA does not promise to have read even pageable memory by the time that an asynchronous copy returns. So what fits
 * goes through the stage, and the rest is waited for. */
static void upload(meros_device *device, void *to, const void *host, size_t bytes)
{
    meros_card *card = (meros_card *)device;
    const bool is_staged = bytes <= STAGE_BYTES;
    if (is_staged && card->staged + bytes > STAGE_BYTES) wait_for_stream(device);
    if (!bytes || !meros_card_enter(device)) return;
    if (is_staged) {
        host = memcpy(card->stage + card->staged, host, bytes);
        card->staged += roundup(bytes, STAGE_ALIGNMENT);
    }
    succeeded(device, cudaMemcpyAsync(to, host, bytes, cudaMemcpyHostToDevice, stream_of(device)), "upload");
    if (!is_staged) wait_for_stream(device);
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

/* The limit belongs to the kernel, not to the stream, so every thread asks for the same one. */
static cudaError_t allow_all_shared_memory(const meros_gpu *gpu, const void *kernel)
{
    struct cudaFuncAttributes attributes;
    const cudaError_t result = cudaFuncGetAttributes(&attributes, kernel);
    if (result != cudaSuccess) return result;
    return cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                (int)(gpu->shared_bytes - attributes.sharedSizeBytes));
}

/* A kernel is loaded by its first launch, which can therefore run out of memory. */
void meros_gpu_launch(meros_device *device, const char *name, const void *kernel, int64_t blocks, int threads,
                      size_t shared_bytes, void **arguments)
{
    if (blocks == 0 || !meros_card_enter(device)) return;
    const dim3 grid = {(unsigned)MIN(blocks, UINT32_MAX), 1, 1}, block = {threads, 1, 1};
    cudaError_t result = cudaSuccess;
    if (shared_bytes > UNASKED_SHARED_BYTES) result = allow_all_shared_memory(meros_gpu_of(device), kernel);
    if (result == cudaSuccess)
        result = cudaLaunchKernel(kernel, grid, block, arguments, shared_bytes, stream_of(device));
    if (result == cudaSuccess) return;
    char action[64];
    snprintf(action, sizeof action, "run %s", name);
    word_failure(device, result, action, &device->error);
}

static size_t available(meros_device *device)
{
    size_t unclaimed = 0, total = 0;
    if (!meros_card_enter(device) || !succeeded(device, cudaMemGetInfo(&unclaimed, &total), "size its memory"))
        return 0;
    const size_t reachable = unclaimed + pool_bytes(device, cudaMemPoolAttrReservedMemCurrent);
    const size_t most = MIN(reachable, pool_limit(device));
    const size_t used = pool_bytes(device, cudaMemPoolAttrUsedMemCurrent);
    return most > used ? most - used : 0;
}

static size_t peak(const meros_device *device)
{
    cudaMemPool_t pool = pool_of(device);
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
    if (card->stage) cudaFreeHost(card->stage);
    if (card->cublas) cublasLtDestroy(card->cublas);
    if (card->pool) cudaMemPoolDestroy(card->pool);
    free(card);
}

/* Gives a card its stream and stage and hands it over, or closes it if it has failed. */
static meros_status finish_opening(meros_device **out, meros_card *card, meros_error *err)
{
    meros_device *device = &card->gpu.device;
    cudaStream_t stream = NULL;
    if (meros_card_enter(device))
        succeeded(device, cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "make a stream");
    card->gpu.stream = stream;
    card->stage = allocate_pinned(device, STAGE_BYTES);
    if (!meros_device_failed(device)) {
        *out = device;
        return MEROS_OK;
    }
    *err = device->error;
    close_card(device);
    return err->status;
}

/* It copies only what never changes, since the first stream may be at work. */
static meros_status open_stream(meros_device **out, meros_device *device, meros_error *err)
{
    *out = NULL;
    const meros_gpu *first = meros_gpu_of(device);
    meros_card *card = calloc(1, sizeof *card);
    if (!card) return meros_out_of_memory(err);
    card->owner = (const meros_card *)device;
    card->gpu = (meros_gpu){.device = {.ops = device->ops,
                                       .threads = 1,
                                       .narrow_size = device->narrow_size,
                                       .least_share = device->least_share},
                            .ordinal = first->ordinal,
                            .multiprocessors = first->multiprocessors,
                            .shared_bytes = first->shared_bytes};
    memcpy(card->gpu.device.name, device->name, sizeof device->name);
    card->gpu.device.batch_bytes = available(&card->gpu.device) / 8;
    return finish_opening(out, card, err);
}

static const meros_ops cuda_ops = {
    .close = close_card,
    .open_stream = open_stream,
    .allocate = allocate,
    .release = release,
    .upload = upload,
    .download = download,
    .wait = wait_and_make_room,
    .allocate_pinned = allocate_pinned,
    .release_pinned = release_pinned,
    .send = send_beside,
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
    device->collectives = strstr(device->name, " MIG ") ? NULL : "nccl"; /* NCCL does not support MIG */
    gpu->multiprocessors = properties.multiProcessorCount;
    gpu->shared_bytes = properties.sharedMemPerBlockOptin;
    device->least_share = SHARE_PER_MULTIPROCESSOR * gpu->multiprocessors;

    /* The pool keeps what a batch releases, so that only the first batch waits for the driver. */
    const struct cudaMemPoolProps pool = {.allocType = cudaMemAllocationTypePinned,
                                          .location = {.type = cudaMemLocationTypeDevice, .id = gpu->ordinal}};
    uint64_t kept = UINT64_MAX;
    if (succeeded(device, cudaMemPoolCreate(&card->pool, &pool), "make a memory pool") &&
        succeeded(device, cudaMemPoolSetAttribute(card->pool, cudaMemPoolAttrReleaseThreshold, &kept), "set a pool"))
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
    card->owner = card;
    start(card);
    return finish_opening(out, card, err);
}
