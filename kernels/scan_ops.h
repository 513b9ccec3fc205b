/* kernels/scan_ops.h - the operators of the scan, which host/scan/batch.c drives.
 *
 * Each query has a list of candidates and a threshold that no neighbour of it lies below. `sift` adds the rows
 * that may reach the threshold, with bounds on their cosines from the int8 product, and `prune` raises the
 * threshold. `pack`, `score` and `rank` replace the bounds by exact cosines. kernels/scan_math.h has the bounds. */
#ifndef MEROS_SCAN_OPS_H
#define MEROS_SCAN_OPS_H
#include "kernels/ops.h"

enum { MEROS_SCAN_TILE = 64 }; /* rows */

/* A unit row is step times its int8 row, plus a remainder that is perpendicular to the unit row and whose norm is
 * at most `error`. */
typedef struct {
    float step, error;
} meros_rounding;

typedef struct {
    int64_t count;
    const float *unit;              /* [count][MEROS_DIM] */
    const int8_t *coarse;           /* [count][MEROS_DIM] */
    const meros_rounding *rounding; /* [count] */
    const int32_t *length;          /* [count], residues */
} meros_rows;

/* Tiles first, first + stride... of a part of the database. The last tile may be short. */
typedef struct {
    meros_rows part; /* without `unit` */
    int32_t base;    /* the number of the part's first row */
    int32_t first, stride, tiles;
} meros_scan_span;

/* A cosine and a row; of two neighbours, the better has the lower key. */
typedef uint64_t meros_scan_key;

typedef struct {
    meros_rows queries; /* `length` is that of the longest row that each accepts */
    int32_t k, capacity;
    float *threshold;     /* [query] */
    int32_t *filled;      /* [query]: passes `capacity` when candidates did not fit */
    int32_t *kept;        /* [query]: `filled` as the last prune or rank left it */
    meros_scan_key *keys; /* [query][capacity], with the lower bound of the cosine */
    float *upper;         /* [query][capacity] */
} meros_scan_lists;

/* Query q owns keys[offset[q]] .. keys[offset[q + 1] - 1]: its whole list, or none of it. */
typedef struct {
    const int64_t *offset;
    meros_scan_key *keys;
} meros_scan_packed;

struct meros_scan_ops {
    /* Appends, in any order, every row that is short enough and whose cosine may reach the threshold. */
    void (*sift)(meros_device *device, const meros_scan_lists *lists, const meros_scan_span *span);
    /* Raises each threshold to nearly the k-th lower bound, and drops the candidates that cannot reach it. */
    void (*prune)(meros_device *device, const meros_scan_lists *lists);
    void (*pack)(meros_device *device, const meros_scan_lists *lists, meros_scan_packed packed);
    /* Gives each key its exact cosine. `unit` holds every row of the database. */
    void (*score)(meros_device *device, const meros_scan_lists *lists, meros_scan_packed packed, const float *unit);
    /* The list of a query with scored keys becomes the best k that reach its threshold, in order. Spoils the keys. */
    void (*rank)(meros_device *device, const meros_scan_lists *lists, meros_scan_packed packed);
};

#endif
