/* host/scan_batch.c - one pass over the database for a batch of queries.
 *
 * A part of the database is sifted in spans that double in size, with the thresholds raised in between. A span is
 * every n-th tile, so it samples the whole part and the order of the rows hardly matters. When a list overflows, the
 * span is undone and taken again in halves. The fp32 rows are read at the end, and before that only for a query with
 * more near ties than its list can hold. */
#include "host/scan_parts.h"
#include "kernels/scan_math.h"

enum { THREADED_QUERIES = 64 }; /* fewer are not worth waking threads for */

typedef struct {
    meros_scanner *scanner;
    meros_device *device;
    meros_scan_lists lists;
    int32_t count;
    int64_t span_limit; /* tiles that the lists are likely to have room for */
    /* On the host. */
    const float *unit;
    int32_t *filled, *kept;
    int64_t *offset;
} scan_batch;

/* The queries as rows, with their thresholds and empty lists: one block, so that one copy takes it all. */
typedef struct {
    float *unit;
    int8_t *coarse;
    meros_rounding *rounding;
    int32_t *length, *filled, *kept;
    float *threshold;
} query_block;

enum { QUERY_BLOCK_BYTES = MEROS_DIM * (sizeof(float) + 1) + sizeof(meros_rounding) + 4 * sizeof(int32_t) };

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

static bool prepare(scan_batch *batch, meros_arena *arena, const meros_scan_queries *queries)
{
    const int64_t count = batch->count;
    void *memory = meros_scanner_reserve(batch->scanner, &batch->scanner->queries, count * QUERY_BLOCK_BYTES);
    batch->offset = meros_arena_host(arena, (count + 1) * sizeof *batch->offset);
    if (!memory || !batch->offset) return false;
    const query_block host = carve(memory, count);
#pragma omp parallel for num_threads(batch->device->threads) if (count >= THREADED_QUERIES)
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
    batch->filled = host.filled;
    batch->kept = host.kept;

    meros_scan_lists *lists = &batch->lists;
    void *copy = meros_arena_upload(arena, memory, count * QUERY_BLOCK_BYTES);
    if (meros_device_failed(batch->device)) return false;
    const query_block block = carve(copy, count);
    lists->queries = (meros_rows){count, block.unit, block.coarse, block.rounding, block.length};
    lists->filled = block.filled;
    lists->kept = block.kept;
    lists->threshold = block.threshold;
    return true;
}

/* Fetches `filled` and `kept`, which are adjacent. */
static bool fetch_sizes(scan_batch *batch)
{
    meros_device *device = batch->device;
    device->ops->download(device, batch->filled, batch->lists.filled, 2 * sizeof(int32_t) * batch->count);
    return !meros_device_failed(device);
}

/* Packs the lists that are longer than `above`, and returns how many keys that makes. */
static int64_t pack(scan_batch *batch, meros_arena *arena, int32_t above, meros_scan_packed *packed)
{
    if (!fetch_sizes(batch)) return 0;
    int64_t *offset = batch->offset;
    for (int32_t q = 0; q < batch->count; q++)
        offset[q + 1] = offset[q] + (batch->kept[q] > above ? batch->kept[q] : 0);
    const int64_t total = offset[batch->count];
    if (total == 0) return 0;
    packed->offset = meros_arena_upload(arena, offset, (batch->count + 1) * sizeof *offset);
    packed->keys = meros_arena_device(arena, total * sizeof *packed->keys);
    batch->device->ops->scan->pack(batch->device, &batch->lists, *packed);
    return meros_device_failed(batch->device) ? 0 : total;
}

/* `copy` has room for them. NULL once the device has failed. */
static meros_scan_key *keys_on_host(meros_device *device, meros_scan_key *copy, meros_scan_key *keys, int64_t count)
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
    meros_scan_key *keys = keys_on_host(device, memory, packed.keys, total);
    if (!keys) return;
    meros_scan_score_on_host((meros_scan_packed){batch->offset, keys}, memory + total, batch->count, batch->unit,
                             scanner->rows.unit, device->threads);
    if (keys != packed.keys) device->ops->upload(device, packed.keys, keys, total * sizeof *keys);
}

/* Cuts each list that is longer than `above` down to its exact best k. */
static void settle(scan_batch *batch, int32_t above)
{
    meros_device *device = batch->device;
    meros_arena arena = {.device = device};
    meros_scan_packed packed;
    const int64_t total = pack(batch, &arena, above, &packed);
    if (total > 0) {
        score(batch, packed, total);
        device->ops->scan->rank(device, &batch->lists, packed);
    }
    meros_arena_release(&arena);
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
        fullest = scan_max(fullest, batch->filled[q]);
        most_added = scan_max(most_added, batch->filled[q] - batch->kept[q]);
    }
    const bool fitted = fullest <= lists->capacity;
    if (fitted)
        device->ops->scan->prune(device, lists);
    else
        device->ops->upload(device, lists->filled, batch->kept, batch->count * sizeof *batch->kept);
    if (lists->capacity == batch->scanner->rows.count) {
        batch->span_limit = INT32_MAX;
        return true;
    }
    batch->span_limit = scan_max((int64_t)span->tiles * lists->capacity / most_added, 1);
    if (fullest > lists->capacity / 4 * 3) settle(batch, lists->capacity / 2);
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

static void deliver(scan_batch *batch, meros_arena *arena, int64_t stride, meros_neighbour *neighbours, int32_t *found)
{
    meros_scan_packed packed;
    const int64_t total = pack(batch, arena, 0, &packed);
    if (total == 0) return;
    meros_scan_key *copy = meros_scanner_reserve(batch->scanner, &batch->scanner->keys, total * sizeof *copy);
    const meros_scan_key *keys = keys_on_host(batch->device, copy, packed.keys, total);
    if (!keys) return;
#pragma omp parallel for num_threads(batch->device->threads) if (batch->count >= THREADED_QUERIES)
    for (int32_t q = 0; q < batch->count; q++) {
        found[q] = batch->kept[q];
        for (int32_t i = 0; i < found[q]; i++) {
            const meros_scan_key key = keys[batch->offset[q] + i];
            neighbours[q * stride + i] = (meros_neighbour){scan_key_row(key), scan_key_cosine(key)};
        }
    }
}

void meros_scan_batch(meros_scanner *scanner, const meros_scan_queries *queries, const meros_scan_lists *lists,
                      meros_neighbour *neighbours, int32_t *found)
{
    meros_device *device = scanner->device;
    /* Every row of the first span is a candidate. That costs the CPU more than a span does, and a card less. */
    const int64_t first_rows = device->is_host ? 2 * (int64_t)lists->k : lists->capacity / 2;
    scan_batch batch = {.scanner = scanner,
                        .device = device,
                        .lists = *lists,
                        .count = queries->count,
                        .span_limit = first_rows / MEROS_SCAN_TILE + 1};
    meros_arena arena = {.device = device}, part_arena = {.device = device};
    if (prepare(&batch, &arena, queries)) {
        for (int64_t base = 0; base < scanner->rows.count && !meros_device_failed(device);) {
            const meros_rows part = meros_scanner_part(scanner, &part_arena, base);
            const int32_t tiles = (int32_t)((part.count + MEROS_SCAN_TILE - 1) / MEROS_SCAN_TILE);
            visit(&batch, (meros_scan_span){.part = part, .base = (int32_t)base, .stride = 1, .tiles = tiles});
            meros_arena_release(&part_arena);
            base += part.count;
        }
        settle(&batch, 0);
        deliver(&batch, &arena, queries->k, neighbours, found);
    }
    meros_arena_release(&arena);
}
