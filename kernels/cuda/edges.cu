/* kernels/cuda/edges.cu - one EGNN layer's messages, from the per-node products to their gated sum over j.
 * Math:  see `edges` in kernels/network_ops.h. With h = x / 2, silu(x) = h + h tanh(h), so the weights are halved.
 * Tile:  8 residues i, a warp each, by 16 residues j. A warp builds its pairs' hidden units in registers, 48 at a
 *        time, while the tensor cores multiply the previous 48 by the 264 KiB weight matrix. That does not fit in
 *        shared memory: its chunks stream through a ring, or every other one stays where there is room. Blocks are
 *        persistent, and the stream runs on across tiles. A warp owns its i, so the order of the sum is fixed.
 * Bound: the tensor cores (270 kFLOP a pair), which idle about half the time: the sums leave registers for only 8
 *        warps, too few to hide the building of hidden units and the gating behind the products. */
#include "kernels/cuda/bulk_copy.h"
#include "kernels/cuda/network.h"

enum {
    HIDDEN = MEROS_EDGE_HIDDEN,
    MESSAGE = MEROS_EDGE_MESSAGE,
    TILE_I = 8,
    TILE_J = 16,
    THREADS = TILE_I * WARP,
    STEPS = 3, /* of 16 hidden units, in a chunk */
    CHUNK = 16 * STEPS,
    CHUNKS = HIDDEN / CHUNK,
    STEP_BYTES = 16 * MESSAGE * 2,
    CHUNK_BYTES = STEPS * STEP_BYTES
};

typedef struct __align__(16)
{
    float by_distance[HIDDEN], bias[MESSAGE], gate[MESSAGE], gate_bias;
}
edge_vectors;

typedef struct {
    char weight[CHUNKS][CHUNK_BYTES]; /* bf16 cores: [step][message / 8][k / 8] */
    edge_vectors vectors;
} packed_edges;

typedef struct {
    float other[TILE_J][CHUNK], own[TILE_I][CHUNK];
} node_chunk;

/* ROOMY keeps the even chunks and loads two ahead; otherwise all stream, one ahead. The ring also holds the chunk
 * whose products may still be running. */
template <bool ROOMY> struct edge_memory {
    enum { AHEAD = ROOMY ? 2 : 1, KEPT = ROOMY ? (CHUNKS + 1) / 2 : 0, RING = ROOMY ? 2 : 3 };
    char weight[RING + KEPT][CHUNK_BYTES];
    node_chunk nodes[AHEAD + 1];
    edge_vectors vectors;
    bulk_signal arrived[RING];
};

typedef struct {
    float *received;
    const float *nodes, *ca;
    const packed_edges *weights;
    tile_list list;
    int32_t received_stride, node_stride;
    bool by_position;
} edge_job;

/* A tile of pairs: this warp's i, and 16 j. Past the last one, index >= list.count. */
typedef struct {
    int32_t index, begin, length, i, first_j;
} pair_tile;

DEVICE pair_tile first_tile(const edge_job &job, int index)
{
    const row_tile rows = job.list.tiles[min(index, job.list.count - 1)];
    return {index, rows.begin, rows.length, rows.first + (int)threadIdx.x / WARP, 0};
}

DEVICE pair_tile next_tile(const edge_job &job, pair_tile tile)
{
    tile.first_j += TILE_J;
    return tile.first_j < tile.length ? tile : first_tile(job, tile.index + gridDim.x);
}

/* Each warp copies its own row and two of the others', half a warp to a row. */
typedef struct {
    const float *own, *other;
} node_source;

DEVICE int copied_row(void)
{
    return threadIdx.x / (WARP / 2);
}

DEVICE int copied_column(void)
{
    return 4 * (threadIdx.x % (WARP / 2));
}

/* Rows past the end repeat the last. */
DEVICE node_source source_of(const edge_job &job, pair_tile tile)
{
    const int begin = job.by_position ? 0 : tile.begin, last = tile.length - 1;
    const float *from = job.nodes + copied_column();
    return {from + (int64_t)(begin + min(tile.i, last)) * job.node_stride,
            from + (int64_t)(begin + min(tile.first_j + copied_row(), last)) * job.node_stride + HIDDEN};
}

DEVICE void copy_nodes(node_chunk *to, node_source from, int chunk)
{
    const int row = copied_row(), col = copied_column();
    if (col < CHUNK && row % 2 == 0) copy_async(&to->own[row / 2][col], from.own + chunk * CHUNK);
    if (col < CHUNK) copy_async(&to->other[row][col], from.other + chunk * CHUNK);
}

/* Of this thread's pair in the upper or the lower half of its warp's 16. */
DEVICE float squared_distance(const edge_job &job, pair_tile tile, int half)
{
    const int j = tile.first_j + threadIdx.x % WARP / 4 + 8 * half;
    const float *a = job.ca + 3 * (int64_t)(tile.begin + min(tile.i, tile.length - 1));
    const float *b = job.ca + 3 * (int64_t)(tile.begin + min(j, tile.length - 1));
    const float x = a[0] - b[0], y = a[1] - b[1], z = a[2] - b[2];
    return x * x + y * y + z * z;
}

DEVICE float silu_of_twice(float half)
{
    return fmaf(half, fast_tanh(half), half);
}

DEVICE float hidden_unit(float half_own, float other, float d2, float half_by_distance)
{
    return silu_of_twice(fmaf(d2, half_by_distance, fmaf(other, 0.5f, half_own)));
}

/* One step of A. The packed weights are permuted so that a thread's four units are adjacent. */
DEVICE void build_hidden(uint32_t *a, const node_chunk *nodes, const float *by_distance, int step, const float *d2)
{
    const int lane = threadIdx.x % WARP, col = 16 * step + 4 * (lane % 4);
    const float4 own = *(const float4 *)&nodes->own[threadIdx.x / WARP][col], w = *(const float4 *)&by_distance[col];
    UNROLL
    for (int half = 0; half < 2; half++) {
        const float4 other = *(const float4 *)&nodes->other[lane / 4 + 8 * half][col];
        a[half] = pack_bf16(hidden_unit(0.5f * own.x, other.x, d2[half], w.x),
                            hidden_unit(0.5f * own.y, other.y, d2[half], w.y));
        a[2 + half] = pack_bf16(hidden_unit(0.5f * own.z, other.z, d2[half], w.z),
                                hidden_unit(0.5f * own.w, other.w, d2[half], w.w));
    }
}

DEVICE float2 column_pair(const float *vector, int n)
{
    return *(const float2 *)&vector[8 * n + 2 * (threadIdx.x % 4)];
}

/* Turns the products into messages, gates them, and adds this thread's two pairs to its totals. */
DEVICE void add_messages(float *totals, float *sums, const edge_vectors *vectors, pair_tile tile)
{
    float gates[2] = {0, 0};
    UNROLL
    for (int n = 0; n < MESSAGE / 8; n++) {
        const float2 weight = column_pair(vectors->gate, n);
        UNROLL
        for (int e = 0; e < 4; e++) {
            sums[4 * n + e] = silu_of_twice(sums[4 * n + e]);
            gates[e / 2] += sums[4 * n + e] * (e % 2 ? weight.y : weight.x);
        }
    }
    UNROLL
    for (int half = 0; half < 2; half++) {
        const float gate = fast_reciprocal(1 + fast_exp2(-LOG2_E * (quad_sum(gates[half]) + vectors->gate_bias)));
        gates[half] = tile.first_j + (int)threadIdx.x % WARP / 4 + 8 * half < tile.length ? gate : 0;
    }
    UNROLL
    for (int c = 0; c < MESSAGE / 4; c++) {
        const float *column = sums + c / 2 * 4 + c % 2;
        totals[c] = fmaf(column[2], gates[1], fmaf(column[0], gates[0], totals[c]));
    }
}

/* Two lanes that are `mask` apart add their totals, and each keeps one half. */
template <int KEPT> DEVICE void fold_totals(float *totals, int mask)
{
    const bool upper = threadIdx.x & mask;
    UNROLL
    for (int c = 0; c < KEPT; c++) {
        const float low = totals[c], high = totals[KEPT + c];
        totals[c] = (upper ? high : low) + shuffle_xor(upper ? low : high, mask);
    }
}

/* Sums the totals over the warp's 8 quads, and clears them. */
DEVICE void store_totals(float *totals, const edge_job &job, pair_tile tile)
{
    const int lane = threadIdx.x % WARP;
    fold_totals<MESSAGE / 8>(totals, 16);
    fold_totals<MESSAGE / 16>(totals, 8);
    fold_totals<MESSAGE / 32>(totals, 4);
    float *row = job.received + (int64_t)(tile.begin + tile.i) * job.received_stride + lane / 4 * 32 + lane % 4 * 2;
    UNROLL
    for (int n = 0; n < 4; n++)
        if (tile.i < tile.length) *(float2 *)(row + 8 * n) = make_float2(totals[2 * n], totals[2 * n + 1]);
    UNROLL
    for (int c = 0; c < MESSAGE / 4; c++) totals[c] = 0;
}

/* How many chunks of weights and of nodes have gone through their rings, modulo two turns. */
typedef struct {
    uint32_t weight, nodes;
} ring_position;

template <bool ROOMY> DEVICE bool is_kept(int chunk)
{
    return ROOMY && chunk % 2 == 0;
}

template <bool ROOMY> DEVICE void advance(ring_position *at, int chunk)
{
    if (!is_kept<ROOMY>(chunk)) at->weight = (at->weight + 1) % (2 * edge_memory<ROOMY>::RING);
    at->nodes = at->nodes == edge_memory<ROOMY>::AHEAD ? 0 : at->nodes + 1;
}

template <bool ROOMY>
DEVICE void request_chunk(edge_memory<ROOMY> *memory, ring_position *at, const edge_job &job, node_source from,
                          int chunk)
{
    const int slot = at->weight % edge_memory<ROOMY>::RING;
    if (!is_kept<ROOMY>(chunk))
        bulk_request<CHUNK_BYTES, THREADS>(memory->weight[slot], job.weights->weight[chunk], &memory->arrived[slot]);
    copy_nodes(&memory->nodes[at->nodes], from, chunk);
    copy_commit();
    advance<ROOMY>(at, chunk);
}

/* The chunk's place among the weights. */
template <bool ROOMY> DEVICE int await_weights(edge_memory<ROOMY> *memory, ring_position at, int chunk)
{
    constexpr int RING = edge_memory<ROOMY>::RING;
    if (is_kept<ROOMY>(chunk)) return RING + chunk / 2;
    bulk_await(&memory->arrived[at.weight % RING], at.weight / RING);
    return at.weight % RING;
}

template <bool ROOMY> static __global__ void __launch_bounds__(THREADS, 1) edges(const edge_job job)
{
    typedef edge_memory<ROOMY> layout;
    layout *memory = (layout *)dynamic_shared();
    copy_together<sizeof(edge_vectors), THREADS>(&memory->vectors, &job.weights->vectors);
    for (int kept = 0; kept < layout::KEPT; kept++)
        copy_together<CHUNK_BYTES, THREADS>(memory->weight[layout::RING + kept], job.weights->weight[2 * kept]);
    copy_commit();
    if (threadIdx.x < layout::RING) bulk_prepare(&memory->arrived[threadIdx.x]);
    copy_wait<0>();
    publish_tile();
    block_sync();

    pair_tile tile = first_tile(job, blockIdx.x);
    node_source source = source_of(job, tile);
    ring_position filling = {0, 0}, reading = {0, 0};
    UNROLL
    for (int chunk = 0; chunk < layout::AHEAD; chunk++) request_chunk(memory, &filling, job, source, chunk);

    /* Opens a chunk's nodes to all, and asks for a later chunk. The second warpgroup meets half a chunk late,
     * so that it multiplies while the first builds, and the other way round. */
    const auto meet = [&](int chunk, pair_tile next) {
        const int wanted = (chunk + layout::AHEAD) % CHUNKS;
        copy_wait<layout::AHEAD - 1>();
        block_sync_anywhere();
        if (wanted == 0) source = source_of(job, next);
        request_chunk(memory, &filling, job, source, wanted);
    };
    const bool is_late = shuffle(threadIdx.x / WARPGROUP, 0);
    if (is_late) meet(0, tile);

    const tile_address weights = address_of_tile(memory->weight[0]);
    float totals[MESSAGE / 4] = {};
    while (tile.index < job.list.count) {
        const pair_tile next = next_tile(job, tile);
        const float d2[2] = {squared_distance(job, tile, 0), squared_distance(job, tile, 1)};
        float sums[MESSAGE / 2];
        UNROLL
        for (int n = 0; n < MESSAGE / 8; n++) {
            const float2 bias = column_pair(memory->vectors.bias, n);
            sums[4 * n] = sums[4 * n + 2] = bias.x;
            sums[4 * n + 1] = sums[4 * n + 3] = bias.y;
        }
        pin<MESSAGE / 2>(sums);
        UNROLL
        for (int chunk = 0; chunk < CHUNKS; chunk++) {
            if (!is_late) meet(chunk, next);
            uint32_t a[STEPS][4];
            UNROLL
            for (int step = 0; step < STEPS; step++)
                build_hidden(a[step], &memory->nodes[reading.nodes], memory->vectors.by_distance + chunk * CHUNK, step,
                             d2);
            pin<4 * STEPS>(a[0]);
            products_wait<0>();
            if (is_late) meet(chunk + 1, next);
            const int slot = await_weights(memory, reading, chunk);
            products_begin();
            UNROLL
            for (int step = 0; step < STEPS; step++)
                product<BF16_BY_ROWS, MESSAGE, CORE_BYTES, 2 * CORE_BYTES>(sums, a[step], weights,
                                                                           slot * CHUNK_BYTES + step * STEP_BYTES);
            products_commit();
            advance<ROOMY>(&reading, chunk);
        }
        products_wait<0>();
        pin<MESSAGE / 2>(sums);
        add_messages(totals, sums, &memory->vectors, tile);
        if (next.first_j == 0) store_totals(totals, job, tile);
        tile = next;
    }
    if (!is_late) meet(0, tile);
    /* The stream has run ahead of the last tile, and must not outlive the block. */
    copy_wait<0>();
    UNROLL
    for (int chunk = 0; chunk <= layout::AHEAD; chunk++) {
        await_weights(memory, reading, chunk);
        advance<ROOMY>(&reading, chunk);
    }
}

void meros_gpu_edges(meros_device *device, meros_matrix received, meros_matrix nodes, bool by_position, const float *ca,
                     meros_packed weights, meros_ragged sequences)
{
    const meros_gpu *gpu = meros_gpu_of(device);
    meros_arena arena = {device, NULL};
    const edge_job job = {(float *)received.data,
                          (const float *)nodes.data,
                          ca,
                          (const packed_edges *)weights.data,
                          meros_gpu_list_tiles(&arena, sequences, TILE_I, 0),
                          received.stride,
                          nodes.stride,
                          by_position};
    const bool roomy = gpu->shared_bytes >= sizeof(edge_memory<true>);
    launch(device, "edges", roomy ? edges<true> : edges<false>, min(job.list.count, gpu->multiprocessors), THREADS,
           roomy ? sizeof(edge_memory<true>) : sizeof(edge_memory<false>), job);
    meros_arena_release(&arena);
}

/* A block per message channel, a thread per two hidden units. */
static __global__ void pack_edges(packed_edges *packed, const meros_edge_weights *plain)
{
    const int c = blockIdx.x, unit = 2 * threadIdx.x;
    if (unit >= HIDDEN) return;
    const int core = c / 8 * 2 + unit % 4 / 2, word = c % 8 * 4 + unit % 16 / 4;
    char *step = packed->weight[unit / CHUNK] + unit % CHUNK / 16 * STEP_BYTES;
    ((uint32_t *)(step + core * CORE_BYTES))[word] =
        pack_bf16(plain->weight[c][unit] / 2, plain->weight[c][unit + 1] / 2);
    if (c < 2) packed->vectors.by_distance[unit + c] = plain->by_distance[unit + c] / 2;
    if (unit > 0) return;
    packed->vectors.bias[c] = plain->bias[c] / 2;
    packed->vectors.gate[c] = plain->gate[c];
    if (c == 0) packed->vectors.gate_bias = plain->gate_bias;
}

meros_packed meros_gpu_pack_edges(meros_arena *arena, const meros_edge_weights *weights)
{
    meros_arena staging = {arena->device, NULL};
    packed_edges *packed = (packed_edges *)meros_arena_device(arena, sizeof *packed);
    meros_gpu_fill(arena->device, packed, 0, sizeof *packed);
    launch(arena->device, "pack_edges", pack_edges, MESSAGE, howmany(HIDDEN / 2, WARP) * WARP, 0, packed,
           (const meros_edge_weights *)meros_arena_upload(&staging, weights, sizeof *weights));
    meros_arena_release(&staging);
    return {packed, MESSAGE, HIDDEN};
}
