/* kernels/cuda/ipa_points.h - IPA's points, placed in the chain's frame and written as further fp16 columns of the
 * queries, keys and values. Each coordinate is split into a high and a low half, and the products high x high,
 * high x low and low x high are all summed in fp32, which keeps 22 bits. */
#ifndef MEROS_IPA_POINTS_H
#define MEROS_IPA_POINTS_H
#include "kernels/cuda/network.h"

/* One residue's record for one head is made of 16-byte pieces:
 *   key_pieces for the query, and as many for the key, whose dot product is spread * sum of p . k - |k|^2 / 2;
 *   value_pieces, one for each point: x high, x low, y high, y low, z high, z low, 1, 0;
 *   the C-alpha, as a float4. */
typedef struct {
    uint4 *records;
    int32_t key_pieces, value_pieces;
} placed_points;

enum { LEAST_KEY_PIECES = MEROS_MAX_QK_POINTS + 1 };

static __host__ __device__ inline int record_pieces(int key_pieces, int value_pieces)
{
    return 2 * key_pieces + value_pieces + 1;
}

void meros_gpu_place_points(meros_device *device, placed_points placed, meros_matrix points,
                            const meros_transform *frames, const meros_ipa_params *params);

#endif
