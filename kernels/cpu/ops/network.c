/* kernels/cpu/ops/network.c - the networks' operators at one SIMD level. */
#include "kernels/cpu/ops/network.h"

const meros_network_ops LEVELLED(network_ops) = {
    .pack_linear = LEVELLED(pack_linear),
    .linear = LEVELLED(linear),
    .gather = LEVELLED(gather),
    .layer_norm = LEVELLED(layer_norm),
    .unit_rows = LEVELLED(unit_rows),
    .mean_rows = LEVELLED(mean_rows),
    .match_tokens = LEVELLED(match_tokens),
    .pack_edges = LEVELLED(pack_edges),
    .edges = LEVELLED(edges),
    .pack_gru = LEVELLED(pack_gru),
    .gru = LEVELLED(gru),
    .ipa = LEVELLED(ipa),
    .attention = LEVELLED(attention),
};
