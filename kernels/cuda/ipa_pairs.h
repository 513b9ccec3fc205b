/* kernels/cuda/ipa_pairs.h - IPA's pair feature, g = sqrt(d2 / (d2 variance + 1e-5)).
 * It reaches 1 / sqrt(variance), to far better than fp16, within an angstrom or so, and a constant drops out of a
 * softmax. So only the excess over that value counts, and only for near pairs: as a rule, a residue and itself. */
#ifndef MEROS_IPA_PAIRS_H
#define MEROS_IPA_PAIRS_H
#include "kernels/cuda/network.h"

enum { NEAR_ROWS = 16 };

typedef struct {
    float variance, far;
    /* For each NEAR_ROWS rows of each tile: the first and last residue of the sequence that is near one of them. */
    const int2 *near;
} pair_model;

DEVICE float pair_excess(pair_model model, const float *a, const float *b)
{
    const float d2 = squared_distance(a, b) + 1e-24f; /* never 0, so one root serves */
    return d2 * fast_rsqrt(d2 * fmaf(d2, model.variance, 1e-5f)) - model.far;
}

pair_model meros_gpu_find_near_pairs(meros_arena *arena, const meros_transform *frames, tile_list list, int tile_rows,
                                     float variance);

#endif
