/* kernels/cuda/gru.cu - the recurrent half of a bidirectional GRU layer.
 * Math:  r, z = sigmoid(gates + W h);  n = tanh(gates + r (W h + n_bias));  h = n + z (h - n).
 * Tile:  a block steps 8 sequences in one direction, from start to end; they are the 8 columns of an mma whose rows
 *        are hidden units. The weights stay in registers; what does not fit there stays in shared memory, and the
 *        rest comes from L2. The state is fp32, with an fp16 copy for the product. Gates are copied steps ahead.
 * Bound: latency: one barrier and one chain of products a step, for as many steps as the longest sequence has. */
#include "kernels/cuda/network.h"

enum { SEQUENCES = 8, GATES = 3 };

/* A fragment is a lane's share of 16 units by 16 inputs. Packed weights are [direction][step][unit tile][gate][lane]
 * fragments, then n_bias. A fragment's rows g and g + 8 are units 2 g and 2 g + 1, which share a word. */
template <int HIDDEN> struct gru_shape {
    enum {
        STEPS = HIDDEN / 16,
        WARPS = HIDDEN <= 192 ? STEPS : 8,
        THREADS = WARPS * WARP,
        TILES = STEPS / WARPS, /* of units, for one warp */
        HELD = HIDDEN <= 128   ? STEPS
               : HIDDEN <= 192 ? 8
               : HIDDEN <= 256 ? 6
                               : 2, /* steps in registers */
        STEP_FRAGMENTS = STEPS * GATES * WARP,
        STAGES = HIDDEN <= 128 ? 6 : 2
    };
    uint16_t state[2][SEQUENCES][HIDDEN + 8];
    uint16_t gates[STAGES][SEQUENCES][GATES * HIDDEN + 8];
};

typedef struct {
    meros_matrix y, gates;
    const uint4 *weights;
    meros_ragged sequences;
    int32_t cached; /* steps in shared memory */
} gru_job;

/* The rows that one sequence visits: `first`, then each `direction` further. */
typedef struct {
    int32_t first, length;
} walk;

DEVICE walk walk_of(const gru_job &job, int member)
{
    const int s = blockIdx.x / 2 * SEQUENCES + member;
    if (s >= job.sequences.count) return {0, 0};
    const int begin = job.sequences.offset[s], end = job.sequences.offset[s + 1];
    return {blockIdx.x % 2 ? end - 1 : begin, end - begin};
}

DEVICE float sigmoid(float x)
{
    return fmaf(fast_tanh(0.5f * x), 0.5f, 0.5f);
}

/* Two steps of the product for all of a warp's units. fragment(step, i) is its i-th fragment in a step. */
template <int TILES, typename Fragment>
DEVICE void multiply_two_steps(float (*sums)[4], const uint16_t *state_row, int step, Fragment fragment)
{
    uint32_t b[4];
    load_matrices(b, state_row + 16 * step);
    UNROLL
    for (int i = 0; i < 2 * TILES * GATES; i++) {
        const int second = i / (TILES * GATES), sum = i % (TILES * GATES);
        const uint4 weights = fragment(step + second, sum);
        const uint32_t a[4] = {weights.x, weights.y, weights.z, weights.w};
        mma_f16(sums[sum], a, b + 2 * second);
    }
}

template <int HIDDEN> static __global__ void __launch_bounds__(gru_shape<HIDDEN>::THREADS) gru(const gru_job job)
{
    typedef gru_shape<HIDDEN> shape;
    constexpr int TILES = shape::TILES, HELD = shape::HELD, STAGES = shape::STAGES, PER_STEP = shape::STEP_FRAGMENTS;
    shape *memory = (shape *)dynamic_shared();
    const int warp = threadIdx.x / WARP, lane = threadIdx.x % WARP, backward = blockIdx.x % 2,
              direction = 1 - 2 * backward;
    const int first_unit = 16 * TILES * warp + lane / 4 * 2, first_member = lane % 4 * 2;

    const int mine = warp * TILES * GATES * WARP + lane;
    const uint4 *weights = job.weights + backward * shape::STEPS * PER_STEP + mine;
    uint4 held[HELD][TILES * GATES], *cached = (uint4 *)(memory + 1) + mine;
    UNROLL
    for (int i = 0; i < HELD * TILES * GATES; i++) {
        const int step = i / (TILES * GATES), sum = i % (TILES * GATES);
        held[step][sum] = weights[step * PER_STEP + sum * WARP];
    }
    for (int step = 0; step < job.cached; step++)
        for (int sum = 0; sum < TILES * GATES; sum++)
            cached[step * PER_STEP + sum * WARP] = weights[(HELD + step) * PER_STEP + sum * WARP];
    float2 n_bias[TILES];
    UNROLL
    for (int tile = 0; tile < TILES; tile++)
        n_bias[tile] = *(const float2 *)((const float *)(job.weights + 2 * shape::STEPS * PER_STEP) +
                                         backward * HIDDEN + first_unit + 16 * tile);
    for (int i = threadIdx.x; i < SEQUENCES * HIDDEN; i += shape::THREADS) memory->state[0][i / HIDDEN][i % HIDDEN] = 0;

    /* A sequence that has ended reads stale gates; its column is independent, and nothing of it is stored. */
    constexpr int SHARERS = shape::THREADS / SEQUENCES, PIECES = GATES * HIDDEN / 8;
    const walk copied = walk_of(job, threadIdx.x / SHARERS);
    const auto request = [&](int time) {
        const uint16_t *from = (const uint16_t *)job.gates.data +
                               (int64_t)(copied.first + direction * time) * job.gates.stride +
                               backward * GATES * HIDDEN;
        UNROLL
        for (int first = 0; first < PIECES; first += SHARERS) {
            const int piece = first + threadIdx.x % SHARERS;
            if (time < copied.length && piece < PIECES)
                copy_async(&memory->gates[time % STAGES][threadIdx.x / SHARERS][8 * piece], from + 8 * piece);
        }
        copy_commit();
    };
    for (int time = 0; time < STAGES - 1; time++) request(time);

    const walk walks[2] = {walk_of(job, first_member), walk_of(job, first_member + 1)};
    const int longest = walk_of(job, 0).length;
    float2 h[TILES][2] = {};
    for (int time = 0; time < longest; time++) {
        copy_wait<STAGES - 2>();
        block_sync();

        float sums[TILES * GATES][4] = {};
        const uint16_t *state_row = &memory->state[time % 2][lane % 8][lane / 8 * 8];
        UNROLL
        for (int step = 0; step < HELD; step += 2)
            multiply_two_steps<TILES>(sums, state_row, step, [&](int at, int sum) { return held[at][sum]; });
        request(time + STAGES - 1);
        if (HELD < shape::STEPS) {
            for (int step = HELD; step < HELD + job.cached; step += 2)
                multiply_two_steps<TILES>(sums, state_row, step,
                                          [&](int at, int sum) { return cached[(at - HELD) * PER_STEP + sum * WARP]; });
            for (int step = HELD + job.cached; step < shape::STEPS; step += 2)
                multiply_two_steps<TILES>(sums, state_row, step,
                                          [&](int at, int sum) { return weights[at * PER_STEP + sum * WARP]; });
        }

        UNROLL
        for (int i = 0; i < 2 * TILES; i++) {
            const int tile = i / 2, m = i % 2, unit = first_unit + 16 * tile;
            const uint32_t *gates = (const uint32_t *)&memory->gates[time % STAGES][first_member + m][unit];
            const float2 r = unpack_f16(gates[0]), z = unpack_f16(gates[HIDDEN / 2]), n = unpack_f16(gates[HIDDEN]);
            const auto update = [&](float old, int e, float r_in, float z_in, float n_in, float bias) {
                const float(*sum)[4] = sums + GATES * tile;
                const float fresh = fast_tanh(fmaf(sigmoid(r_in + sum[0][e]), sum[2][e] + bias, n_in));
                return fmaf(sigmoid(z_in + sum[1][e]), old - fresh, fresh);
            };
            h[tile][m].x = update(h[tile][m].x, m, r.x, z.x, n.x, n_bias[tile].x);
            h[tile][m].y = update(h[tile][m].y, 2 + m, r.y, z.y, n.y, n_bias[tile].y);
            const uint32_t both = pack_f16(h[tile][m].x, h[tile][m].y);
            *(uint32_t *)&memory->state[1 - time % 2][first_member + m][unit] = both;
            const int64_t row = walks[m].first + direction * time;
            if (time < walks[m].length)
                *(uint32_t *)((uint16_t *)job.y.data + row * job.y.stride + backward * HIDDEN + unit) = both;
        }
    }
}

template <int HIDDEN> static void launch_gru(meros_device *device, gru_job job)
{
    typedef gru_shape<HIDDEN> shape;
    const size_t step_bytes = shape::STEP_FRAGMENTS * sizeof(uint4);
    const int room = (int)((meros_gpu_of(device)->shared_bytes - sizeof(shape)) / step_bytes);
    job.cached = min(room / 2 * 2, shape::STEPS - shape::HELD);
    launch(device, "gru", gru<HIDDEN>, 2 * howmany(job.sequences.count, SEQUENCES), shape::THREADS,
           sizeof(shape) + job.cached * step_bytes, job);
}

void meros_gpu_gru(meros_device *device, meros_matrix y, meros_matrix gates, meros_packed weights,
                   meros_ragged sequences)
{
    const gru_job job = {y, gates, (const uint4 *)weights.data, sequences, 0};
    switch (weights.inputs) {
    case 32:
        return launch_gru<32>(device, job);
    case 64:
        return launch_gru<64>(device, job);
    case 96:
        return launch_gru<96>(device, job);
    case 128:
        return launch_gru<128>(device, job);
    case 192:
        return launch_gru<192>(device, job);
    case 256:
        return launch_gru<256>(device, job);
    case 384:
        return launch_gru<384>(device, job);
    default:
        return launch_gru<512>(device, job);
    }
}

/* A block per fragment of each gate. */
static __global__ void pack_gru(uint4 *packed, const float *weight, int hidden)
{
    const int steps = hidden / 16, tile = blockIdx.x % steps, step = blockIdx.x / steps % steps;
    const int gate = blockIdx.x / steps / steps * GATES + threadIdx.x / WARP, lane = threadIdx.x % WARP;
    const float *even = weight + (gate * hidden + 16 * tile + lane / 4 * 2) * hidden + 16 * step + lane % 4 * 2;
    const float *odd = even + hidden;
    packed[blockIdx.x * blockDim.x + threadIdx.x] = make_uint4(pack_f16(even[0], even[1]), pack_f16(odd[0], odd[1]),
                                                               pack_f16(even[8], even[9]), pack_f16(odd[8], odd[9]));
}

meros_packed meros_gpu_pack_gru(meros_arena *arena, const float *weight, const float *n_bias, int32_t hidden)
{
    meros_device *device = arena->device;
    meros_arena staging = {device, NULL};
    const size_t count = 2 * GATES * (size_t)hidden * hidden, bias_bytes = 2 * sizeof(float) * hidden;
    uint16_t *packed = (uint16_t *)meros_arena_device(arena, count * sizeof *packed + bias_bytes);
    if (packed) device->ops->upload(device, packed + count, n_bias, bias_bytes);
    launch(device, "pack_gru", pack_gru, 2 * (hidden / 16) * (hidden / 16), GATES * WARP, 0, (uint4 *)packed,
           (const float *)meros_arena_upload(&staging, weight, count * sizeof *weight), hidden);
    meros_arena_release(&staging);
    return {packed, GATES * hidden, hidden};
}
