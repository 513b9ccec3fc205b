/* host/scan/pass.c - one pass of all the shards over their rows, for a batch of queries.
 *
 * The first device broadcasts the queries, and each sifts its own rows. Their candidates' lower bounds are gathered,
 * and the k-th of all goes back as every shard's threshold: so many shards read no more fp32 rows than one would. Each
 * then finds its exact best, and those are gathered and merged. */
#include "host/devices/cards.h"
#include "host/devices/together.h"
#include "host/scan/parts.h"
#include "kernels/scan_math.h"

enum { BISECTIONS = 16 };

typedef struct {
    int count;
    meros_collective *collective;
    scan_batch batches[MEROS_MOST_DEVICES];
    const meros_scan_key *keys; /* the last that were gathered: shard s has those from s * stride on */
    int64_t stride;
} scan_pass;

static bool has_failed(const scan_pass *pass)
{
    bool failed = false;
    for (int s = 0; s < pass->count; s++) failed |= meros_device_failed(pass->batches[s].device);
    return failed;
}

static void sift_shard(void *context, int shard)
{
    meros_batch_sift(&((scan_pass *)context)->batches[shard]);
}

static void settle_shard(void *context, int shard)
{
    scan_pass *pass = context;
    if (pass->count > 1) meros_batch_prune(&pass->batches[shard]);
    meros_batch_settle(&pass->batches[shard], 0);
}

/* Every list, to the host. False if all are empty, or a device has failed. */
static bool gather(scan_pass *pass, meros_arena *arenas)
{
    scan_batch *first = pass->batches;
    pass->stride = 0;
    for (int s = 0; s < pass->count; s++) {
        const int64_t keys = meros_batch_measure(first + s, 0);
        pass->stride = MAX(pass->stride, keys);
    }
    if (!pass->stride || has_failed(pass)) return false;
    const int64_t total = pass->count * pass->stride;
    void *buffers[MEROS_MOST_DEVICES] = {0};
    for (int s = 0; s < pass->count; s++)
        buffers[s] = meros_batch_pack(first + s, arenas + s, s ? pass->stride : total).keys;
    if (pass->count > 1) pass->collective->gather(pass->collective, buffers, pass->stride * sizeof *pass->keys);
    meros_scan_key *copy = meros_scanner_reserve(first->scanner, &first->scanner->keys, total * sizeof *copy);
    pass->keys = meros_keys_on_host(first->device, copy, buffers[0], total);
    return !has_failed(pass);
}

static const meros_scan_key *list_of(const scan_pass *pass, int shard, int32_t query)
{
    return pass->keys + shard * pass->stride + pass->batches[shard].offset[query];
}

static float common_threshold(const scan_pass *pass, int32_t query, float threshold)
{
    float above = 1;
    for (int i = 0; i < BISECTIONS && threshold < above; i++) {
        const float middle = (threshold + above) / 2;
        int64_t reaching = 0;
        for (int s = 0; s < pass->count; s++)
            reaching += scan_reaching(list_of(pass, s, query), pass->batches[s].kept[query], middle);
        *(reaching >= pass->batches->lists.k ? &threshold : &above) = middle;
    }
    return threshold;
}

static void share_thresholds(const scan_pass *pass, float *threshold, int threads)
{
    const scan_batch *first = pass->batches;
#pragma omp parallel for num_threads(threads) if (first->count >= SCAN_THREADED_QUERIES)
    for (int32_t q = 0; q < first->count; q++) threshold[q] = common_threshold(pass, q, threshold[q]);
    first->device->ops->upload(first->device, first->lists.threshold, threshold, first->count * sizeof *threshold);
    void *buffers[MEROS_MOST_DEVICES];
    for (int s = 0; s < pass->count; s++) buffers[s] = first[s].lists.threshold;
    pass->collective->broadcast(pass->collective, buffers, first->count * sizeof *threshold);
}

/* Returns how many neighbours the query has. */
static int32_t merge(const scan_pass *pass, int32_t query, meros_neighbour *neighbours)
{
    const meros_shard_rows *rows = &pass->batches->scanner->shard;
    const meros_scan_key *next[MEROS_MOST_DEVICES], *end[MEROS_MOST_DEVICES];
    for (int s = 0; s < pass->count; s++) next[s] = list_of(pass, s, query), end[s] = list_of(pass, s, query + 1);
    int32_t found = 0;
    for (; found < pass->batches->lists.k; found++) {
        int best = -1;
        for (int s = 0; s < pass->count; s++)
            if (next[s] < end[s] && (best < 0 || *next[s] < *next[best])) best = s;
        if (best < 0) break;
        const meros_scan_key key = *next[best]++;
        neighbours[found] =
            (meros_neighbour){meros_source_row(rows->source, rows->base + scan_key_row(key)), scan_key_cosine(key)};
    }
    return found;
}

void meros_scan_pass(const meros_scanners *shards, const meros_scan_queries *queries, int32_t k, int32_t capacity,
                     meros_neighbour *neighbours, int32_t *found)
{
    scan_pass pass = {.count = shards->count, .collective = shards->collective};
    meros_arena gathered[MEROS_MOST_DEVICES];
    void *blocks[MEROS_MOST_DEVICES];
    int threads = 0;
    for (int s = 0; s < pass.count; s++) {
        meros_batch_open(&pass.batches[s], shards->scanners[s], queries->count, k, capacity);
        gathered[s] = (meros_arena){.device = pass.batches[s].device};
        blocks[s] = pass.batches[s].block;
        threads += pass.batches[s].device->threads;
    }
    float *threshold = has_failed(&pass) ? NULL : meros_batch_set_queries(pass.batches, queries);
    for (int s = 1; s < pass.count; s++) pass.batches[s].unit = pass.batches->unit;
    if (pass.count > 1) pass.collective->broadcast(pass.collective, blocks, (size_t)queries->count * SCAN_QUERY_BYTES);
    if (!has_failed(&pass)) meros_run_together(pass.count, sift_shard, &pass);

    if (pass.count > 1 && threshold && gather(&pass, gathered)) share_thresholds(&pass, threshold, threads);
    for (int s = 0; s < pass.count; s++) meros_arena_release(&gathered[s]);
    if (!has_failed(&pass)) meros_run_together(pass.count, settle_shard, &pass);

    if (gather(&pass, gathered)) {
#pragma omp parallel for num_threads(threads) if (queries->count >= SCAN_THREADED_QUERIES)
        for (int32_t q = 0; q < queries->count; q++) found[q] = merge(&pass, q, neighbours + (int64_t)q * queries->k);
    }
    for (int s = 0; s < pass.count; s++) {
        meros_arena_release(&gathered[s]);
        meros_arena_release(&pass.batches[s].arena);
    }
}
