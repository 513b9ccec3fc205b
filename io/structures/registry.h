/* io/structures/registry.h - gives each file a name that no other file of the run has, and remembers whose it is.
 * This is all that a run keeps of the files behind it, and takes about 20 bytes for each. Only the order and the
 * paths of the files decide, so every shard gives the same names. */
#ifndef MEROS_REGISTRY_H
#define MEROS_REGISTRY_H
#include "io/chains.h"
#include "io/map.h"
#include "io/text.h"

enum { MEROS_REGISTRY_TABLES = 64, MEROS_SHARD_BITS = 20 };

typedef struct {
    uint64_t name; /* a hash, as is the next */
    uint64_t owner : 64 - MEROS_SHARD_BITS;
    uint64_t shard : MEROS_SHARD_BITS; /* for the caller to set; 0 in a new claim */
} meros_claim;

/* Starts zeroed. Small tables grow one by one, so growing takes no memory to speak of. */
typedef struct {
    struct meros_claims {
        meros_claim *slots;
        size_t count, capacity;
    } table[MEROS_REGISTRY_TABLES];
    meros_map clashes, numbers; /* how many numbered forms a name has, and which one a file got */
} meros_registry;

/* Writes the name of the file whose path has this stem, and a NUL. A stem and variant get the same name each time. The
 * claim is valid until the next one; NULL if memory ran out. */
meros_claim *meros_registry_claim(meros_registry *registry, meros_span stem, uint64_t variant, meros_buffer *name);
/* NULL if no file has the name. */
const meros_claim *meros_registry_find(const meros_registry *registry, meros_span name);
/* Names the chains of a file that has several. The registry must have all of the run's files, whose names come
 * first. False if memory ran out. */
bool meros_registry_name_chains(const meros_registry *registry, const char *file_name, meros_chains *chains);
void meros_registry_free(meros_registry *registry);

#endif
