/* host/scan.h - the exact nearest rows of a database, by cosine. Results have the same bits on every device.
 * One thread at a time may use a scanner. */
#ifndef MEROS_SCAN_H
#define MEROS_SCAN_H
#include "kernels/scan_ops.h"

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

/* One embedding as a database stores it. One that is zero or not finite becomes a zero row, whose cosines are 0. */
void meros_make_row(float *unit, int8_t *coarse, meros_rounding *rounding, const float *embedding);
/* The same for a row that is a unit row already, or zero, or not finite. */
void meros_round_row(int8_t *coarse, meros_rounding *rounding, const float *unit);

/* The rows, at most INT32_MAX, are borrowed from the host, often from mapped files. They and the device must outlive
 * the scanner. Those that do not fit on the device are streamed through it. On failure *out is NULL. */
meros_status meros_scanner_open(meros_scanner **out, meros_device *device, const meros_rows *rows, meros_error *err);
void meros_scanner_close(meros_scanner *scanner); /* accepts NULL */

/* Query q gets found[q] <= k neighbours, from neighbours[q * k] on: highest cosine first, then lowest row.
 * A query that is zero or not finite has none. */
meros_status meros_scan(meros_scanner *scanner, const meros_scan_queries *queries, meros_neighbour *neighbours,
                        int32_t *found, meros_error *err);

#endif
