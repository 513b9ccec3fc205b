/* kernels/cuda/scan_sift.cu - the scan's pass over int8 rows.
 * Math:  product = query . row in integers; a row that passes the query's gate joins its list.
 * Tile:  a block keeps up to 1,024 queries in shared memory. Each warp holds 64 rows in registers, and takes them past
 *        all those queries. A score then costs a multiply-add, which applies the row's step and the query's gate, and
 *        a shift, which collects the sign. The few hits wait in the warp's queue until there is one for each lane.
 * Bound: memory bandwidth for up to some hundred queries; beyond that, the tensor cores. */
#include "kernels/cuda/scan.h"
#include "kernels/cuda/scan_product.h"

static_assert(16 * SLABS == MEROS_SCAN_TILE && SLABS * SLAB_SUMS == 64, "a warp holds a tile, and a lane 64 scores");

enum {
    WARPS = 12,
    MOST_QUERIES = 1024,
    /* Binary places of the gate in integers. A product times a step is at most 1.1 * 127 sqrt(128), and a level at
     * most 1.3 times that root, so their difference stays within 31 bits. */
    STEP_PLACES = 19,
    ERROR_PLACES = 15
};

typedef struct {
    uint32_t weight, minus_level;
} whole_gate;

typedef struct {
    int32_t query, row; /* in the block, and in the part */
} hit;

/* A lane's share of one product. Bit m * SLAB_SUMS + i of `hits` is for sums[m][i]. */
typedef struct {
    uint64_t hits;
    hit first;
} patch;

/* A warp takes from a queue only once there is an entry for each lane. */
typedef struct {
    patch patches[2 * WARP];
    hit hits[2 * WARP];
} warp_queues;

typedef struct {
    warp_queues *queues;
    int patches, hits;
} backlog;

enum { QUERY_BYTES = MEROS_DIM + sizeof(whole_gate) + sizeof(int32_t) };

typedef struct {
    char *cores;
    whole_gate *gates;
    int32_t *longest;
    int32_t first, count; /* count is a multiple of STRIP */
} query_block;

typedef struct {
    slab slabs[SLABS];
    uint32_t step[SLABS][2], error; /* of this lane's rows; the largest error */
} row_tile;

DEVICE uint32_t rounded_up(float value, int places)
{
    return (uint32_t)(int32_t)ceilf(value * (float)(1 << places));
}

/* Rounding a step up adds less than 1 / 256 to it. That is safe where the product is positive, and paid for here
 * where it is negative. */
DEVICE whole_gate whole_gate_of(scan_gate gate)
{
    const float more = 1 + 1.0F / 256;
    return {rounded_up(gate.weight * more, STEP_PLACES - ERROR_PLACES),
            rounded_up(-fminf(gate.level, gate.level * more), STEP_PLACES)};
}

DEVICE void load_queries(const query_block *block, const meros_scan_lists *lists)
{
    const meros_rows *queries = &lists->queries;
    for (int i = threadIdx.x; i < 2 * block->count; i += WARPS * WARP) {
        const int query = i / 16 * 8 + i % 8, side = i / 8 % 2;
        const int64_t q = block->first + query;
        uint4 pieces[4] = {};
        if (q < queries->count) permute_words(pieces, (const uint4 *)(queries->coarse + q * MEROS_DIM) + 4 * side);
        UNROLL
        for (int j = 0; j < 4; j++) *(uint4 *)(block->cores + core_offset(query, 4 * side + j)) = pieces[j];
    }
    for (int query = threadIdx.x; query < block->count; query += WARPS * WARP) {
        const int64_t q = block->first + query;
        const whole_gate shut = {0, UINT32_MAX};
        block->gates[query] =
            q < queries->count ? whole_gate_of(scan_gate_of(lists->threshold[q], queries->rounding[q])) : shut;
        block->longest[query] = q < queries->count ? queries->length[q] : 0;
    }
    publish_tile();
    block_sync();
}

/* Rows past the end are copies of the last. */
DEVICE void load_rows(row_tile *tile, const meros_rows *part, int32_t first)
{
    const int lane = threadIdx.x % WARP, last = (int)min(part->count - 1 - first, (int64_t)MEROS_SCAN_TILE - 1);
    const int8_t *coarse = part->coarse + (int64_t)first * MEROS_DIM;
    const float2 *rounding = (const float2 *)part->rounding + first;
    float error = 0;
    UNROLL
    for (int i = 0; i < 2 * SLABS; i++) {
        const int row = min(8 * i + lane / 4, last);
        load_slab_half(tile->slabs[i / 2], i % 2, coarse + row * MEROS_DIM);
        const float2 step_and_error = rounding[row];
        tile->step[i / 2][i % 2] = rounded_up(step_and_error.x, STEP_PLACES);
        error = fmaxf(error, step_and_error.y);
    }
    tile->error = rounded_up(error, ERROR_PLACES);
}

/* The hits of a patch. */
DEVICE uint64_t passing(const int32_t (*sums)[SLAB_SUMS], const row_tile *tile, const whole_gate *gates)
{
    uint32_t signs[SLABS] = {};
    UNROLL
    for (int n = STRIP / 8 - 1; n >= 0; n--) {
        const uint4 two = *(const uint4 *)(gates + 8 * n + threadIdx.x % 4 * 2);
        const uint32_t offset[2] = {two.x * tile->error + two.y, two.z * tile->error + two.w};
        UNROLL
        for (int i = 3; i >= 0; i--) {
            UNROLL
            for (int m = 0; m < SLABS; m++)
                signs[m] = shift_in_sign(signs[m], (uint32_t)sums[m][4 * n + i] * tile->step[m][i / 2] + offset[i % 2]);
        }
    }
    uint64_t failing = 0;
    UNROLL
    for (int m = 0; m < SLABS; m++) failing |= (uint64_t)signs[m] << m * SLAB_SUMS;
    return ~failing;
}

/* Multiplying again is cheaper than finding a sum among the registers. */
DEVICE void append(const meros_scan_lists *lists, const meros_scan_span *span, const query_block *block, hit found)
{
    const int64_t q = block->first + found.query;
    if (found.row >= span->part.count) return;
    const int32_t product =
        single_product(span->part.coarse + (int64_t)found.row * MEROS_DIM, block->cores, found.query);
    const scan_bounds bounds = scan_bounds_of(product, lists->queries.rounding[q], span->part.rounding[found.row]);
    if (!(bounds.upper >= lists->threshold[q])) return;
    const int32_t place = atomicAdd(&lists->filled[q], 1);
    if (place >= lists->capacity) return;
    lists->keys[q * lists->capacity + place] = scan_key(bounds.lower, span->base + found.row);
    lists->upper[q * lists->capacity + place] = bounds.upper;
}

DEVICE hit hit_at(hit first, uint32_t bit)
{
    return {first.query + (int32_t)(bit % SLAB_SUMS / 4 * 8 + bit % 2),
            first.row + (int32_t)(bit / SLAB_SUMS * 16 + bit / 2 % 2 * 8)};
}

/* The bits of a patch whose rows are short enough for their queries. */
DEVICE uint64_t short_enough(hit first, const meros_rows *part, const query_block *block)
{
    int32_t length[2 * SLABS];
    UNROLL
    for (int i = 0; i < 2 * SLABS; i++) length[i] = part->length[min((int64_t)first.row + 8 * i, part->count - 1)];
    uint64_t bits = 0;
    UNROLL
    for (int bit = 0; bit < 64; bit++) {
        const hit at = hit_at({0, 0}, bit);
        if (length[at.row / 8] <= block->longest[first.query + at.query]) bits |= (uint64_t)1 << bit;
    }
    return bits;
}

/* Adds the entries of `lanes` to a queue. */
template <typename Entry> DEVICE void push(Entry *queue, int *count, uint32_t lanes, Entry entry)
{
    const uint32_t own = 1U << threadIdx.x % WARP;
    if (lanes & own) queue[*count + __popc(lanes & (own - 1))] = entry;
    *count += __popc(lanes);
}

/* Gives an entry to each lane, as far as they go. */
template <typename Entry> DEVICE bool pop(Entry *entry, const Entry *queue, int *count)
{
    const int at = *count - 1 - threadIdx.x % WARP;
    *count = max(*count - WARP, 0);
    warp_sync();
    if (at >= 0) *entry = queue[at];
    warp_sync();
    return at >= 0;
}

DEVICE void take_hits(backlog *own, const meros_scan_lists *lists, const meros_scan_span *span,
                      const query_block *block)
{
    hit found;
    if (pop(&found, own->queues->hits, &own->hits)) append(lists, span, block, found);
}

DEVICE void take_patches(backlog *own, const meros_scan_lists *lists, const meros_scan_span *span,
                         const query_block *block)
{
    patch taken = {};
    pop(&taken, own->queues->patches, &own->patches);
    uint64_t hits = taken.hits & short_enough(taken.first, &span->part, block);
    for (uint32_t lanes; (lanes = warp_ballot(hits != 0)); hits &= hits - 1) {
        push(own->queues->hits, &own->hits, lanes, hit_at(taken.first, (__ffsll(hits) - 1) & 63));
        if (own->hits >= WARP) take_hits(own, lists, span, block);
    }
}

/* Blocks that follow each other take the same rows, and so find them in L2. */
static __global__ void __launch_bounds__(WARPS *WARP, 1)
    sift(const __grid_constant__ meros_scan_lists lists, const __grid_constant__ meros_scan_span span, int query_blocks,
         int block_queries)
{
    const int lane = threadIdx.x % WARP, warp = shuffle((int)threadIdx.x / WARP, 0); /* known to be uniform */
    query_block block;
    block.first = blockIdx.x % query_blocks * block_queries;
    block.count = min(block_queries, ((int)lists.queries.count - block.first + STRIP - 1) / STRIP * STRIP);
    block.cores = dynamic_shared();
    block.gates = (whole_gate *)(block.cores + block_queries * MEROS_DIM);
    block.longest = (int32_t *)(block.gates + block_queries);
    backlog own = {(warp_queues *)(block.longest + block_queries) + warp, 0, 0};
    load_queries(&block, &lists);

    const int sweep = gridDim.x / query_blocks * WARPS;
    /* A warp without a tile of its own still keeps its warpgroup company. */
    for (int number = blockIdx.x / query_blocks * WARPS + warp; number / 4 * 4 < span.tiles; number += sweep) {
        const int32_t first_row = (span.first + min(number, span.tiles - 1) * span.stride) * MEROS_SCAN_TILE;
        row_tile tile;
        load_rows(&tile, &span.part, first_row);
        NO_UNROLL
        for (int strip = 0; strip < block.count; strip += STRIP) {
            int32_t sums[SLABS][SLAB_SUMS];
            multiply_strip(sums, tile.slabs, block.cores + strip * MEROS_DIM);
            const uint64_t hits = passing(sums, &tile, block.gates + strip);
            const uint32_t lanes = warp_ballot(hits != 0);
            if (!lanes || number >= span.tiles) continue;
            push(own.queues->patches, &own.patches, lanes, patch{hits, {strip + lane % 4 * 2, first_row + lane / 4}});
            if (own.patches >= WARP) take_patches(&own, &lists, &span, &block);
        }
    }
    if (own.patches > 0) take_patches(&own, &lists, &span, &block);
    take_hits(&own, &lists, &span, &block);
}

void meros_gpu_scan_sift(meros_device *device, const meros_scan_lists *lists, const meros_scan_span *span)
{
    const meros_gpu *gpu = meros_gpu_of(device);
    const int64_t fitting = (gpu->shared_bytes - WARPS * sizeof(warp_queues)) / QUERY_BYTES;
    const int64_t strips = howmany(lists->queries.count, STRIP), processors = gpu->multiprocessors;
    /* As few blocks of queries as fit, and then as many more as fill the card. */
    const int64_t fewest = howmany(strips, MIN(fitting, (int64_t)MOST_QUERIES) / STRIP);
    const int64_t row_blocks = MIN(howmany(span->tiles, WARPS), MAX(processors / fewest, 1));
    const int64_t most = howmany(fewest, processors) * processors / row_blocks;
    const int block_queries = (int)howmany(strips, most) * STRIP;
    const int query_blocks = (int)howmany(lists->queries.count, block_queries);
    launch(device, "scan sift", sift, query_blocks * row_blocks, WARPS * WARP,
           block_queries * QUERY_BYTES + WARPS * sizeof(warp_queues), *lists, *span, query_blocks, block_queries);
}
