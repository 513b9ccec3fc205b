/* io/structures/bounds.h - how large one file may be, and how far it may expand (docs/inputs.md). Each failure is
 * worded as a refusal's cause. */
#ifndef MEROS_BOUNDS_H
#define MEROS_BOUNDS_H
#include "io/reader.h"

/* Of a file, compressed or not. `held` bytes of it are in memory besides. */
meros_status meros_check_size(const meros_inputs *inputs, uint64_t size, size_t held, meros_error *err);
/* Room for `bytes` more of a file, and for one beyond; or NULL. */
char *meros_file_room(const meros_inputs *inputs, meros_buffer *file, uint64_t bytes, size_t held, meros_error *err);
/* `taken` compressed bytes have given `made` so far. */
meros_status meros_check_expansion(int64_t taken, int64_t made, meros_error *err);

/* The file needs more than inputs->memory. */
meros_status meros_over_memory(meros_error *err);
/* An allocation for a file of this size has failed. A large file takes the blame, so that the run goes on. */
meros_status meros_no_room(size_t size, meros_error *err);

#endif
