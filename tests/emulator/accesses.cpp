/* tests/emulator/accesses.cpp - each word of shared memory remembers who last wrote it and who has read it, and when,
 * by a clock that ticks at each barrier. The kernels are compiled as for ThreadSanitizer, whose hooks are these. */
#include "tests/emulator/accesses.h"

#include <cstdint>
#include <cstring>

#include "tests/emulator/fibers.h"

/* The linker marks the ends of the section that holds the __shared__ variables. */
extern "C" __attribute__((visibility("hidden"))) char __start_emulated_shared[], __stop_emulated_shared[];

namespace emulator
{
namespace
{

constexpr uint32_t POISON = 0x7fbd7fbd;
constexpr unsigned LANES = 32, WORD = sizeof POISON;
constexpr uint8_t SEVERAL = 0xff;

struct Access {
    uint32_t time;
    uint8_t warp, lane;
};

struct History {
    Access write, read;
};

struct Region {
    char *start;
    size_t bytes;
    History *words;
};

struct {
    Region regions[2]; /* the launch's shared memory, and __shared__ variables */
    uint32_t now, block_since, warp_since[LANES];
    bool reads_ahead;
} watch;
thread_local bool is_watched;

bool precedes(Access earlier, Access own)
{
    if (earlier.time < watch.block_since) return true;
    return earlier.warp == own.warp && (earlier.lane == own.lane || earlier.time < watch.warp_since[own.warp]);
}

template <bool WRITES> void check_shared(History *word, size_t bytes)
{
    const Access own = {watch.now, (uint8_t)(threadIdx.x / LANES), (uint8_t)(threadIdx.x % LANES)};
    for (const History *end = word + bytes / WORD; word < end; word++) {
        /* Most reads are of a tile that other warps have read since the barrier, and so that none has written. */
        if (!WRITES && word->read.warp == SEVERAL && word->read.time >= watch.block_since) continue;
        if (!precedes(word->write, own)) fault("no barrier follows another thread's write to shared memory");
        const bool follows_reads = precedes(word->read, own);
        if (WRITES && !follows_reads) fault("no barrier follows another thread's read of shared memory");
        if (WRITES)
            word->write = own;
        else if (follows_reads)
            word->read = own;
        else
            word->read = {own.time, word->read.warp == own.warp ? own.warp : SEVERAL, SEVERAL};
    }
}

/* Launchers come here too, from any thread. Asking which thread this is costs more than the rest, so it comes last. */
template <bool WRITES> inline void check(const void *memory, size_t bytes)
{
    if (bytes < WORD) return;
    for (const Region &region : watch.regions)
        if (const size_t offset = (uintptr_t)memory - (uintptr_t)region.start; offset < region.bytes)
            return is_watched ? check_shared<WRITES>(region.words + offset / WORD, bytes) : void();
    for (size_t at = 0; !WRITES && at + WORD <= bytes; at += WORD)
        if (memcmp((const char *)memory + at, &POISON, WORD) == 0 && is_watched && !(watch.reads_ahead && bytes == 8))
            fault("global memory was read before any write");
}

} // namespace

void poison(void *memory, size_t bytes)
{
    for (size_t i = 0; i < bytes / WORD; i++) memcpy((char *)memory + i * WORD, &POISON, WORD);
    memcpy((char *)memory + bytes / WORD * WORD, &POISON, bytes % WORD);
}

void watch_grid(const char *name, char *shared, size_t shared_bytes)
{
    const size_t variable_bytes = __stop_emulated_shared - __start_emulated_shared;
    watch = {};
    watch.regions[0] = {shared, shared_bytes, nullptr};
    watch.regions[1] = {__start_emulated_shared, variable_bytes, nullptr};
    /* The dynamic programme fetches its edge's cells, of 8 bytes, past the last row, and drops what they give. */
    watch.reads_ahead = strcmp(name, "align_pairs") == 0;
    for (Region &region : watch.regions) region.words = new History[region.bytes / WORD + 1]();
    is_watched = true;
}

void end_watch()
{
    is_watched = false;
    for (const Region &region : watch.regions) delete[] region.words;
}

void poison_shared()
{
    for (const Region &region : watch.regions) poison(region.start, region.bytes);
}

void note_block_barrier()
{
    watch.block_since = ++watch.now;
}

void note_warp_barrier()
{
    watch.warp_since[threadIdx.x / LANES] = ++watch.now;
}

void note_read(const void *memory, size_t bytes)
{
    check<false>(memory, bytes);
}

void note_write(const void *memory, size_t bytes)
{
    check<true>(memory, bytes);
}

#ifdef MEROS_HOOKS
#define HOOKS(bytes)                                                                                                   \
    extern "C" void __tsan_read##bytes(const void *memory)                                                             \
    {                                                                                                                  \
        check<false>(memory, bytes);                                                                                   \
    }                                                                                                                  \
    extern "C" void __tsan_write##bytes(const void *memory)                                                            \
    {                                                                                                                  \
        check<true>(memory, bytes);                                                                                    \
    }
HOOKS(1)
HOOKS(2)
HOOKS(4)
HOOKS(8)
HOOKS(16)

extern "C" void __tsan_read_range(const void *memory, size_t bytes)
{
    check<false>(memory, bytes);
}

extern "C" void __tsan_write_range(const void *memory, size_t bytes)
{
    check<true>(memory, bytes);
}

extern "C" void __tsan_init()
{
}
#endif

} // namespace emulator
