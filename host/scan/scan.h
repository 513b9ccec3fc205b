/* host/scan/scan.h - the exact nearest rows of a database, by cosine. Results have the same bits on every device.
 * One thread at a time may use a scanner. */
#ifndef MEROS_SCAN_H
#define MEROS_SCAN_H
#include "host/scan/source.h"
#include "kernels/collective.h"

typedef struct {
    int32_t count;
    const float *embeddings;   /* [count][MEROS_DIM], not normalised */
    const int32_t *max_length; /* [count]: longer rows are passed over. NULL for no limit */
    float min_cosine;
    int32_t k;
} meros_scan_queries;

typedef struct {
    int64_t row;
    float cosine;
} meros_neighbour;

typedef struct meros_scanner meros_scanner;

/* Rows base + first to base + first + count - 1 of a source. first + count is at most INT32_MAX. */
typedef struct {
    const meros_source *source;
    int64_t base;
    int32_t first, count;
    int64_t cached_rows; /* the most that the kernel's cache could keep between passes */
} meros_shard_rows;

/* Scanners on different devices, of rows that have one base. Several need the collective of those devices. */
typedef struct {
    int count;
    meros_scanner *const *scanners;
    meros_collective *collective;
} meros_scanners;

/* One embedding as a database stores it. One that is zero or not finite becomes a zero row, whose cosines are 0. */
void meros_make_row(float *unit, int8_t *coarse, meros_rounding *rounding, const float *embedding);
/* The same for a row that is a unit row already, or zero, or not finite. */
void meros_round_row(int8_t *coarse, meros_rounding *rounding, const float *unit);

/* How many more rows the device could keep. */
int64_t meros_scan_room(meros_device *device);
/* The source and the device must outlive the scanner. On failure *out is NULL. */
meros_status meros_scanner_open(meros_scanner **out, meros_device *device, const meros_shard_rows *shard,
                                meros_error *err);
void meros_scanner_close(meros_scanner *scanner); /* accepts NULL */
/* The rows that did not fit, and that each pass streams through the device. */
int64_t meros_scanner_streamed(const meros_scanner *scanner);

/* Query q gets found[q] <= k neighbours, from neighbours[q * k] on: highest cosine first, then lowest row.
 * A query that is zero or not finite has none. */
meros_status meros_scan(const meros_scanners *shards, const meros_scan_queries *queries, meros_neighbour *neighbours,
                        int32_t *found, meros_error *err);

/* Adds one query's neighbours from another scan to its best k. Of equal cosines, those that it had stay ahead. */
void meros_merge_neighbours(meros_neighbour *best, int32_t *found, const meros_neighbour *more, int32_t more_found,
                            int32_t k);

static inline meros_scan_queries meros_scan_queries_part(const meros_scan_queries *queries, int64_t first,
                                                         int64_t count)
{
    return (meros_scan_queries){(int32_t)count, queries->embeddings + first * MEROS_DIM,
                                queries->max_length ? queries->max_length + first : NULL, queries->min_cosine,
                                queries->k};
}

#endif
