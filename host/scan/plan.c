/* host/scan/plan.c - sizes the candidate lists, and cuts the queries into batches that fit. */
#include <math.h>

#include "host/devices/cards.h"
#include "host/scan/parts.h"

enum {
    /* A candidate in its list, packed on the device and on the host, and twice more while the reads are sorted. */
    CANDIDATE_BYTES = sizeof(float) + 5 * sizeof(meros_scan_key),
    QUERY_BYTES = 12 * MEROS_DIM,
    FEW_CANDIDATES = 1 << 20, /* lists may be longer than they need be, up to this in all */
    AMPLE_CAPACITY = 1 << 16,
    CARD_QUERIES = 8192, /* enough to fill a card */
    CORE_QUERIES = 192   /* few enough that their lists stay in a core's cache */
};

/* What the plan must know of the shards. */
typedef struct {
    meros_device *devices[MEROS_MOST_DEVICES];
    int64_t rows, most_rows, budget, candidate_bytes;
    bool is_streamed;
} survey;

static void take_survey(survey *all, const meros_scanners *shards)
{
    /* The first device and the host also hold every other shard's keys. */
    *all = (survey){.budget = INT64_MAX,
                    .candidate_bytes = CANDIDATE_BYTES + 2 * (int64_t)sizeof(meros_scan_key) * (shards->count - 1)};
    for (int s = 0; s < shards->count; s++) {
        const meros_scanner *scanner = shards->scanners[s];
        all->devices[s] = scanner->device;
        all->rows += scanner->shard.count;
        all->most_rows = MAX(all->most_rows, scanner->shard.count);
        all->budget = MIN(all->budget, scan_budget(scanner->device));
        all->is_streamed |= meros_scanner_streamed(scanner) > 0;
    }
}

/* A list holds k, those within the margin of the k-th, and as many again from the next span. Few queries get longer
 * lists, and so fewer spans. An odd number of cache lines keeps the lists' ends in different sets. */
static int32_t list_capacity(const survey *all, int32_t query_count, int32_t k)
{
    const int64_t cheap = MIN(FEW_CANDIDATES, all->budget / 2 / all->candidate_bytes);
    const int64_t wanted = MAX(8 * (int64_t)k + 1024, MIN(cheap / query_count, AMPLE_CAPACITY));
    return (int32_t)MIN(wanted / 32 * 32 + 16, all->most_rows);
}

/* Rows that come from afar are read once for as many queries as fit. */
static int32_t batch_size(const survey *all, int32_t query_count, int32_t capacity)
{
    const meros_device *device = all->devices[0];
    int64_t most = all->budget / 4 * 3 / (capacity * all->candidate_bytes + QUERY_BYTES);
    if (!all->is_streamed)
        most = MIN(most, device->is_host ? MAX(CORE_QUERIES * device->threads, all->most_rows / 1024) : CARD_QUERIES);
    const int64_t batches = howmany((int64_t)query_count, MAX(most, 1));
    return (int32_t)howmany(query_count, batches);
}

meros_status meros_scan(const meros_scanners *shards, const meros_scan_queries *queries, meros_neighbour *neighbours,
                        int32_t *found, meros_error *err)
{
    if (queries->count < 0 || queries->k < 0)
        return meros_fail(err, MEROS_E_USAGE, "cannot find %d neighbours of %d queries", queries->k, queries->count);
    if (isnan(queries->min_cosine)) return meros_fail(err, MEROS_E_USAGE, "the least cosine is not a number");
    for (int32_t q = 0; q < queries->count; q++) found[q] = 0;
    survey all;
    take_survey(&all, shards);
    const int32_t k = (int32_t)MIN(queries->k, all.rows);
    if (k == 0 || queries->count == 0) return MEROS_OK;

    const int32_t capacity = list_capacity(&all, queries->count, k), size = batch_size(&all, queries->count, capacity);
    all.devices[0]->ops->begin_range("scan");
    for (int64_t first = 0; first < queries->count && !meros_devices_failed(all.devices, shards->count);
         first += size) {
        const meros_scan_queries batch = meros_scan_queries_part(queries, first, MIN(size, queries->count - first));
        meros_scan_pass(shards, &batch, k, capacity, neighbours + first * queries->k, found + first);
    }
    const meros_status status = meros_devices_finish(all.devices, shards->count, err);
    all.devices[0]->ops->end_range();
    return status;
}

/* From the end, in place. */
void meros_merge_neighbours(meros_neighbour *best, int32_t *found, const meros_neighbour *more, int32_t more_found,
                            int32_t k)
{
    int64_t old = *found, added = more_found;
    *found = (int32_t)MIN(old + added, k);
    while (added > 0) {
        const bool old_is_last = old > 0 && best[old - 1].cosine < more[added - 1].cosine;
        const meros_neighbour last = old_is_last ? best[--old] : more[--added];
        if (old + added < k) best[old + added] = last;
    }
}
