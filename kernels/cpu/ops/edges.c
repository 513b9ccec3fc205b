/* kernels/cpu/ops/edges.c - the EGNN's messages, as kernels/network_ops.h defines them.
 * Tile:  a task takes one residue i; BLOCK_EDGES of its edges at a time are built, multiplied, gated and summed.
 *        Distance switches hidden units off, so the product skips the words that are zero for a whole tile.
 *        Units are first sorted by how soon that happens, so that those in one word go off together.
 * Bound: the multiply-add units; in a long chain, the activations. */
#include <stdlib.h>

#include "base/distance.h"
#include "kernels/cpu/ops/dense.h"
#include "kernels/cpu/ops/network.h"

enum { HIDDEN = MEROS_EDGE_HIDDEN, MESSAGE = MEROS_EDGE_MESSAGE, BLOCK_EDGES = 4 * TILE_ROWS, BLOCK_NODES = 64 };

typedef struct {
    float by_distance[HIDDEN], gate[MESSAGE], gate_bias;
    int unit[HIDDEN]; /* the caller's hidden unit at each of our places */
    dense_layer dense;
} edge_layer;

typedef struct {
    meros_matrix received, nodes;
    bool by_position;
    const float *ca;
    const edge_layer *layer;
    meros_ragged sequences;
    float (*others)[HIDDEN]; /* the nodes' second halves, sorted */
} edges_job;

typedef struct {
    float own[HIDDEN], hidden[BLOCK_EDGES * HIDDEN], messages[BLOCK_EDGES * MESSAGE], sum[MESSAGE];
    dense_scratch dense;
} edges_scratch;

static int by_value(const void *a, const void *b, void *values)
{
    const int i = *(const int *)a, j = *(const int *)b;
    const float *value = values;
    return value[i] < value[j] ? -1 : value[i] > value[j] ? 1 : i - j;
}

static void sort_units(float *to, const float *from, const edge_layer *layer)
{
    for (int k = 0; k < HIDDEN; k++) to[k] = from[layer->unit[k]];
}

meros_packed LEVELLED(pack_edges)(meros_arena *arena, const meros_edge_weights *weights)
{
    edge_layer layer = {.gate_bias = weights->gate_bias};
    int ranked[HIDDEN];
    for (int k = 0; k < HIDDEN; k++) ranked[k] = k;
    qsort_r(ranked, HIDDEN, sizeof *ranked, by_value, (void *)weights->by_distance);
    for (int k = 0; k < HIDDEN; k++) layer.unit[place_in_row(k, HIDDEN)] = ranked[k];
    sort_units(layer.by_distance, weights->by_distance, &layer);
    memcpy(layer.gate, weights->gate, sizeof layer.gate);

    meros_arena temporary = {.device = arena->device};
    float *weight = meros_arena_host(&temporary, sizeof weights->weight);
    for (int c = 0; weight && c < MESSAGE; c++) sort_units(weight + c * HIDDEN, weights->weight[c], &layer);
    layer.dense = LEVELLED(pack_dense)(arena, weight, weights->bias, MESSAGE, HIDDEN, FIXED_IS_FASTER);
    layer.dense.sparse = true;
    meros_arena_release(&temporary);
    return (meros_packed){meros_arena_upload(arena, &layer, sizeof layer), MESSAGE, HIDDEN};
}

static void sort_others(const void *context, int64_t index, void *scratch)
{
    (void)scratch;
    const edges_job *job = context;
    const int first = (int)index * BLOCK_NODES;
    for (int row = first; row < MIN(first + BLOCK_NODES, job->nodes.rows); row++)
        sort_units(job->others[row], row_of(job->nodes, row) + HIDDEN, job->layer);
}

static void build_edge(float *hidden, const edge_layer *layer, const float *own, const float *other, float d2)
{
    for (int k = 0; k < HIDDEN; k += LANES)
        vstore(hidden + k, vsilu(vfma(vsplat(d2), vload(layer->by_distance + k), vload(own + k) + vload(other + k))));
}

static void add_messages(float *sum, const edge_layer *layer, float *messages, int edges)
{
    float gates[BLOCK_EDGES + LANES] = {0};
    for (int c = 0; c < edges * MESSAGE; c += LANES) vstore(messages + c, vsilu(vload(messages + c)));
    for (int e = 0; e < edges; e++) gates[e] = dot_product(messages + e * MESSAGE, layer->gate, MESSAGE);
    for (int e = 0; e < edges; e += LANES) vstore(gates + e, vsigmoid(vload(gates + e) + layer->gate_bias));
    for (int e = 0; e < edges; e++)
        for (int c = 0; c < MESSAGE; c += LANES)
            vstore(sum + c, vfma(vsplat(gates[e]), vload(messages + e * MESSAGE + c), vload(sum + c)));
}

static void receive(const void *context, int64_t index, void *memory)
{
    const edges_job *job = context;
    const edge_layer *layer = job->layer;
    edges_scratch *scratch = memory;
    const ragged_tile tile = find_tile(job->sequences, index, 0, 1);
    if (tile.rows < 1) return;
    const int32_t first_node = job->by_position ? 0 : tile.begin;
    const float *ca = job->ca + (size_t)3 * tile.begin;
    sort_units(scratch->own, row_of(job->nodes, first_node + tile.first), layer);
    memset(scratch->sum, 0, sizeof scratch->sum);
    for (int32_t j = 0; j < tile.length; j += BLOCK_EDGES) {
        const int edges = MIN(BLOCK_EDGES, tile.length - j);
        for (int e = 0; e < edges; e++)
            build_edge(scratch->hidden + e * HIDDEN, layer, scratch->own, job->others[first_node + j + e],
                       meros_squared_distance(ca + 3 * tile.first, ca + 3 * (j + e)));
        LEVELLED(apply_dense)
        (&layer->dense, scratch->messages, MESSAGE, scratch->hidden, HIDDEN, edges, 0, MESSAGE, &scratch->dense);
        add_messages(scratch->sum, layer, scratch->messages, edges);
    }
    memcpy(row_of(job->received, tile.begin + tile.first), scratch->sum, sizeof scratch->sum);
}

void LEVELLED(edges)(meros_device *device, meros_matrix received, meros_matrix nodes, bool by_position, const float *ca,
                     meros_packed weights, meros_ragged sequences)
{
    if (sequences.count == 0 || meros_device_failed(device)) return;
    nodes.rows = sequences.offset[by_position ? 1 : sequences.count];
    edges_job job = {received, nodes, by_position, ca, weights.data, sequences, NULL};
    job.others = device->ops->allocate(device, nodes.rows * sizeof *job.others);
    meros_cpu_parallel(device, sort_others, &job, howmany(nodes.rows, BLOCK_NODES), 0);
    meros_cpu_parallel(device, receive, &job, count_tiles(sequences, 0, 1), sizeof(edges_scratch));
    device->ops->release(device, job.others);
}
