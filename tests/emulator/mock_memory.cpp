/* tests/emulator/mock_memory.cpp - the CUDA runtime's memory, pools and copies. A block is the host's memory, so that
 * ASan guards it, and starts as poison. A pool counts a released block until its stream has reached the release. */
#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <sys/param.h>

#include "tests/emulator/accesses.h"
#include "tests/emulator/cards.h"

using namespace emulator;

struct mock_pool {
    int card;
    size_t used, leaving, highest;
    size_t &reserved; /* a card has one pool */
};

namespace
{

constexpr size_t CARD_BYTES = size_t{16} << 30, ALIGNMENT = 256, POOL_GRAIN = 4096;

struct Block {
    size_t bytes;
    int card;
    bool is_pinned;
    cudaMemPool_t pool;
    cudaStream_t awaited; /* the stream that has yet to reach its allocation */
};
std::map<const char *, Block> blocks;

/* The rest of these need `books`. */
const Block *block_around(const void *memory, size_t bytes)
{
    auto after = blocks.upper_bound((const char *)memory);
    if (after == blocks.begin()) return nullptr;
    const auto &[start, block] = *--after;
    const size_t offset = (uintptr_t)memory - (uintptr_t)start;
    if (offset >= block.bytes) return nullptr;
    expect(bytes <= block.bytes - offset, "an access passes the end of its block");
    return &block;
}

cudaError_t add_block(void **memory, Block block)
{
    if (block.bytes > CARD_BYTES || posix_memalign(memory, ALIGNMENT, block.bytes) != 0)
        return cudaErrorMemoryAllocation;
    blocks[(const char *)*memory] = block;
    card(block.card).held++;
    return cudaSuccess;
}

Block take_block(void *memory, bool is_pinned, bool is_pooled)
{
    const auto found = blocks.find((const char *)memory);
    expect(found != blocks.end(), "memory was released that is not allocated");
    const Block block = found->second;
    expect(block.is_pinned == is_pinned && !block.pool == !is_pooled, "memory was released by the wrong call");
    blocks.erase(found);
    card(block.card).held--;
    return block;
}

cudaError_t allocate_now(void **memory, size_t bytes, bool is_pinned)
{
    if (const cudaError_t result = attempt(current_card(), cudaErrorMemoryAllocation)) return result;
    const std::lock_guard<std::mutex> lock(books);
    return add_block(memory, {bytes, current_card(), is_pinned, nullptr, nullptr});
}

void expect_on_host(const void *memory, size_t bytes)
{
    const std::lock_guard<std::mutex> lock(books);
    const Block *block = block_around(memory, bytes);
    expect(!block || block->is_pinned, "a card's memory was given as the host's");
}

} // namespace

bool emulator::expect_on_card(const void *memory, size_t bytes, cudaStream_t stream)
{
    const std::lock_guard<std::mutex> lock(books);
    const Block *block = block_around(memory, bytes);
    expect(block && !block->is_pinned && block->card == stream_of(stream).card, "memory is not on its stream's card");
    expect(!block->awaited || block->awaited == stream, "memory was used before its own stream had allocated it");
    return block->pool;
}

cudaError_t cudaMemGetInfo(size_t *unclaimed, size_t *total)
{
    if (const cudaError_t result = attempt(current_card())) return result;
    const std::lock_guard<std::mutex> lock(books);
    *total = CARD_BYTES;
    *unclaimed = CARD_BYTES - std::min(card(current_card()).reserved_bytes, CARD_BYTES);
    return cudaSuccess;
}

cudaError_t cudaMalloc(void **memory, size_t bytes)
{
    return allocate_now(memory, bytes, false);
}

cudaError_t cudaMallocHost(void **memory, size_t bytes)
{
    return allocate_now(memory, bytes, true);
}

/* It waits for the whole card. */
cudaError_t cudaFree(void *memory)
{
    if (!memory) return attempt(current_card());
    std::unique_lock<std::mutex> lock(books);
    const int ordinal = take_block(memory, false, false).card;
    const std::set<cudaStream_t> streams = card(ordinal).streams;
    lock.unlock();
    const cudaError_t result = attempt(ordinal);
    for (cudaStream_t stream : streams) expect(run_stream(stream), "cudaFree would never end");
    free(memory);
    return result;
}

cudaError_t cudaFreeHost(void *memory)
{
    const std::lock_guard<std::mutex> lock(books);
    const int ordinal = take_block(memory, true, false).card;
    free(memory);
    return attempt(ordinal);
}

cudaError_t cudaMemcpyAsync(void *to, const void *from, size_t bytes, cudaMemcpyKind kind, cudaStream_t stream)
{
    kind == cudaMemcpyDeviceToHost ? expect_on_host(to, bytes) : (void)expect_on_card(to, bytes, stream);
    kind == cudaMemcpyHostToDevice ? expect_on_host(from, bytes) : (void)expect_on_card(from, bytes, stream);
    if (const cudaError_t result = attempt(stream_of(stream).card)) return result;
    enqueue(stream, {[=] { return memcpy(to, from, bytes); }});
    return cudaSuccess;
}

cudaError_t cudaMemsetAsync(void *memory, int value, size_t bytes, cudaStream_t stream)
{
    expect_on_card(memory, bytes, stream);
    if (const cudaError_t result = attempt(stream_of(stream).card)) return result;
    enqueue(stream, {[=] { return memset(memory, value, bytes); }});
    return cudaSuccess;
}

cudaError_t cudaMemPoolCreate(cudaMemPool_t *pool, const cudaMemPoolProps *properties)
{
    if (properties->allocType != cudaMemAllocationTypePinned || properties->location.type != cudaMemLocationTypeDevice)
        return cudaErrorInvalidValue;
    if (const cudaError_t result = attempt(properties->location.id, cudaErrorMemoryAllocation)) return result;
    Card &owner = card(properties->location.id);
    *pool = new mock_pool{properties->location.id, 0, 0, 0, owner.reserved_bytes = 0};
    owner.held++;
    return cudaSuccess;
}

cudaError_t cudaMemPoolGetAttribute(cudaMemPool_t pool, cudaMemPoolAttr which, void *value)
{
    if (const cudaError_t result = attempt(pool->card)) return result;
    const std::lock_guard<std::mutex> lock(books);
    *(uint64_t *)value = which == cudaMemPoolAttrUsedMemCurrent ? pool->used + pool->leaving
                         : which == cudaMemPoolAttrUsedMemHigh  ? pool->highest
                                                                : pool->reserved;
    return cudaSuccess;
}

cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t pool, cudaMemPoolAttr which, void *value)
{
    if (const cudaError_t result = attempt(pool->card)) return result;
    if (which == cudaMemPoolAttrReleaseThreshold) return cudaSuccess;
    if (which != cudaMemPoolAttrUsedMemHigh || *(uint64_t *)value != 0) return cudaErrorInvalidValue;
    const std::lock_guard<std::mutex> lock(books);
    pool->highest = pool->used;
    return cudaSuccess;
}

cudaError_t cudaMemPoolTrimTo(cudaMemPool_t pool, size_t kept)
{
    if (const cudaError_t result = attempt(pool->card)) return result;
    const std::lock_guard<std::mutex> lock(books);
    pool->reserved = std::min(pool->reserved, roundup(std::max(pool->used + pool->leaving, kept), POOL_GRAIN));
    return cudaSuccess;
}

cudaError_t cudaMemPoolDestroy(cudaMemPool_t pool)
{
    expect(pool->used + pool->leaving == 0, "a pool was destroyed with its memory still held");
    const int ordinal = pool->card;
    card(ordinal).held--;
    delete pool;
    return attempt(ordinal);
}

cudaError_t cudaMallocFromPoolAsync(void **memory, size_t bytes, cudaMemPool_t pool, cudaStream_t stream)
{
    if (const cudaError_t result = attempt(pool->card, cudaErrorMemoryAllocation)) return result;
    std::unique_lock<std::mutex> lock(books);
    if (const cudaError_t result = add_block(memory, {bytes, pool->card, false, pool, stream})) return result;
    pool->highest = std::max(pool->highest, pool->used += bytes);
    pool->reserved = std::max(pool->reserved, roundup(pool->used + pool->leaving, POOL_GRAIN));
    lock.unlock();
    enqueue(stream, {[bytes, start = (char *)*memory] {
                poison(start, bytes);
                const std::lock_guard<std::mutex> lock(books);
                if (const auto found = blocks.find(start); found != blocks.end()) found->second.awaited = nullptr;
                return true;
            }});
    return cudaSuccess;
}

cudaError_t cudaFreeAsync(void *memory, cudaStream_t stream)
{
    expect_on_card(memory, 1, stream);
    std::unique_lock<std::mutex> lock(books);
    const Block block = take_block(memory, false, true);
    block.pool->used -= block.bytes;
    block.pool->leaving += block.bytes;
    lock.unlock();
    const auto release = [=] {
        const std::lock_guard<std::mutex> lock(books);
        block.pool->leaving -= block.bytes;
        free(memory);
        return true;
    };
    enqueue(stream, {release, true});
    return attempt(block.card);
}
