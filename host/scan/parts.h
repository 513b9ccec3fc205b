/* host/scan/parts.h - what the files of the scanner share. Failures are kept in the device. */
#ifndef MEROS_SCAN_PARTS_H
#define MEROS_SCAN_PARTS_H
#include <sys/param.h>

#include "host/scan/scan.h"
#include "host/scan/stream.h"
#include "kernels/arena.h"

enum {
    SCAN_ROW_BYTES = MEROS_DIM + sizeof(meros_rounding) + sizeof(int32_t),
    SCAN_UNIT_BYTES = MEROS_DIM * sizeof(float)
};

enum { SCAN_THREADED_QUERIES = 64 }; /* fewer are not worth waking threads for */

/* Host memory that is kept between batches, as touching new pages costs more than the work that is done in them. */
typedef struct {
    void *memory;
    size_t bytes;
} scan_buffer;

struct meros_scanner {
    meros_device *device;
    meros_arena arena;
    meros_shard_rows shard;
    meros_rows resident; /* its first rows, on the device; `unit` is NULL until all of those are there */
    bool is_in_place, was_read;
    size_t kept_bytes; /* of mapped files */
    int64_t reads;     /* of fp32 rows, so far */
    scan_buffer queries, keys;
};

/* One device's part in one pass over the rows. */
typedef struct {
    meros_scanner *scanner;
    meros_device *device;
    meros_arena arena;
    meros_scan_lists lists;
    void *block; /* the queries and their lists' sizes, on the device */
    int32_t count;
    int64_t span_limit; /* tiles that the lists are likely to have room for */
    /* On the host. */
    const float *unit;
    int32_t *filled, *kept;
    int64_t *offset;
} scan_batch;

/* For a pass, whose memory is partly the host's. */
static inline int64_t scan_budget(const meros_device *device)
{
    const bool host_is_short = device->host_bytes && device->host_bytes < device->batch_bytes;
    return (int64_t)(host_is_short ? device->host_bytes : device->batch_bytes);
}

static inline meros_row_arrays scan_carve_rows(void *memory, int64_t count, bool as_units)
{
    if (as_units || !memory) return (meros_row_arrays){.unit = memory};
    meros_rounding *rounding = (meros_rounding *)((int8_t *)memory + count * MEROS_DIM);
    return (meros_row_arrays){NULL, memory, rounding, (int32_t *)(rounding + count)};
}

/* From store.c. */

/* Gives `visit` all the scanner's rows, as the device sees them, in order. `base` counts as keys do. */
void meros_scanner_walk(meros_scanner *scanner, void (*visit)(scan_batch *batch, meros_rows rows, int32_t base),
                        scan_batch *batch);
/* Notes that `reads` fp32 rows are wanted. Returns all of them on the device, or NULL to have the host read them. */
const float *meros_scanner_units(meros_scanner *scanner, int64_t reads);
/* At least `bytes` of undefined content. NULL once the device has failed. */
void *meros_scanner_reserve(meros_scanner *scanner, scan_buffer *buffer, size_t bytes);

/* From reads.c: the `score` operator for keys and queries on the host. `scratch` holds two words for each key. */
void meros_scan_score_on_host(const scan_batch *batch, meros_scan_key *keys, uint64_t *scratch);

/* From batch.c, in the order of a pass. */

/* In a block. */
enum { SCAN_QUERY_BYTES = MEROS_DIM * (sizeof(float) + 1) + sizeof(meros_rounding) + 4 * sizeof(int32_t) };

/* The caller releases batch->arena, also on failure. */
void meros_batch_open(scan_batch *batch, meros_scanner *scanner, int32_t query_count, int32_t k, int32_t capacity);
/* Fills the block and `unit`. Returns the thresholds on the host, which last as long as that. */
float *meros_batch_set_queries(scan_batch *batch, const meros_scan_queries *queries);
void meros_batch_sift(scan_batch *batch);
/* After the thresholds have been raised from outside. */
void meros_batch_prune(scan_batch *batch);
/* Cuts each list that is longer than `above` down to its exact best k. */
void meros_batch_settle(scan_batch *batch, int32_t above);

/* Fills `offset` for the lists that are longer than `above`, and returns how many keys they have. */
int64_t meros_batch_measure(scan_batch *batch, int32_t above);
/* Those keys, at the start of device memory for `room` of them. */
meros_scan_packed meros_batch_pack(scan_batch *batch, meros_arena *arena, int64_t room);
/* `copy` has room for them. NULL once the device has failed. */
meros_scan_key *meros_keys_on_host(meros_device *device, meros_scan_key *copy, meros_scan_key *keys, int64_t count);

/* From pass.c: meros_scan for queries that fit together. */
void meros_scan_pass(const meros_scanners *shards, const meros_scan_queries *queries, int32_t k, int32_t capacity,
                     meros_neighbour *neighbours, int32_t *found);

#endif
