/* kernels/arena.c - a list of allocations; a host allocation lies behind its entry. */
#include "kernels/arena.h"

#include <stdlib.h>

struct meros_arena_entry {
    struct meros_arena_entry *next;
    void *device_memory;
    max_align_t host_memory[];
};

static struct meros_arena_entry *add_entry(meros_arena *arena, size_t host_bytes)
{
    if (meros_device_failed(arena->device)) return NULL;
    struct meros_arena_entry *entry = calloc(1, sizeof *entry + host_bytes);
    if (!entry) {
        meros_fail(&arena->device->error, MEROS_E_MEMORY, "out of memory: cannot allocate %zu bytes", host_bytes);
        return NULL;
    }
    entry->next = arena->entries;
    return arena->entries = entry;
}

void *meros_arena_device(meros_arena *arena, size_t bytes)
{
    struct meros_arena_entry *entry = add_entry(arena, 0);
    return entry ? entry->device_memory = arena->device->ops->allocate(arena->device, bytes) : NULL;
}

void *meros_arena_upload(meros_arena *arena, const void *host, size_t bytes)
{
    void *memory = meros_arena_device(arena, bytes);
    arena->device->ops->upload(arena->device, memory, host, bytes);
    return memory;
}

void *meros_arena_host(meros_arena *arena, size_t bytes)
{
    struct meros_arena_entry *entry = add_entry(arena, bytes);
    return entry ? entry->host_memory : NULL;
}

void meros_arena_release(meros_arena *arena)
{
    while (arena->entries) {
        struct meros_arena_entry *entry = arena->entries;
        arena->entries = entry->next;
        arena->device->ops->release(arena->device, entry->device_memory);
        free(entry);
    }
}
