/* host/scan/reads.c - exact cosines from fp32 rows that may lie on a slow disk. Each thread sorts its share of the
 * reads by row. Once it has had to wait for the disk, it asks for its pages ahead of time, in merged runs. */
#include <omp.h>

#include "base/radix.h"
#include "host/scan/parts.h"
#include "io/mapped.h"
#include "kernels/scan_math.h"

enum {
    LEAST_SHARE = 64, /* reads that are worth a thread */
    WINDOW = 1024,    /* reads that are asked of the disk together */
    FIRST_WINDOW = 4,
    MERGED_GAP = 16384, /* bytes that cost less to read than to skip */
    CACHE_AHEAD = 8
};

static void request_pages(const float *const *rows, int64_t count)
{
    for (int64_t i = 0; i < count;) {
        const float *begin = rows[i], *end = begin + MEROS_DIM;
        for (; i < count && rows[i] >= begin && (uintptr_t)rows[i] <= (uintptr_t)end + MERGED_GAP; i++)
            end = rows[i] + MEROS_DIM;
        meros_will_read(begin, (end - begin) * sizeof *begin);
    }
}

/* A read is a row in the high word, and in the low word the place of its key, which has its query for a cosine. */
static meros_status score_window(const float *queries, meros_scan_key *keys, const uint64_t *reads,
                                 const float *const *rows, int64_t count, meros_error *err)
{
    const bool may_touch = meros_mapped_files_fit();
    float copy[MEROS_DIM];
    for (int64_t i = 0; i < count; i++) {
        if (may_touch && i + CACHE_AHEAD < count) scan_prefetch_unit(rows[i + CACHE_AHEAD]);
        const bool is_copied = may_touch || (i > 0 && rows[i] == rows[i - 1]);
        if (!is_copied && meros_copy_mapped(copy, rows[i], sizeof copy, err)) return err->status;
        meros_scan_key *key = &keys[(uint32_t)reads[i]];
        const double sum = scan_dot(queries + (*key >> 32) * MEROS_DIM, may_touch ? rows[i] : copy);
        *key = scan_key(scan_cosine_from(sum), scan_key_row(*key));
    }
    return MEROS_OK;
}

static meros_status score_share(const scan_batch *batch, meros_scan_key *keys, int64_t count, uint64_t *scratch,
                                meros_error *err)
{
    const meros_shard_rows *shard = &batch->scanner->shard;
    for (int64_t i = 0; i < count; i++) scratch[i] = keys[i] << 32 | (uint64_t)i;
    const uint64_t *reads = meros_radix_sort(scratch, scratch + count, (uint32_t)count, 4, 8);
    const float *rows[WINDOW];
    bool is_cold = false;
    for (int64_t first = 0, size; first < count; first += size) {
        size = MIN(count - first, is_cold ? WINDOW : MIN(first + FIRST_WINDOW, WINDOW));
        for (int64_t i = 0; i < size; i++)
            rows[i] = meros_source_unit(shard->source, shard->base + (int64_t)(reads[first + i] >> 32));
        if (is_cold) request_pages(rows, size);
        const double start = omp_get_wtime();
        if (score_window(batch->unit, keys, reads + first, rows, size, err)) return err->status;
        is_cold |= meros_waited_for_disk(omp_get_wtime() - start, size);
    }
    return MEROS_OK;
}

void meros_scan_score_on_host(const scan_batch *batch, meros_scan_key *keys, uint64_t *scratch)
{
    meros_device *device = batch->device;
    const int64_t *offset = batch->offset, count = offset[batch->count];
    const int64_t shares = MIN(device->threads, count / LEAST_SHARE + 1);
#pragma omp parallel num_threads(device->threads) if (shares > 1)
    {
#pragma omp for
        for (int32_t q = 0; q < batch->count; q++)
            for (int64_t i = offset[q]; i < offset[q + 1]; i++)
                keys[i] = (uint64_t)q << 32 | (uint32_t)scan_key_row(keys[i]);
#pragma omp for
        for (int64_t share = 0; share < shares; share++) {
            const int64_t first = count * share / shares, end = count * (share + 1) / shares;
            meros_error err;
            if (!score_share(batch, keys + first, end - first, scratch + 2 * first, &err)) continue;
#pragma omp critical
            device->error = err;
        }
    }
}
