/* host/scan/batch.c - one device's lists of candidates for a batch of queries.
 *
 * A part of the database is sifted in spans that double in size, with the thresholds raised in between. A span is
 * every n-th tile, so it samples the whole part and the order of the rows hardly matters. When a list overflows, the
 * span is undone and taken again in halves. The fp32 rows are read at the end, and before that only for a query with
 * more near ties than its list can hold. */
#include "host/scan/parts.h"
#include "kernels/scan_math.h"

/* The queries as rows, with their thresholds and empty lists: one block, so that one copy takes it all. */
typedef struct {
    float *unit;
    int8_t *coarse;
    meros_rounding *rounding;
    int32_t *length, *filled, *kept;
    float *threshold;
} query_block;

static query_block carve(void *memory, int64_t count)
{
    query_block block = {.unit = memory};
    block.coarse = (int8_t *)(block.unit + count * MEROS_DIM);
    block.rounding = (meros_rounding *)(block.coarse + count * MEROS_DIM);
    block.length = (int32_t *)(block.rounding + count);
    block.filled = block.length + count;
    block.kept = block.filled + count;
    block.threshold = (float *)(block.kept + count);
    return block;
}

void meros_batch_open(scan_batch *batch, meros_scanner *scanner, int32_t query_count, int32_t k, int32_t capacity)
{
    meros_device *device = scanner->device;
    const size_t count = query_count;
    /* Every row of the first span is a candidate. That costs the CPU more than a span does, and a card less. */
    const int64_t first_rows = device->is_host ? 2 * (int64_t)k : capacity / 2;
    *batch = (scan_batch){.scanner = scanner,
                          .device = device,
                          .arena = {.device = device},
                          .lists = {.k = k, .capacity = capacity},
                          .count = query_count,
                          .span_limit = first_rows / MEROS_SCAN_TILE + 1};
    meros_scan_lists *lists = &batch->lists;
    lists->keys = meros_arena_device(&batch->arena, count * capacity * sizeof *lists->keys);
    lists->upper = meros_arena_device(&batch->arena, count * capacity * sizeof *lists->upper);
    batch->block = meros_arena_device(&batch->arena, count * SCAN_QUERY_BYTES);
    batch->offset = meros_arena_host(&batch->arena, (count + 1) * sizeof *batch->offset);
    batch->filled = meros_arena_host(&batch->arena, 2 * count * sizeof *batch->filled);
    if (meros_device_failed(device)) return;
    batch->kept = batch->filled + count;
    const query_block block = carve(batch->block, query_count);
    lists->queries = (meros_rows){query_count, block.unit, block.coarse, block.rounding, block.length};
    lists->filled = block.filled;
    lists->kept = block.kept;
    lists->threshold = block.threshold;
}

float *meros_batch_set_queries(scan_batch *batch, const meros_scan_queries *queries)
{
    const int64_t count = batch->count;
    void *memory = meros_scanner_reserve(batch->scanner, &batch->scanner->queries, count * SCAN_QUERY_BYTES);
    if (!memory) return NULL;
    const query_block host = carve(memory, count);
#pragma omp parallel for num_threads(batch->device->threads) if (count >= SCAN_THREADED_QUERIES)
    for (int64_t q = 0; q < count; q++) {
        const int64_t at = q * MEROS_DIM;
        meros_make_row(host.unit + at, host.coarse + at, &host.rounding[q], queries->embeddings + at);
        host.length[q] = queries->max_length ? queries->max_length[q] : INT32_MAX;
        host.filled[q] = host.kept[q] = 0;
        host.threshold[q] = fminf(fmaxf(queries->min_cosine, SCAN_OPEN), SCAN_SHUT);
        if (host.rounding[q].step > 0) continue;
        host.rounding[q].step = 1;
        host.threshold[q] = SCAN_SHUT;
    }
    batch->unit = host.unit;
    batch->device->ops->upload(batch->device, batch->block, memory, count * SCAN_QUERY_BYTES);
    return host.threshold;
}

/* Fetches `filled` and `kept`, which are adjacent. */
static bool fetch_sizes(scan_batch *batch)
{
    meros_device *device = batch->device;
    device->ops->download(device, batch->filled, batch->lists.filled, 2 * sizeof(int32_t) * batch->count);
    return !meros_device_failed(device);
}

int64_t meros_batch_measure(scan_batch *batch, int32_t above)
{
    if (!fetch_sizes(batch)) return 0;
    int64_t *offset = batch->offset;
    for (int32_t q = 0; q < batch->count; q++)
        offset[q + 1] = offset[q] + (batch->kept[q] > above ? batch->kept[q] : 0);
    return offset[batch->count];
}

meros_scan_packed meros_batch_pack(scan_batch *batch, meros_arena *arena, int64_t room)
{
    meros_scan_packed packed;
    packed.offset = meros_arena_upload(arena, batch->offset, (batch->count + 1) * sizeof *batch->offset);
    packed.keys = meros_arena_device(arena, room * sizeof *packed.keys);
    batch->device->ops->scan->pack(batch->device, &batch->lists, packed);
    return packed;
}

meros_scan_key *meros_keys_on_host(meros_device *device, meros_scan_key *copy, meros_scan_key *keys, int64_t count)
{
    if (!device->is_host) device->ops->download(device, copy, keys, count * sizeof *copy);
    return meros_device_failed(device) ? NULL : device->is_host ? keys : copy;
}

static void score(scan_batch *batch, meros_scan_packed packed, int64_t total)
{
    meros_scanner *scanner = batch->scanner;
    meros_device *device = batch->device;
    const float *unit = meros_scanner_units(scanner, total);
    if (unit) {
        device->ops->scan->score(device, &batch->lists, packed, unit);
        return;
    }
    uint64_t *memory = meros_scanner_reserve(scanner, &scanner->keys, 3 * total * sizeof *memory);
    meros_scan_key *keys = meros_keys_on_host(device, memory, packed.keys, total);
    if (!keys) return;
    meros_scan_score_on_host(batch, keys, memory + total);
    if (keys != packed.keys) device->ops->upload(device, packed.keys, keys, total * sizeof *keys);
}

void meros_batch_settle(scan_batch *batch, int32_t above)
{
    meros_device *device = batch->device;
    const int64_t total = meros_batch_measure(batch, above);
    if (total == 0) return;
    meros_arena arena = {.device = device};
    const meros_scan_packed packed = meros_batch_pack(batch, &arena, total);
    if (!meros_device_failed(device)) score(batch, packed, total);
    device->ops->scan->rank(device, &batch->lists, packed);
    meros_arena_release(&arena);
}

/* The operator passes over a list that has not grown. */
void meros_batch_prune(scan_batch *batch)
{
    meros_device *device = batch->device;
    memset(batch->kept, 0, batch->count * sizeof *batch->kept);
    device->ops->upload(device, batch->lists.kept, batch->kept, batch->count * sizeof *batch->kept);
    device->ops->scan->prune(device, &batch->lists);
}

/* False if a list overflowed. The span is then undone, and every list is at most half full. */
static bool try_span(scan_batch *batch, const meros_scan_span *span)
{
    meros_device *device = batch->device;
    const meros_scan_lists *lists = &batch->lists;
    device->ops->scan->sift(device, lists, span);
    if (!fetch_sizes(batch)) return true;
    int64_t fullest = 0, most_added = 1;
    for (int32_t q = 0; q < batch->count; q++) {
        fullest = MAX(fullest, batch->filled[q]);
        most_added = MAX(most_added, batch->filled[q] - batch->kept[q]);
    }
    const bool fitted = fullest <= lists->capacity;
    if (fitted)
        device->ops->scan->prune(device, lists);
    else
        device->ops->upload(device, lists->filled, batch->kept, batch->count * sizeof *batch->kept);
    if (lists->capacity >= batch->scanner->shard.count) {
        batch->span_limit = INT32_MAX;
        return true;
    }
    batch->span_limit = MAX((int64_t)span->tiles * lists->capacity / most_added, 1);
    if (fullest > lists->capacity / 4 * 3) meros_batch_settle(batch, lists->capacity / 2);
    return fitted;
}

static void visit(scan_batch *batch, meros_scan_span span)
{
    if (span.tiles == 0 || meros_device_failed(batch->device)) return;
    if (span.tiles <= batch->span_limit && try_span(batch, &span)) return;
    meros_scan_span even = span, odd = span;
    even.stride = odd.stride = span.tiles > 1 ? 2 * span.stride : span.stride;
    odd.first += span.stride;
    odd.tiles /= 2;
    even.tiles -= odd.tiles;
    visit(batch, even);
    visit(batch, odd);
}

static void visit_rows(scan_batch *batch, meros_rows rows, int32_t base)
{
    const int32_t tiles = (int32_t)howmany(rows.count, MEROS_SCAN_TILE);
    visit(batch, (meros_scan_span){.part = rows, .base = base, .stride = 1, .tiles = tiles});
}

void meros_batch_sift(scan_batch *batch)
{
    meros_scanner_walk(batch->scanner, visit_rows, batch);
}
