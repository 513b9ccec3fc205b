/* tests/emulator/mock_runtime.cpp - the CUDA runtime's devices, streams and launches. */
#include <cstdio>

#include "tests/emulator/cards.h"
#include "tests/emulator/fibers.h"

using namespace emulator;

namespace
{

constexpr size_t UNASKED_SHARED_BYTES = 48 << 10;
constexpr unsigned MOST_THREADS = 1024;

struct Kernel {
    const char *name;
    binder *bind;
};
std::map<const void *, Kernel> kernels;
mock_stream per_thread_tag;

} // namespace

mock_stream *const cudaStreamPerThread = &per_thread_tag;

void emulator::register_kernel(const void *kernel, const char *name, binder *bind)
{
    const std::lock_guard<std::mutex> lock(books);
    kernels[kernel] = {name, bind};
}

mock_stream &emulator::stream_of(cudaStream_t stream)
{
    expect(stream, "the default stream would wait for no other");
    if (stream != cudaStreamPerThread) return *stream;
    static thread_local std::map<int, mock_stream> own;
    own[current_card()].card = current_card();
    return own[current_card()];
}

void emulator::enqueue(cudaStream_t stream, Work work)
{
    const std::lock_guard<std::mutex> lock(books);
    stream_of(stream).work.push_back(std::move(work));
}

bool emulator::run_stream(cudaStream_t handle)
{
    mock_stream &stream = stream_of(handle);
    const std::lock_guard<std::mutex> alone(stream.running);
    for (std::unique_lock<std::mutex> lock(books); !stream.work.empty(); stream.work.pop_front()) {
        const Work &next = stream.work.front();
        lock.unlock();
        if ((next.is_release || !card(stream.card).is_lost) && !next.run()) return false;
        lock.lock();
    }
    return true;
}

const char *cudaGetErrorString(cudaError_t error)
{
    static const char *const texts[] = {"no error",  "invalid argument", "out of memory", "invalid configuration",
                                        "not ready", "ECC error",        "unknown error"};
    return texts[error];
}

cudaError_t cudaSetDevice(int device)
{
    const cudaError_t result = attempt(device);
    if (!result) current_card() = device;
    return result;
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp *properties, int device)
{
    if (const cudaError_t result = attempt(device)) return result;
    *properties = {"", 3, card(device).shared_bytes};
    snprintf(properties->name, sizeof properties->name, "emulated%s", card(device).is_slice ? " MIG 1g.16gb" : "");
    return cudaSuccess;
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t *stream, unsigned flags)
{
    expect(flags == cudaStreamNonBlocking, "a stream would wait for the default one");
    if (const cudaError_t result = attempt(current_card(), cudaErrorMemoryAllocation)) return result;
    const std::lock_guard<std::mutex> lock(books);
    *stream = new mock_stream{current_card(), {}, {}};
    card(current_card()).streams.insert(*stream);
    card(current_card()).held++;
    return cudaSuccess;
}

cudaError_t cudaStreamQuery(cudaStream_t stream)
{
    if (const cudaError_t result = attempt(stream_of(stream).card)) return result;
    return run_stream(stream) ? cudaSuccess : cudaErrorNotReady;
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream)
{
    const cudaError_t result = attempt(stream_of(stream).card);
    expect(run_stream(stream), "a wait for a stream would never end");
    return result;
}

/* Here and elsewhere, a call that gives something back does so even if it then reports an error. */
cudaError_t cudaStreamDestroy(cudaStream_t stream)
{
    const cudaError_t result = cudaStreamSynchronize(stream);
    const std::lock_guard<std::mutex> lock(books);
    card(stream->card).streams.erase(stream);
    card(stream->card).held--;
    delete stream;
    return result;
}

cudaError_t cudaFuncGetAttributes(cudaFuncAttributes *attributes, const void *)
{
    *attributes = {0};
    return attempt(current_card(), cudaErrorMemoryAllocation);
}

cudaError_t cudaFuncSetAttribute(const void *kernel, cudaFuncAttribute, int value)
{
    if (const cudaError_t result = attempt(current_card())) return result;
    if (value < 0 || (size_t)value > card(current_card()).shared_bytes) return cudaErrorInvalidValue;
    const std::lock_guard<std::mutex> lock(books);
    card(current_card()).allowed_shared_bytes[kernel] = value;
    return cudaSuccess;
}

cudaError_t cudaLaunchKernel(const void *kernel, dim3 grid, dim3 block, void **arguments, size_t shared_bytes,
                             cudaStream_t stream)
{
    expect(stream_of(stream).card == current_card(), "a kernel was launched in another card's stream");
    expect(grid.y == 1 && grid.z == 1 && block.y == 1 && block.z == 1, "only one dimension is emulated");
    if (const cudaError_t result = attempt(current_card(), cudaErrorMemoryAllocation)) return result;
    if (grid.x == 0 || grid.x > INT32_MAX || block.x == 0 || block.x > MOST_THREADS)
        return cudaErrorInvalidConfiguration;
    std::unique_lock<std::mutex> lock(books);
    const Kernel known = kernels.at(kernel);
    if (shared_bytes > card(current_card()).allowed_shared_bytes.emplace(kernel, UNASKED_SHARED_BYTES).first->second)
        return cudaErrorInvalidValue;
    lock.unlock();
    enqueue(stream, {[=, bound = known.bind(kernel, arguments)] {
                run_grid(known.name, grid.x, block.x, shared_bytes, bound);
                return true;
            }});
    return cudaSuccess;
}
