/* io/map.c - open addressing with linear probing. A hash is never zero, which marks a free entry. */
#include "io/map.h"

#include <stdbool.h>
#include <stdlib.h>
#include <xxhash.h>

struct meros_map_entry {
    XXH128_hash_t hash;
    int64_t value;
};

static XXH128_hash_t hash_of(const void *key, size_t length)
{
    XXH128_hash_t hash = XXH3_128bits(key, length);
    hash.high64 |= 1;
    return hash;
}

static struct meros_map_entry *probe(const meros_map *map, XXH128_hash_t hash)
{
    for (size_t at = hash.low64;; at++) {
        struct meros_map_entry *entry = &map->entries[at & (map->capacity - 1)];
        if (!entry->hash.high64 || XXH128_isEqual(entry->hash, hash)) return entry;
    }
}

static bool grow(meros_map *map)
{
    meros_map larger = {.count = map->count, .capacity = map->capacity ? 2 * map->capacity : 16};
    larger.entries = calloc(larger.capacity, sizeof *larger.entries);
    if (!larger.entries) return false;
    for (size_t i = 0; i < map->capacity; i++)
        if (map->entries[i].hash.high64) *probe(&larger, map->entries[i].hash) = map->entries[i];
    free(map->entries);
    *map = larger;
    return true;
}

int64_t meros_map_get(const meros_map *map, const void *key, size_t length)
{
    return map->capacity ? probe(map, hash_of(key, length))->value : 0;
}

int64_t *meros_map_slot(meros_map *map, const void *key, size_t length)
{
    if (map->count >= map->capacity / 8 * 7 && !grow(map)) return NULL;
    const XXH128_hash_t hash = hash_of(key, length);
    struct meros_map_entry *entry = probe(map, hash);
    map->count += !entry->hash.high64;
    entry->hash = hash;
    return &entry->value;
}
