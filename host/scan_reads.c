/* host/scan_reads.c - exact cosines from fp32 rows that may lie on a slow disk. Each thread sorts its share of the
 * reads by row. Once it has had to wait for the disk, it asks for its pages ahead of time, in merged runs. */
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/radix.h"
#include "host/scan_parts.h"
#include "kernels/scan_math.h"

enum {
    LEAST_SHARE = 64, /* reads that are worth a thread */
    WINDOW = 1024,    /* reads that are asked of the disk together */
    FIRST_WINDOW = 4,
    MERGED_GAP = 16384, /* bytes that cost less to read than to skip */
    CACHE_AHEAD = 8
};

/* A read is a row in the high word, and in the low word the place of its key in the share. */
static const float *row_of(const float *unit, uint64_t read)
{
    return unit + (read >> 32) * MEROS_DIM;
}

static long waits_for_disk(void)
{
    struct rusage usage = {0};
    getrusage(RUSAGE_THREAD, &usage);
    return usage.ru_majflt;
}

static void request_pages(const float *unit, const uint64_t *reads, int64_t count)
{
    const uintptr_t page = (uintptr_t)sysconf(_SC_PAGESIZE);
    for (int64_t i = 0; i < count;) {
        const char *begin = (const char *)row_of(unit, reads[i]), *end = begin;
        for (; i < count && (const char *)row_of(unit, reads[i]) - end <= MERGED_GAP; i++)
            end = (const char *)(row_of(unit, reads[i]) + MEROS_DIM);
        begin -= (uintptr_t)begin % page;
        madvise((void *)begin, end - begin, MADV_WILLNEED);
    }
}

/* Each key comes with its query in place of a cosine. */
static void score_share(meros_scan_key *keys, int64_t count, uint64_t *scratch, const float *queries, const float *unit)
{
    for (int64_t i = 0; i < count; i++) scratch[i] = keys[i] << 32 | (uint64_t)i;
    const uint64_t *reads = meros_radix_sort(scratch, scratch + count, (uint32_t)count, 4, 8);
    const long earlier_waits = waits_for_disk();
    for (int64_t i = 0; i < count;) {
        const bool cold = waits_for_disk() > earlier_waits;
        const int64_t end = scan_min(count, i + (cold ? WINDOW : scan_min(i + FIRST_WINDOW, WINDOW)));
        if (cold) request_pages(unit, reads + i, end - i);
        for (; i < end; i++) {
            if (i + CACHE_AHEAD < count) scan_prefetch_unit(row_of(unit, reads[i + CACHE_AHEAD]));
            meros_scan_key *key = &keys[(uint32_t)reads[i]];
            const double sum = scan_dot(queries + (*key >> 32) * MEROS_DIM, row_of(unit, reads[i]));
            *key = scan_key(scan_cosine_from(sum), scan_key_row(*key));
        }
    }
}

void meros_scan_score_on_host(meros_scan_packed packed, uint64_t *scratch, int32_t query_count, const float *queries,
                              const float *unit, int threads)
{
    const int64_t count = packed.offset[query_count], shares = scan_min(threads, count / LEAST_SHARE + 1);
#pragma omp parallel num_threads(threads) if (shares > 1)
    {
#pragma omp for
        for (int32_t q = 0; q < query_count; q++)
            for (int64_t i = packed.offset[q]; i < packed.offset[q + 1]; i++)
                packed.keys[i] = (uint64_t)q << 32 | (uint32_t)scan_key_row(packed.keys[i]);
#pragma omp for
        for (int64_t share = 0; share < shares; share++) {
            const int64_t first = count * share / shares, end = count * (share + 1) / shares;
            score_share(packed.keys + first, end - first, scratch + 2 * first, queries, unit);
        }
    }
}
