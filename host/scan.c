/* host/scan.c - sizes the candidate lists, and cuts the queries into batches that fit. */
#include <math.h>

#include "host/scan_parts.h"

enum {
    /* A candidate in its list, packed on the device and on the host, and twice more while the reads are sorted. */
    CANDIDATE_BYTES = sizeof(float) + 5 * sizeof(meros_scan_key),
    QUERY_BYTES = 12 * MEROS_DIM,
    FEW_CANDIDATES = 1 << 20, /* lists may be longer than they need be, up to this in all */
    AMPLE_CAPACITY = 1 << 16,
    CARD_QUERIES = 8192, /* enough to fill a card */
    CORE_QUERIES = 192   /* few enough that their lists stay in a core's cache */
};

/* A list holds k, those within the margin of the k-th, and as many again from the next span. Few queries get longer
 * lists, and so fewer spans. An odd number of cache lines keeps the lists' ends in different sets. */
static int32_t list_capacity(const meros_scanner *scanner, int32_t query_count, int32_t k)
{
    const int64_t cheap = scan_min(FEW_CANDIDATES, (int64_t)(scanner->device->batch_bytes / 2 / CANDIDATE_BYTES));
    const int64_t wanted = scan_max(8 * (int64_t)k + 1024, scan_min(cheap / query_count, AMPLE_CAPACITY));
    return (int32_t)scan_min(wanted / 32 * 32 + 16, scanner->rows.count);
}

/* Rows that come from afar are read once for as many queries as fit. */
static int32_t batch_size(const meros_scanner *scanner, int32_t query_count, int32_t capacity)
{
    const meros_device *device = scanner->device;
    int64_t most = (int64_t)(device->batch_bytes / 4 * 3 / ((size_t)capacity * CANDIDATE_BYTES + QUERY_BYTES));
    if (device->is_host)
        most = scan_min(most, scan_max(CORE_QUERIES * device->threads, scanner->rows.count / 1024));
    else if (scanner->resident.count == scanner->rows.count)
        most = scan_min(most, CARD_QUERIES);
    const int64_t batches = (query_count - 1) / scan_max(most, 1) + 1;
    return (int32_t)((query_count - 1) / batches + 1);
}

meros_status meros_scan(meros_scanner *scanner, const meros_scan_queries *queries, meros_neighbour *neighbours,
                        int32_t *found, meros_error *err)
{
    if (queries->count < 0 || queries->k < 0)
        return meros_fail(err, MEROS_E_USAGE, "cannot find %d neighbours of %d queries", queries->k, queries->count);
    if (isnan(queries->min_cosine)) return meros_fail(err, MEROS_E_USAGE, "the least cosine is not a number");
    for (int32_t q = 0; q < queries->count; q++) found[q] = 0;
    const int32_t k = (int32_t)scan_min(queries->k, scanner->rows.count);
    if (k == 0 || queries->count == 0) return MEROS_OK;

    meros_device *device = scanner->device;
    const int32_t capacity = list_capacity(scanner, queries->count, k);
    const int32_t size = batch_size(scanner, queries->count, capacity);
    device->ops->begin_range("scan");
    meros_arena arena = {.device = device};
    meros_scan_lists lists = {.k = k, .capacity = capacity};
    lists.keys = meros_arena_device(&arena, (size_t)size * capacity * sizeof *lists.keys);
    lists.upper = meros_arena_device(&arena, (size_t)size * capacity * sizeof *lists.upper);
    for (int64_t first = 0; first < queries->count && !meros_device_failed(device); first += size) {
        meros_scan_queries batch = *queries;
        batch.count = (int32_t)scan_min(size, queries->count - first);
        batch.embeddings += first * MEROS_DIM;
        if (batch.max_length) batch.max_length += first;
        meros_scan_batch(scanner, &batch, &lists, neighbours + first * queries->k, found + first);
    }
    meros_arena_release(&arena);
    const meros_status status = meros_device_finish(device, err);
    device->ops->end_range();
    return status;
}
