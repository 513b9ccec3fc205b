/* tests/emulator/fibers.h - runs one grid at a time, on the calling thread: block by block, a fiber per CUDA thread.
 * Blocks, warps and lanes take turns in shuffled order, and a warp may run far ahead of the others, so that a
 * missing barrier shows. A barrier that can never open aborts the program. */
#ifndef MEROS_FIBERS_H
#define MEROS_FIBERS_H
#include <cstddef>
#include <functional>

struct grid_index {
    unsigned x;
};
extern __attribute__((visibility("hidden"))) grid_index threadIdx, blockIdx, blockDim, gridDim;

namespace emulator
{

/* Copies a launch's arguments, and gives what each of its threads runs. */
using binder = std::function<void()>(const void *kernel, void **arguments);
void register_kernel(const void *kernel, const char *name, binder *bind);

void run_grid(const char *name, unsigned blocks, unsigned threads, size_t shared_bytes,
              const std::function<void()> &kernel);
[[noreturn]] void fault(const char *what);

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
