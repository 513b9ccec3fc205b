/* kernels/cuda/ipa_pairs.cu - finds the near ranges of ipa_pairs.h, once for all heads.
 * Tile:  a thread per row, against C-alphas staged in shared memory.
 * Bound: instruction issue, about 10 a pair. */
#include "kernels/cuda/ipa_pairs.h"

static __global__ void find_near_pairs(int2 *near, const meros_transform *frames, const row_tile *tiles, float near_d2)
{
    float4 *staged = (float4 *)dynamic_shared();
    const row_tile tile = tiles[blockIdx.x];
    const auto ca_of = [&](int i) {
        const float *ca = frames[tile.begin + min(i, tile.length - 1)].translation;
        return make_float4(ca[0], ca[1], ca[2], 0);
    };
    const float4 mine = ca_of(tile.first + threadIdx.x);
    int lowest = tile.length, highest = 0;
    for (int first = 0; first < tile.length; first += blockDim.x) {
        block_sync();
        staged[threadIdx.x] = ca_of(first + threadIdx.x);
        block_sync();
        /* Ranges are found in whole octets, as that is how they are used. */
        for (int octet = 0; octet < (int)blockDim.x; octet += 8) {
            float closest = INFINITY;
            UNROLL
            for (int j = 0; j < 8; j++) {
                const float4 other = staged[octet + j];
                const float a[3] = {mine.x, mine.y, mine.z}, b[3] = {other.x, other.y, other.z};
                closest = fminf(closest, squared_distance(a, b));
            }
            if (closest > near_d2) continue;
            lowest = min(lowest, first + octet);
            highest = first + octet;
        }
    }
    for (int mask = NEAR_ROWS / 2; mask > 0; mask /= 2) {
        lowest = min(lowest, shuffle_xor(lowest, mask));
        highest = max(highest, shuffle_xor(highest, mask));
    }
    if (threadIdx.x % NEAR_ROWS == 0)
        near[(blockIdx.x * blockDim.x + threadIdx.x) / NEAR_ROWS] = make_int2(lowest, highest + 7);
}

pair_model meros_gpu_find_near_pairs(meros_arena *arena, const meros_transform *frames, tile_list list, int tile_rows,
                                     float variance)
{
    /* g falls short of its limit by the fraction 1e-5 / (2 variance d2). Where that fades slowly, all pairs are near.
     */
    const float negligible = 0x1p-15f, near_d2 = 1e-5f / (2 * variance * negligible);
    const bool fades = near_d2 < 1e4f;
    int2 *near = (int2 *)meros_arena_device(arena, sizeof *near * list.count * (tile_rows / NEAR_ROWS));
    launch(arena->device, "find_near_pairs", find_near_pairs, list.count, tile_rows, tile_rows * sizeof(float4), near,
           frames, list.tiles, fades ? near_d2 : INFINITY);
    return {variance, fades ? 1 / sqrtf(variance) : 0, near};
}
