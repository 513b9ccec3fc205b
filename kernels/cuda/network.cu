/* kernels/cuda/network.cu - the table of the networks' operators, and the tiles that several of them work on. */
#include "kernels/cuda/network.h"

extern "C" const meros_network_ops meros_gpu_network_ops = {
    .pack_linear = meros_gpu_pack_linear,
    .linear = meros_gpu_linear,
    .gather = meros_gpu_gather,
    .layer_norm = meros_gpu_layer_norm,
    .unit_rows = meros_gpu_unit_rows,
    .mean_rows = meros_gpu_mean_rows,
    .match_tokens = meros_gpu_match_tokens,
    .pack_edges = meros_gpu_pack_edges,
    .edges = meros_gpu_edges,
    .pack_gru = meros_gpu_pack_gru,
    .gru = meros_gpu_gru,
    .ipa = meros_gpu_ipa,
    .attention = meros_gpu_attention,
};

tile_list meros_gpu_list_tiles(meros_arena *arena, meros_ragged sequences, int32_t rows, int32_t extra)
{
    const int32_t *offset = sequences.host_offset;
    const size_t most = (offset[sequences.count] + (size_t)sequences.count * (extra + rows)) / rows;
    row_tile *tiles = (row_tile *)meros_arena_host(arena, most * sizeof *tiles);
    int32_t count = 0;
    for (int32_t s = 0; tiles && s < sequences.count; s++) {
        const int32_t length = offset[s + 1] - offset[s];
        for (int32_t first = 0; first < length + extra; first += rows) tiles[count++] = {s, offset[s], length, first};
    }
    return {(const row_tile *)meros_arena_upload(arena, tiles, count * sizeof *tiles), count};
}
