/* kernels/cuda/network.h - the launchers behind kernels/network_ops.h, and what they share. */
#ifndef MEROS_CUDA_NETWORK_H
#define MEROS_CUDA_NETWORK_H
#include <type_traits>

#include "kernels/cuda/simt.h"

#define LOG2_E 1.4426950408889634f

/* Declares a launcher with the type of its entry in the table. */
#define LAUNCHER(entry) std::remove_pointer_t<decltype(meros_network_ops::entry)> meros_gpu_##entry
LAUNCHER(pack_linear);
LAUNCHER(linear);
LAUNCHER(gather);
LAUNCHER(layer_norm);
LAUNCHER(unit_rows);
LAUNCHER(mean_rows);
LAUNCHER(match_tokens);
LAUNCHER(pack_edges);
LAUNCHER(edges);
LAUNCHER(pack_gru);
LAUNCHER(gru);
LAUNCHER(ipa);
LAUNCHER(attention);
#undef LAUNCHER

/* In place: y = silu(y) or gelu(y). */
void meros_gpu_activate(meros_device *device, meros_matrix y, meros_epilogue epilogue);

/* Some rows of one sequence: those from its `first`, counted within it. */
typedef struct __align__(16)
{
    int32_t sequence, begin, length, first;
}
row_tile;

typedef struct {
    const row_tile *tiles;
    int32_t count;
} tile_list;

/* Cuts each sequence, and its `extra` rows, into tiles of `rows`. The longest sequences' come first. */
tile_list meros_gpu_list_tiles(meros_arena *arena, meros_ragged sequences, int32_t rows, int32_t extra);

/* Over the four lanes that share a row of an mma's result. */
DEVICE float quad_sum(float value)
{
    value += shuffle_xor(value, 1);
    return value + shuffle_xor(value, 2);
}

#endif
