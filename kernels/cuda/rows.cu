/* kernels/cuda/rows.cu - the operators that treat each row, or each sequence's rows, alone.
 * Tile:  a warp per row and four columns per lane, so a step reads 512 contiguous bytes of fp32.
 * Bound: memory bandwidth. */
#include "kernels/cuda/network.h"

enum { THREADS = 256, WARP_COLUMNS = 4 * WARP, MOST_COLUMNS = 512 };

/* Columns col .. col + 3 of a row, with zeros past its end. */
DEVICE void load_four(float *four, meros_matrix x, int64_t row, int col)
{
    const float *wide = (const float *)x.data + row * x.stride + col;
    const uint16_t *narrow = (const uint16_t *)x.data + row * x.stride + col;
    if (x.precision == MEROS_F32 && col + 4 <= x.cols && (uintptr_t)wide % 16 == 0) {
        const float4 all = *(const float4 *)wide;
        four[0] = all.x, four[1] = all.y, four[2] = all.z, four[3] = all.w;
    } else if (x.precision == MEROS_NARROW && col + 4 <= x.cols && (uintptr_t)narrow % 8 == 0) {
        const uint2 all = *(const uint2 *)narrow;
        const float2 low = unpack_f16(all.x), high = unpack_f16(all.y);
        four[0] = low.x, four[1] = low.y, four[2] = high.x, four[3] = high.y;
    } else {
        UNROLL
        for (int i = 0; i < 4; i++)
            four[i] = col + i >= x.cols ? 0 : x.precision == MEROS_F32 ? wide[i] : unpack_f16(narrow[i]).x;
    }
}

DEVICE void store_four(meros_matrix y, int64_t row, int col, const float *four)
{
    float *wide = (float *)y.data + row * y.stride + col;
    uint16_t *narrow = (uint16_t *)y.data + row * y.stride + col;
    if (y.precision == MEROS_F32 && col + 4 <= y.cols && (uintptr_t)wide % 16 == 0) {
        *(float4 *)wide = make_float4(four[0], four[1], four[2], four[3]);
    } else if (y.precision == MEROS_NARROW && col + 4 <= y.cols && (uintptr_t)narrow % 8 == 0) {
        *(uint2 *)narrow = make_uint2(pack_f16(four[0], four[1]), pack_f16(four[2], four[3]));
    } else {
        UNROLL
        for (int i = 0; i < 4; i++) {
            if (col + i < y.cols && y.precision == MEROS_F32) wide[i] = four[i];
            if (col + i < y.cols && y.precision == MEROS_NARROW) narrow[i] = (uint16_t)pack_f16(four[i], 0);
        }
    }
}

DEVICE int row_of_warp(void)
{
    return blockIdx.x * (THREADS / WARP) + threadIdx.x / WARP;
}

DEVICE int column_of_lane(void)
{
    return 4 * (threadIdx.x % WARP);
}

static int64_t blocks_for(meros_matrix y)
{
    return howmany(y.rows, THREADS / WARP);
}

static __global__ void gather(meros_matrix y, meros_matrix x, const int32_t *index)
{
    const int row = row_of_warp();
    if (row >= y.rows) return;
    for (int col = column_of_lane(); col < y.cols; col += WARP_COLUMNS) {
        float four[4];
        load_four(four, x, index ? index[row] : row, col);
        store_four(y, row, col, four);
    }
}

void meros_gpu_gather(meros_device *device, meros_matrix y, meros_matrix x, const int32_t *index)
{
    launch(device, "gather", gather, blocks_for(y), THREADS, 0, y, x, index);
}

static __global__ void activate(meros_matrix y, bool silu)
{
    const int row = row_of_warp();
    if (row >= y.rows) return;
    for (int col = column_of_lane(); col < y.cols; col += WARP_COLUMNS) {
        float four[4];
        load_four(four, y, row, col);
        UNROLL
        for (int i = 0; i < 4; i++)
            four[i] *= silu ? fast_reciprocal(1 + fast_exp2(-LOG2_E * four[i]))
                            : 0.5f + 0.5f * erff(four[i] * (float)M_SQRT1_2);
        store_four(y, row, col, four);
    }
}

void meros_gpu_activate(meros_device *device, meros_matrix y, meros_epilogue epilogue)
{
    launch(device, "activate", activate, blocks_for(y), THREADS, 0, y, epilogue == MEROS_SILU);
}

/* A layer norm, or without a gain a division by the row's length. A lane holds STEPS fours of the row. */
template <int STEPS>
static __global__ void normalise(meros_matrix y, meros_matrix copy, meros_matrix x, meros_matrix gain,
                                 meros_matrix bias)
{
    const int row = row_of_warp(), col = column_of_lane();
    if (row >= y.rows) return;
    float values[4 * STEPS], sum = 0, squares = 0;
    UNROLL
    for (int step = 0; step < STEPS; step++) load_four(values + 4 * step, x, row, col + step * WARP_COLUMNS);
    UNROLL
    for (int i = 0; i < 4 * STEPS; i++) sum += values[i];
    const float mean = gain.data ? warp_sum(sum) / x.cols : 0;
    UNROLL
    for (int i = 0; i < 4 * STEPS; i++) {
        if (col + i / 4 * WARP_COLUMNS + i % 4 < x.cols) values[i] -= mean;
        squares += values[i] * values[i];
    }
    squares = warp_sum(squares);
    const float scale = rsqrtf(gain.data ? squares / x.cols + 1e-5f : fmaxf(squares, 1e-24f));
    UNROLL
    for (int step = 0; step < STEPS; step++) {
        const int at = col + step * WARP_COLUMNS;
        float *four = values + 4 * step, gains[4] = {1, 1, 1, 1}, biases[4] = {0, 0, 0, 0};
        if (gain.data) {
            load_four(gains, gain, 0, at);
            load_four(biases, bias, 0, at);
        }
        UNROLL
        for (int i = 0; i < 4; i++) four[i] = four[i] * scale * gains[i] + biases[i];
        store_four(y, row, at, four);
        if (copy.data) store_four(copy, row, at, four);
    }
}

void meros_gpu_layer_norm(meros_device *device, meros_matrix y, meros_matrix copy, meros_matrix x, const float *gain,
                          const float *bias)
{
    const meros_matrix gains = {(void *)gain, 1, x.cols, 0, MEROS_F32},
                       biases = {(void *)bias, 1, x.cols, 0, MEROS_F32};
    launch(device, "normalise", x.cols <= WARP_COLUMNS ? normalise<1> : normalise<MOST_COLUMNS / WARP_COLUMNS>,
           blocks_for(y), THREADS, 0, y, copy, x, gains, biases);
}

void meros_gpu_unit_rows(meros_device *device, meros_matrix x, meros_matrix copy)
{
    meros_gpu_layer_norm(device, x, copy, x, NULL, NULL);
}

/* A block per sequence and a thread per column. Sums run in row order, so batching cannot change them. */
static __global__ void mean_rows(meros_matrix y, meros_matrix x, const int32_t *offset)
{
    const int begin = offset[blockIdx.x], end = offset[blockIdx.x + 1];
    for (int col = threadIdx.x; col < y.cols; col += blockDim.x) {
        float sum = 0;
        for (int64_t row = begin; row < end; row++) sum += ((const float *)x.data)[row * x.stride + col];
        ((float *)y.data)[(int64_t)blockIdx.x * y.stride + col] = sum / (float)(end - begin);
    }
}

void meros_gpu_mean_rows(meros_device *device, meros_matrix y, meros_matrix x, meros_ragged sequences)
{
    launch(device, "mean_rows", mean_rows, sequences.count, MEROS_DIM, 0, y, x, sequences.offset);
}

/* A warp takes MATCHED_ROWS rows, so that each load of a token serves them all. */
enum { MATCHED_ROWS = 4, MATCHED_TILE = MATCHED_ROWS * THREADS / WARP };

static __global__ void match_tokens(meros_matrix y, meros_matrix x, meros_matrix tokens, const row_tile *tiles)
{
    const row_tile tile = tiles[blockIdx.x];
    const int first = tile.first + threadIdx.x / WARP * MATCHED_ROWS, lane = threadIdx.x % WARP;
    if (first >= tile.length) return;
    float scores[MATCHED_ROWS] = {};
    for (int step = 0; step < x.cols; step += WARP_COLUMNS) {
        float rows[MATCHED_ROWS][4], token[4];
        UNROLL
        for (int r = 0; r < MATCHED_ROWS; r++)
            load_four(rows[r], x, tile.begin + min(first + r, tile.length - 1), step + column_of_lane());
        for (int c = 0; c < y.cols; c++) {
            load_four(token, tokens, tile.sequence * y.cols + c, step + column_of_lane());
            UNROLL
            for (int r = 0; r < MATCHED_ROWS; r++) {
                const float *row = rows[r];
                const float dot =
                    warp_sum(row[0] * token[0] + row[1] * token[1] + row[2] * token[2] + row[3] * token[3]);
                if (lane == c) scores[r] += dot;
            }
        }
    }
    UNROLL
    for (int r = 0; r < MATCHED_ROWS; r++)
        if (lane < y.cols && first + r < tile.length)
            ((float *)y.data)[(int64_t)(tile.begin + first + r) * y.stride + lane] = scores[r];
}

void meros_gpu_match_tokens(meros_device *device, meros_matrix y, meros_matrix x, meros_matrix tokens,
                            meros_ragged sequences)
{
    meros_arena arena = {device, NULL};
    const tile_list list = meros_gpu_list_tiles(&arena, sequences, MATCHED_TILE, 0);
    launch(device, "match_tokens", match_tokens, list.count, THREADS, 0, y, x, tokens, list.tiles);
    meros_arena_release(&arena);
}
