/* kernels/cuda/ipa.cu - invariant point attention, flash-style.
 * Math:  see `ipa` in kernels/network_ops.h. The points are further columns (ipa_points.h), and a key's row is
 *        [key points | s | value points | C-alpha]: its first two parts are scored and its middle two averaged, so
 *        one copy of s is both key and value. g is made from the C-alphas while the tensor cores score.
 * Tile:  64 rows of one head per warpgroup, with the queries and sums in registers. From 256 columns up those do
 *        not fit, so two warpgroups take half the columns each, and add their logits through shared memory.
 * Bound: latency: registers allow 8 warps on a multiprocessor, whose products and softmax take turns. */
#include "kernels/cuda/flash.h"
#include "kernels/cuda/ipa_points.h"

enum { THREADS = 2 * WARPGROUP };

template <int WIDTH, int V_POINTS, int TILE_KEYS> struct ipa_shape {
    enum {
        SPLITS = WIDTH >= 256 ? 2 : 1,
        ROWS = THREADS / WARPGROUP / SPLITS * WARPGROUP_ROWS,
        KEYS = TILE_KEYS,
        PARKED = WIDTH == 512 && KEYS == 32 ? 12 : 0,    /* steps of the query that registers have no room for */
        KEY_PIECES = SPLITS == 2 ? 8 : LEAST_KEY_PIECES, /* padded so that the halves are whole steps */
        PIECES = KEY_PIECES + WIDTH / 8 + V_POINTS + 1,
        STEPS = (KEY_PIECES + WIDTH / 8) / 2 / SPLITS, /* of the logits, for one warpgroup */
        COLUMNS = (WIDTH + 8 * V_POINTS) / SPLITS      /* of the sums, for one warpgroup */
    };
    key_tile<KEYS, PIECES> stages[2];
    key_tile<WARPGROUP_ROWS, (PARKED > 0 ? 2 * PARKED : 1)> parked[SPLITS];
    float4 partial_logits[SPLITS == 2 ? KEYS / 8 * THREADS : 1];
};

typedef struct {
    meros_matrix features, query, s;
    const uint4 *records;
    const meros_transform *frames;
    const row_tile *tiles;
    meros_ipa_params params;
} ipa_job;

/* This thread's share of one row of a step of A, from the row's 16 halves. */
DEVICE void load_query_step(uint32_t *a, int half, const uint16_t *sixteen)
{
    a[half] = ((const uint32_t *)sixteen)[threadIdx.x % 4];
    a[2 + half] = ((const uint32_t *)sixteen)[4 + threadIdx.x % 4];
}

/* Both warpgroups get the same sums, as a + b = b + a. */
template <int KEYS> DEVICE void add_other_half(float *logits, float4 *partial)
{
    UNROLL
    for (int n = 0; n < KEYS / 8; n++) {
        const float *four = logits + 4 * n;
        partial[n * THREADS + threadIdx.x] = make_float4(four[0], four[1], four[2], four[3]);
    }
    block_sync();
    UNROLL
    for (int n = 0; n < KEYS / 8; n++) {
        const float4 other = partial[n * THREADS + (threadIdx.x ^ WARPGROUP)];
        float *four = logits + 4 * n;
        four[0] += other.x, four[1] += other.y, four[2] += other.z, four[3] += other.w;
    }
}

DEVICE float pair_feature(const float *a, float4 key, const meros_ipa_params &params)
{
    const float x = a[0] - key.x, y = a[1] - key.y, z = a[2] - key.z;
    const float d2 = fmaf(z, z, fmaf(y, y, fmaf(x, x, 1e-20f))); /* never 0, so one root serves */
    return d2 * fast_rsqrt(d2 * fmaf(d2, params.pair_variance, params.pair_epsilon));
}

/* A quad holds one value point's sums: x, y, z and the weights'. Each lane writes one of x, y, z and the norm. */
DEVICE void store_point(uint16_t *four, const float *high_and_low, const meros_transform &frame, bool wanted)
{
    const int lane = threadIdx.x % WARP, quad = lane / 4 * 4;
    const float sum = high_and_low[0] + high_and_low[1], mean = sum / shuffle(sum, quad + 3);
    const int axis = min(lane % 4, 2);
    float local = 0;
    UNROLL
    for (int from = 0; from < 3; from++)
        local += frame.rotation[from][axis] * (shuffle(mean, quad + from) - frame.translation[from]);
    const float norm = sqrtf(quad_sum(lane % 4 < 3 ? local * local : 1e-8f));
    if (wanted) four[lane % 4] = (uint16_t)pack_f16(lane % 4 < 3 ? local : norm, 0);
}

template <int WIDTH, int V_POINTS, int KEYS>
static __global__ void __launch_bounds__(THREADS, 1) ipa(const __grid_constant__ ipa_job job)
{
    typedef ipa_shape<WIDTH, V_POINTS, KEYS> shape;
    constexpr int HELD = shape::STEPS - shape::PARKED, KEY_PIECES = shape::KEY_PIECES, COLUMNS = shape::COLUMNS;
    shape *memory = (shape *)dynamic_shared();
    const int heads = job.params.heads, head = blockIdx.x % heads, pieces = record_pieces(KEY_PIECES, V_POINTS);
    const row_tile tile = job.tiles[blockIdx.x / heads];
    const int split = threadIdx.x / WARPGROUP % shape::SPLITS;
    const int first_row = tile.first + threadIdx.x / WARPGROUP / shape::SPLITS * WARPGROUP_ROWS;

    /* Rows past the end repeat the last. */
    const auto row_of = [&](int i) { return (int64_t)(tile.begin + min(i, tile.length - 1)); };
    const auto in_matrix = [&](meros_matrix matrix, int i) {
        return (uint16_t *)matrix.data + row_of(i) * matrix.stride;
    };
    const auto in_record = [&](int i, int piece) {
        return (const uint16_t *)(job.records + (row_of(i) * heads + head) * pieces + piece);
    };
    const auto request = [&](int first) {
        auto *stage = &memory->stages[first / KEYS % 2];
        copy_pieces<KEY_PIECES, THREADS>(stage, 0, [&](int key) { return in_record(first + key, KEY_PIECES); });
        copy_pieces<WIDTH / 8, THREADS>(stage, KEY_PIECES, [&](int key) { return in_matrix(job.s, first + key); });
        copy_pieces<V_POINTS + 1, THREADS>(stage, KEY_PIECES + WIDTH / 8,
                                           [&](int key) { return in_record(first + key, 2 * KEY_PIECES); });
        copy_commit();
    };
    for (int owner = 0; shape::PARKED > 0 && owner < shape::SPLITS; owner++) {
        const int column = head * WIDTH + 16 * (owner * shape::STEPS + HELD) - 8 * KEY_PIECES;
        copy_pieces<2 * shape::PARKED, THREADS>(&memory->parked[owner], 0,
                                                [&](int i) { return in_matrix(job.query, tile.first + i) + column; });
    }
    request(0);

    uint32_t query[HELD][4];
    float ca[2][3];
    UNROLL
    for (int half = 0; half < 2; half++) {
        const int i = first_row + row_in_warpgroup(half);
        UNROLL
        for (int axis = 0; axis < 3; axis++) ca[half][axis] = job.frames[row_of(i)].translation[axis];
        UNROLL
        for (int step = 0; step < HELD; step++) {
            const int piece = 2 * (split * shape::STEPS + step);
            load_query_step(query[step], half,
                            piece < KEY_PIECES ? in_record(i, piece)
                                               : in_matrix(job.query, i) + head * WIDTH + 8 * (piece - KEY_PIECES));
        }
    }

    running_softmax softmax = new_softmax();
    float sums[COLUMNS / 2] = {}, pair_sums[2] = {0, 0};
    const float slope = job.params.pair_slope[head];
    for (int first = 0; first < tile.length; first += KEYS) {
        copy_wait<0>();
        publish_tile();
        block_sync();
        if (first + KEYS < tile.length) request(first + KEYS);
        if (shape::SPLITS == 1 && first_row >= tile.length) continue;
        auto *stage = &memory->stages[first / KEYS % 2];
        float logits[KEYS / 2], g[KEYS / 2];
        start_scoring<HELD, shape::PARKED>(logits, query, stage, 2 * split * shape::STEPS, memory->parked[split].bytes);
        UNROLL
        for (int e = 0; e < KEYS / 2; e++)
            g[e] =
                pair_feature(ca[e / 2 % 2], *(const float4 *)piece_of(stage, key_of(e), shape::PIECES - 1), job.params);
        pin<KEYS / 2>(g);
        finish_scoring<KEYS>(logits);
        if (shape::SPLITS == 2) add_other_half<KEYS>(logits, memory->partial_logits);
        UNROLL
        for (int e = 0; e < KEYS / 2; e++) logits[e] += slope * g[e];
        weigh_keys<KEYS, COLUMNS>(&softmax, logits, tile.length - first, sums, pair_sums);
        UNROLL
        for (int e = 0; e < KEYS / 2; e++) pair_sums[e / 2 % 2] += logits[e] * g[e];
        add_values<COLUMNS>(sums, logits, stage, KEY_PIECES + split * COLUMNS / 8);
    }

    const int v_points = job.params.v_points;
    UNROLL
    for (int half = 0; half < 2; half++) {
        const int i = first_row + row_in_warpgroup(half);
        const bool wanted = i < tile.length, has_points = split == shape::SPLITS - 1;
        const float scale = fast_reciprocal(quad_sum(softmax.total[half]));
        const float mean_g = quad_sum(pair_sums[half]) * scale;
        uint16_t *row = in_matrix(job.features, i), *points = row + heads * WIDTH;
        UNROLL
        for (int n = 0; n < COLUMNS / 8; n++) {
            const int point = n - (COLUMNS / 8 - V_POINTS);
            if (point < 0 || !has_points) {
                if (wanted) store_means(row + head * WIDTH + split * COLUMNS, sums, n, half, scale);
            } else if (point < v_points) {
                store_point(points + 4 * (head * v_points + point), sums + 4 * n + 2 * half, job.frames[row_of(i)],
                            wanted);
            }
        }
        if (wanted && has_points && threadIdx.x % 4 == 0)
            points[4 * heads * v_points + head] = (uint16_t)pack_f16(mean_g, 0);
    }
}

template <int WIDTH, int V_POINTS = MEROS_MAX_V_POINTS, int KEYS = (WIDTH <= 128 ? 64 : 32)>
static void launch_ipa(meros_device *device, ipa_job job, meros_matrix points, meros_ragged sequences)
{
    typedef ipa_shape<WIDTH, V_POINTS, KEYS> shape;
    meros_arena arena = {device, NULL};
    const size_t bytes = sizeof(uint4) * record_pieces(shape::KEY_PIECES, V_POINTS) * job.params.heads * points.rows;
    const tile_list list = meros_gpu_list_tiles(&arena, sequences, shape::ROWS, 0);
    const placed_points placed = {(uint4 *)meros_arena_device(&arena, bytes), shape::KEY_PIECES, V_POINTS};
    meros_gpu_place_points(device, placed, points, job.frames, &job.params);
    job.records = placed.records;
    job.tiles = list.tiles;
    launch(device, "ipa", ipa<WIDTH, V_POINTS, KEYS>, (int64_t)list.count * job.params.heads, THREADS, sizeof(shape),
           job);
    meros_arena_release(&arena);
}

void meros_gpu_ipa(meros_device *device, meros_matrix features, meros_matrix query, meros_matrix points, meros_matrix s,
                   const meros_transform *frames, const meros_ipa_params *params, meros_ragged sequences)
{
    const ipa_job job = {features, query, s, NULL, frames, NULL, *params};
    switch (s.cols) {
    case 64:
        return launch_ipa<64>(device, job, points, sequences);
    case 128:
        return (params->v_points <= 4 ? launch_ipa<128, 4> : launch_ipa<128>)(device, job, points, sequences);
    case 192:
        return launch_ipa<192>(device, job, points, sequences);
    case 256:
        return launch_ipa<256>(device, job, points, sequences);
    case 384:
        return launch_ipa<384>(device, job, points, sequences);
    default:
        const bool roomy = meros_gpu_of(device)->shared_bytes >= sizeof(ipa_shape<512, MEROS_MAX_V_POINTS, 32>);
        return (roomy ? launch_ipa<512> : launch_ipa<512, MEROS_MAX_V_POINTS, 16>)(device, job, points, sequences);
    }
}
