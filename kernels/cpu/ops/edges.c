/* kernels/cpu/ops/edges.c - the EGNN's messages, as kernels/network_ops.h defines them.
 * Tile:  a task takes one residue i; BLOCK_EDGES of its edges at a time are built, multiplied, gated and summed.
 * Bound: the multiply-add units. */
#include "kernels/cpu/ops/network.h"
#include "kernels/cpu/ops/product.h"

enum { HIDDEN = MEROS_EDGE_HIDDEN, MESSAGE = MEROS_EDGE_MESSAGE, BLOCK_EDGES = 8 * TILE_ROWS };

typedef struct {
    float panels[HIDDEN * MESSAGE], by_distance[HIDDEN], bias[MESSAGE], gate[MESSAGE], gate_bias;
} edge_layer;

typedef struct {
    meros_matrix received, nodes;
    bool by_position;
    const float *ca;
    const edge_layer *layer;
    meros_ragged sequences;
} edges_job;

typedef struct {
    float hidden[BLOCK_EDGES][HIDDEN], message[BLOCK_EDGES][MESSAGE];
} edges_scratch;

meros_packed LEVELLED(pack_edges)(meros_arena *arena, const meros_edge_weights *weights)
{
    edge_layer *layer = meros_arena_device(arena, sizeof *layer);
    if (layer) {
        LEVELLED(pack_panels)(layer->panels, (const float *)weights->weight, HIDDEN, MESSAGE, HIDDEN);
        memcpy(layer->by_distance, weights->by_distance, sizeof layer->by_distance);
        memcpy(layer->bias, weights->bias, sizeof layer->bias);
        memcpy(layer->gate, weights->gate, sizeof layer->gate);
        layer->gate_bias = weights->gate_bias;
    }
    return (meros_packed){layer, MESSAGE, HIDDEN};
}

static void receive(const void *context, int64_t index, void *memory)
{
    const edges_job *job = context;
    const edge_layer *layer = job->layer;
    edges_scratch *scratch = memory;
    const ragged_tile tile = find_tile(job->sequences, index, 0, 1);
    if (tile.rows < 1) return;
    const int32_t first_node = job->by_position ? 0 : tile.begin;
    const float *own = row_of(job->nodes, first_node + tile.first), *ca = job->ca + (size_t)3 * tile.begin;
    float *received = memset(row_of(job->received, tile.begin + tile.first), 0, sizeof(float[MESSAGE]));
    for (int32_t j = 0; j < tile.length; j += BLOCK_EDGES) {
        const int edges = lesser(BLOCK_EDGES, tile.length - j);
        for (int e = 0; e < edges; e++) {
            const float *other = row_of(job->nodes, first_node + j + e) + HIDDEN, *a = ca + 3 * tile.first,
                        *b = ca + 3 * (j + e);
            const float d2 =
                (a[0] - b[0]) * (a[0] - b[0]) + (a[1] - b[1]) * (a[1] - b[1]) + (a[2] - b[2]) * (a[2] - b[2]);
            for (int k = 0; k < HIDDEN; k += LANES)
                vstore(scratch->hidden[e] + k,
                       vsilu(vload(own + k) + vload(other + k) + d2 * vload(layer->by_distance + k)));
        }
        const product p = {edges,          MESSAGE,     HIDDEN, (float *)scratch->hidden,  HIDDEN, 1, layer->panels,
                           HIDDEN * PANEL, layer->bias, 0,      (float *)scratch->message, MESSAGE};
        LEVELLED(multiply)(&p);
        for (int e = 0; e < edges; e++) {
            float *message = scratch->message[e];
            for (int c = 0; c < MESSAGE; c += LANES) vstore(message + c, vsilu(vload(message + c)));
            const vfloat gate = vsigmoid(vsplat(dot_product(message, layer->gate, MESSAGE) + layer->gate_bias));
            for (int c = 0; c < MESSAGE; c += LANES)
                vstore(received + c, vfma(gate, vload(message + c), vload(received + c)));
        }
    }
}

void LEVELLED(edges)(meros_device *device, meros_matrix received, meros_matrix nodes, bool by_position, const float *ca,
                     meros_packed weights, meros_ragged sequences)
{
    const edges_job job = {received, nodes, by_position, ca, weights.data, sequences};
    meros_cpu_parallel(device, receive, &job, count_tiles(sequences, 0, 1), sizeof(edges_scratch));
}
