/* host/scan.h - the exact nearest rows of a database, by cosine. */
#ifndef MEROS_SCAN_H
#define MEROS_SCAN_H
#include "kernels/ops.h"

/* A unit row is step times its int8 row, plus a remainder whose norm is at most `error`. */
typedef struct {
    float step, error;
} meros_rounding;

/* Borrowed from the host, often from mapped files, for the life of the scanner. */
typedef struct {
    int64_t count;
    const float *unit;              /* [count][MEROS_DIM] */
    const int8_t *coarse;           /* [count][MEROS_DIM] */
    const meros_rounding *rounding; /* [count] */
    const int32_t *length;          /* [count], residues */
} meros_rows;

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

/* One embedding as a database stores it. */
void meros_make_row(float *unit, int8_t *coarse, meros_rounding *rounding, const float *embedding);

/* The device must outlive the scanner. On failure *out is NULL. */
meros_status meros_scanner_open(meros_scanner **out, meros_device *device, const meros_rows *rows, meros_error *err);
void meros_scanner_close(meros_scanner *scanner); /* accepts NULL */

/* Query q gets found[q] <= k neighbours, from neighbours[q * k] on: highest cosine first, then lowest row. */
meros_status meros_scan(meros_scanner *scanner, const meros_scan_queries *queries, meros_neighbour *neighbours,
                        int32_t *found, meros_error *err);

#endif
