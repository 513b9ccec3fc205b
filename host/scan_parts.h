/* host/scan_parts.h - what the files of the scanner share. Failures are kept in the device. */
#ifndef MEROS_SCAN_PARTS_H
#define MEROS_SCAN_PARTS_H
#include "host/scan.h"
#include "kernels/arena.h"

/* Host memory that is kept between batches, as touching new pages costs more than the work that is done in them. */
typedef struct {
    void *memory;
    size_t bytes;
} scan_buffer;

struct meros_scanner {
    meros_device *device;
    meros_arena arena;
    meros_rows rows;     /* on the host */
    meros_rows resident; /* the first rows, on the device; `unit` is NULL until all of those are there */
    int64_t reads;       /* of fp32 rows, so far */
    scan_buffer queries, keys;
};

static inline int64_t scan_min(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static inline int64_t scan_max(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

/* From scan_store.c. */

/* The rows from `base` on that are sifted together, as the device sees them. Valid until `arena` is released. */
meros_rows meros_scanner_part(const meros_scanner *scanner, meros_arena *arena, int64_t base);
/* Notes that `reads` fp32 rows are wanted. Returns all of them on the device, or NULL to have the host read them. */
const float *meros_scanner_units(meros_scanner *scanner, int64_t reads);
/* At least `bytes` of undefined content. NULL once the device has failed. */
void *meros_scanner_reserve(meros_scanner *scanner, scan_buffer *buffer, size_t bytes);

/* From scan_reads.c: the `score` operator for keys, queries and rows on the host, which reads rows in rising order.
 * `scratch` holds two words for each key. */
void meros_scan_score_on_host(meros_scan_packed packed, uint64_t *scratch, int32_t query_count, const float *queries,
                              const float *unit, int threads);

/* From scan_batch.c: meros_scan for queries that fit together. `lists` has k, the capacity and room for candidates. */
void meros_scan_batch(meros_scanner *scanner, const meros_scan_queries *queries, const meros_scan_lists *lists,
                      meros_neighbour *neighbours, int32_t *found);

#endif
