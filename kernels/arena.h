/* kernels/arena.h - memory that is released together. Running out marks the device as failed and gives
 * NULL, which operators then ignore; host memory must be checked before it is touched. */
#ifndef MEROS_ARENA_H
#define MEROS_ARENA_H
#include "kernels/ops.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Starts as {.device = device}. */
typedef struct {
    meros_device *device;
    struct meros_arena_entry *entries;
} meros_arena;

void *meros_arena_device(meros_arena *arena, size_t bytes);
void *meros_arena_upload(meros_arena *arena, const void *host, size_t bytes);
/* Zeroed host memory. */
void *meros_arena_host(meros_arena *arena, size_t bytes);
/* The arena may be used again afterwards. */
void meros_arena_release(meros_arena *arena);

#ifdef __cplusplus
}
#endif
#endif
