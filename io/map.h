/* io/map.h - from strings to numbers. Only a 128-bit hash of each key is kept, so an entry's size does not
 * depend on its key. Any number of threads may look up at once while none adds. */
#ifndef MEROS_MAP_H
#define MEROS_MAP_H
#include "base/types.h"

/* Starts zeroed. The owner frees `entries`. */
typedef struct {
    struct meros_map_entry *entries;
    size_t count, capacity;
} meros_map;

/* The key's value; 0 if it has none. */
int64_t meros_map_get(const meros_map *map, const void *key, size_t length);
/* Where the key's value lies, until the next call. A new key starts at 0. NULL if memory ran out. */
int64_t *meros_map_slot(meros_map *map, const void *key, size_t length);

#endif
