/* tests/emulator/fibers.h - runs a grid on the calling thread, one block at a time, a fiber per CUDA thread.
 * Blocks, warps and lanes take turns in shuffled order, and a warp may run far ahead of the others, so that a
 * missing barrier shows. A barrier that can never open aborts the program. */
#ifndef MEROS_FIBERS_H
#define MEROS_FIBERS_H
#include <cstddef>
#include <functional>

struct grid_index {
    unsigned x;
};
extern thread_local grid_index threadIdx, blockIdx, blockDim, gridDim;

namespace emulator
{

void run_grid(const char *name, unsigned blocks, unsigned threads, size_t shared_bytes,
              const std::function<void()> &kernel);
[[noreturn]] void fault(const char *what);

/* Starts each block as NaNs. */
char *shared_memory();
void meet_block();

/* Waits for the whole warp, which must all name one `combine`. That runs once, on the lanes' 32 `operands`. */
using combiner = void(void *const *operands);
void meet_warp(combiner *combine, void *operands);

/* The destination holds NaNs from the start of a copy until the wait that covers it. */
void start_copy(void *shared, const void *global);
void commit_copies();
void await_copies(int pending_groups);

} // namespace emulator
#endif
