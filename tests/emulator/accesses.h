/* tests/emulator/accesses.h - what compute-sanitizer's racecheck and initcheck do on a card. Two threads of a block
 * must have a barrier between their accesses to a word of shared memory, unless both only read; lanes of one warp may
 * have warp_sync instead. No thread may read a word of global memory that nothing has written. Either aborts.
 *
 * Only a build by gcc without sanitizers shows plain loads and stores to these checks. */
#ifndef MEROS_EMULATED_ACCESSES_H
#define MEROS_EMULATED_ACCESSES_H
#include <cstddef>

namespace emulator
{

/* Fills memory with a pattern that is NaN in every precision, and a wild index. */
void poison(void *memory, size_t bytes);

/* The checks are on, for this thread, between these. */
void watch_grid(const char *name, char *shared, size_t shared_bytes);
void end_watch();

void poison_shared();      /* the launch's, and all __shared__ variables */
void note_block_barrier(); /* a block starts with one */
void note_warp_barrier();
void note_read(const void *memory, size_t bytes);
void note_write(const void *memory, size_t bytes);

} // namespace emulator
#endif
