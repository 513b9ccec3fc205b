/* host/scan/source.h - the rows of a database's parts that pass its filter, as one array. So a filter acts before a
 * scan, and saves its memory and time too. Any number of threads may read one source at once. */
#ifndef MEROS_SCAN_SOURCE_H
#define MEROS_SCAN_SOURCE_H
#include "io/database.h"
#include "kernels/scan_ops.h"

enum { MEROS_SOURCE_SCRATCH = 2 << 20 }; /* bytes */

typedef struct {
    int64_t count;        /* that pass */
    int64_t stored_bytes; /* that a scan of them may read */
    int32_t part_count;
    struct meros_source_part {
        int64_t first; /* in the database */
        meros_database_rows rows;
    } * parts;
    const uint64_t *allowed;
    int64_t blocks, *passed_before; /* each block of the filter's words */
} meros_source;

/* Room for some rows: either `unit` alone, or the other three. */
typedef struct {
    float *unit;
    int8_t *coarse;
    meros_rounding *rounding;
    int32_t *length;
} meros_row_arrays;

/* What the parts point to is borrowed, as is `allowed`, which is as meros_database_allowed gives it. The caller closes
 * the source, also on failure. */
meros_status meros_source_open(meros_source *source, const meros_database_rows *parts, int32_t part_count,
                               const uint64_t *allowed, meros_error *err);
void meros_source_close(meros_source *source);

/* The database's number for a row of the source. */
int64_t meros_source_row(const meros_source *source, int64_t index);
const float *meros_source_unit(const meros_source *source, int64_t index);

/* Whether the rows can be scanned where they lie. If so, the next gives those from `index` to the end of its part. */
bool meros_source_is_plain(const meros_source *source);
meros_rows meros_source_in_place(const meros_source *source, int64_t index);

/* Copies rows, and makes the int8 ones that a part lacks. `bounce` is as for meros_copy_past_cache, or NULL
 * to read through the cache. */
meros_status meros_source_read(const meros_source *source, int64_t index, int64_t count, meros_row_arrays to,
                               void *scratch, void *bounce, meros_error *err);

static inline meros_row_arrays meros_row_arrays_from(meros_row_arrays arrays, int64_t row)
{
    if (arrays.unit) return (meros_row_arrays){.unit = arrays.unit + row * MEROS_DIM};
    return (meros_row_arrays){NULL, arrays.coarse + row * MEROS_DIM, arrays.rounding + row, arrays.length + row};
}

#endif
