/* kernels/cuda/ipa_points.cu - writes the records of ipa_points.h.
 * Tile:  a thread per residue and head builds its record in shared memory, and the block writes them out in order.
 * Bound: memory bandwidth. */
#include "kernels/cuda/ipa_points.h"

enum { THREADS = 64 };

typedef struct {
    float high[3], low[3], square;
} split_point;

DEVICE float rounded_to_f16(float x)
{
    return unpack_f16(pack_f16(x, 0)).x;
}

DEVICE split_point place(const meros_transform &frame, const float *local, float scale)
{
    split_point point = {};
    UNROLL
    for (int axis = 0; axis < 3; axis++) {
        const float *turn = frame.rotation[axis];
        const float x =
            scale * (turn[0] * local[0] + turn[1] * local[1] + turn[2] * local[2] + frame.translation[axis]);
        point.high[axis] = rounded_to_f16(x);
        point.low[axis] = x - point.high[axis];
        point.square += x * x;
    }
    return point;
}

DEVICE uint4 pack_piece(float a, float b, float c, float d, float e, float f, float g, float h)
{
    return make_uint4(pack_f16(a, b), pack_f16(c, d), pack_f16(e, f), pack_f16(g, h));
}

/* A point has nine products. Eight fill its own piece, and the ninths share the piece after the points'.
 * That piece's last three places carry -|k|^2 / 2, in parts whose scales bring it within fp16's range. */
template <bool IS_KEY>
DEVICE void write_qk_points(uint4 *pieces, const meros_transform &frame, const float *local, int count, float scale)
{
    float ninth[MEROS_MAX_QK_POINTS] = {}, squares = 0;
    UNROLL
    for (int p = 0; p < MEROS_MAX_QK_POINTS; p++) {
        if (p >= count) continue;
        const split_point point = place(frame, local + 3 * p, scale);
        const float *high = point.high, *second = IS_KEY ? point.low : high, *third = IS_KEY ? high : point.low;
        pieces[p] = pack_piece(high[0], high[1], high[2], second[0], second[1], second[2], third[0], third[1]);
        ninth[p] = third[2];
        squares += point.square;
    }
    float parts[3] = {32768, 32, 1}, rest = fmaxf(-squares / 2, -2e9f);
    UNROLL
    for (int i = 0; IS_KEY && i < 3; i++) {
        const float part = rounded_to_f16(rest / parts[i]);
        rest -= part * parts[i];
        parts[i] = part;
    }
    pieces[MEROS_MAX_QK_POINTS] =
        pack_piece(ninth[0], ninth[1], ninth[2], ninth[3], ninth[4], parts[0], parts[1], parts[2]);
}

static __global__ void place_points(placed_points placed, meros_matrix points, const meros_transform *frames,
                                    const __grid_constant__ meros_ipa_params params)
{
    const int pieces = record_pieces(placed.key_pieces, placed.value_pieces), qk = params.qk_points;
    const int first = blockIdx.x * THREADS, count = min((int)THREADS, points.rows * params.heads - first);
    uint4 *staged = (uint4 *)dynamic_shared();
    if ((int)threadIdx.x < count) {
        const int row = (first + threadIdx.x) / params.heads, head = (first + threadIdx.x) % params.heads;
        const float *local =
            (const float *)points.data + (int64_t)row * points.stride + 3 * head * (2 * qk + params.v_points);
        const meros_transform frame = frames[row];
        const float scale = sqrtf(params.spread[head]);
        uint4 *record = staged + threadIdx.x * pieces;
        for (int piece = 0; piece < pieces; piece++) record[piece] = make_uint4(0, 0, 0, 0);
        write_qk_points<false>(record, frame, local, qk, scale);
        write_qk_points<true>(record + placed.key_pieces, frame, local + 3 * qk, qk, scale);
        for (int p = 0; p < params.v_points; p++) {
            const split_point v = place(frame, local + 3 * (2 * qk + p), 1);
            record[2 * placed.key_pieces + p] =
                pack_piece(v.high[0], v.low[0], v.high[1], v.low[1], v.high[2], v.low[2], 1, 0);
        }
        const float *ca = frame.translation;
        *(float4 *)&record[pieces - 1] = make_float4(ca[0], ca[1], ca[2], 0);
    }
    block_sync();
    for (int at = threadIdx.x; at < count * pieces; at += THREADS)
        placed.records[(int64_t)first * pieces + at] = staged[at];
}

void meros_gpu_place_points(meros_device *device, placed_points placed, meros_matrix points,
                            const meros_transform *frames, const meros_ipa_params *params)
{
    launch(device, "place_points", place_points, howmany((int64_t)points.rows * params->heads, THREADS), THREADS,
           THREADS * sizeof(uint4) * record_pieces(placed.key_pieces, placed.value_pieces), placed, points, frames,
           *params);
}
