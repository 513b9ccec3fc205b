/* models/embedder.c - EGNN layers over all residue pairs, from sinusoidal positions to a mean over residues. */
#include "models/embedder.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "models/finite.h"
#include "models/groups.h"
#include "models/loader.h"
#include "models/matrix.h"

enum {
    MOST_LAYERS = 8,
    GROUP_ROWS = 1 << 17, /* enough to fill a card */
    NODE_WIDTH = 2 * MEROS_EDGE_HIDDEN,
    STATE_WIDTH = MEROS_DIM + MEROS_EDGE_MESSAGE, /* a residue's features, then what it received */
    UPDATE_WIDTH = 2 * MEROS_DIM
};

typedef struct {
    meros_packed nodes, edges, update_in, update_out;
} egnn_layer;

struct meros_embedder {
    meros_arena weights;
    int32_t depth;
    egnn_layer layers[MOST_LAYERS];
};

/* The first edge layer is linear in (h_i, h_j, d2), so its first two parts become products per node. */
static void load_edges(egnn_layer *layer, meros_loader *loader)
{
    const int32_t hidden = meros_tensor_rows(loader, "edge_mlp.0.weight");
    meros_loader_require(loader, hidden <= MEROS_EDGE_HIDDEN, "an edge layer at most 528 wide");
    const meros_dense first = meros_find_dense(loader, "edge_mlp.0", hidden, 2 * MEROS_DIM + 1);
    const meros_dense second = meros_find_dense(loader, "edge_mlp.2", MEROS_EDGE_MESSAGE, hidden);
    const meros_dense gate = meros_find_dense(loader, "edge_gate.0", 1, MEROS_EDGE_MESSAGE);
    float(*weight)[MEROS_DIM] = meros_arena_host(&loader->scratch, NODE_WIDTH * sizeof *weight);
    float *bias = meros_loader_floats(loader, NODE_WIDTH);
    meros_edge_weights *edges = meros_arena_host(&loader->scratch, sizeof *edges);
    if (meros_loader_failed(loader)) return;

    for (int32_t unit = 0; unit < hidden; unit++) {
        const float *row = first.weight + unit * first.inputs;
        memcpy(weight[unit], row, sizeof *weight);
        memcpy(weight[MEROS_EDGE_HIDDEN + unit], row + MEROS_DIM, sizeof *weight);
        edges->by_distance[unit] = row[2 * MEROS_DIM];
        bias[unit] = first.bias[unit];
    }
    for (int32_t c = 0; c < MEROS_EDGE_MESSAGE; c++)
        memcpy(edges->weight[c], second.weight + c * hidden, sizeof(float) * hidden);
    memcpy(edges->bias, second.bias, sizeof edges->bias);
    memcpy(edges->gate, gate.weight, sizeof edges->gate);
    edges->gate_bias = gate.bias[0];
    layer->nodes = meros_pack_dense(loader, (meros_dense){*weight, bias, NODE_WIDTH, MEROS_DIM}, MEROS_F32, MEROS_F32);
    layer->edges = loader->kept->device->ops->network->pack_edges(loader->kept, edges);
}

static void load_layer(egnn_layer *layer, meros_loader *loader)
{
    load_edges(layer, loader);
    const meros_dense in = meros_find_dense(loader, "node_mlp.0", UPDATE_WIDTH, STATE_WIDTH);
    const meros_dense out = meros_find_dense(loader, "node_mlp.2", MEROS_DIM, UPDATE_WIDTH);
    layer->update_in = meros_pack_dense(loader, in, MEROS_F32, MEROS_F32);
    layer->update_out = meros_pack_dense(loader, out, MEROS_F32, MEROS_F32);
}

meros_status meros_embedder_open(meros_embedder **out, meros_device *device, const meros_checkpoint *checkpoint,
                                 meros_error *err)
{
    *out = NULL;
    meros_embedder *embedder = calloc(1, sizeof *embedder);
    if (!embedder) return meros_out_of_memory(err);
    embedder->weights.device = device;
    meros_loader loader = meros_loader_start(checkpoint, &embedder->weights);
    const int32_t layers = meros_count_layers(checkpoint, "encode_ca_egnn.");
    embedder->depth = MAX(layers, 1);
    meros_loader_require(&loader, embedder->depth <= MOST_LAYERS, "at most 8 layers");
    for (int32_t depth = 0; depth < embedder->depth && !meros_loader_failed(&loader); depth++) {
        meros_loader_scope(&loader, "encode_ca_egnn.%d.", depth);
        load_layer(&embedder->layers[depth], &loader);
    }
    const meros_status status = meros_loader_finish(&loader, err);
    if (status == MEROS_OK)
        *out = embedder;
    else
        meros_embedder_close(embedder);
    return status;
}

void meros_embedder_close(meros_embedder *embedder)
{
    if (embedder) meros_arena_release(&embedder->weights);
    free(embedder);
}

/* Sines in even columns, cosines in odd ones. */
static meros_matrix encode_positions(meros_arena *arena, int32_t length)
{
    float(*table)[MEROS_DIM] = meros_arena_host(arena, length * sizeof *table);
    for (int c = 0; table && c < MEROS_DIM; c += 2) {
        const float rate = expf((float)c * (float)(-log(10000) / MEROS_DIM));
        for (int32_t p = 0; p < length; p++) sincosf((float)p * rate, &table[p][c], &table[p][c + 1]);
    }
    return meros_upload_matrix(arena, (const float *)table, length, MEROS_DIM);
}

static void run_network(meros_matrix means, const meros_embedder *embedder, const meros_group *group, const float *ca,
                        const int32_t *position)
{
    meros_device *device = group->arena->device;
    const meros_network_ops *ops = device->ops->network;
    const meros_matrix positions = encode_positions(group->arena, group->sequences.host_offset[1]);
    const meros_matrix state = meros_new_matrix(group->arena, group->rows, STATE_WIDTH, MEROS_F32);
    const meros_matrix nodes = meros_new_matrix(group->arena, group->rows, NODE_WIDTH, MEROS_F32);
    const meros_matrix h = meros_columns_of(device, state, 0, MEROS_DIM);
    const meros_matrix received = meros_columns_of(device, state, MEROS_DIM, MEROS_EDGE_MESSAGE);
    const meros_matrix update = {nodes.data, group->rows, UPDATE_WIDTH, UPDATE_WIDTH, MEROS_F32}; /* nodes are spent */

    ops->gather(device, h, positions, position);
    for (int32_t depth = 0; depth < embedder->depth; depth++) {
        const egnn_layer *layer = &embedder->layers[depth];
        /* The first layer sees positions alone, so the longest sequence's nodes serve all. */
        const bool by_position = depth == 0;
        const meros_matrix input = by_position ? positions : h;
        ops->linear(device, meros_rows_of(device, nodes, 0, input.rows), input, layer->nodes, MEROS_STORE);
        ops->edges(device, received, nodes, by_position, ca, layer->edges, group->sequences);
        ops->linear(device, update, state, layer->update_in, MEROS_SILU);
        ops->linear(device, h, update, layer->update_out, MEROS_ADD);
    }
    ops->mean_rows(device, means, h, group->sequences);
}

typedef struct {
    const meros_embedder *embedder;
    const meros_batch *batch;
    meros_matrix means;   /* in the order of the groups */
    int32_t *place, done; /* each structure's row there */
} embed_job;

static void embed_group(void *context, const meros_group *group)
{
    embed_job *job = context;
    meros_arena *arena = group->arena;
    const int32_t count = group->sequences.count, *offset = group->sequences.host_offset;
    float(*ca)[3] = meros_arena_host(arena, group->rows * sizeof *ca);
    int32_t *position = meros_arena_host(arena, group->rows * sizeof *position);
    if (meros_device_failed(arena->device)) return;

    for (int32_t s = 0; s < count; s++) {
        const int32_t length = offset[s + 1] - offset[s];
        memcpy(ca[offset[s]], job->batch->ca + 3 * job->batch->offset[group->member[s]], length * sizeof *ca);
        for (int32_t p = 0; p < length; p++) position[offset[s] + p] = p;
        job->place[group->member[s]] = job->done + s;
    }
    run_network(meros_rows_of(arena->device, job->means, job->done, count), job->embedder, group,
                meros_arena_upload(arena, ca, group->rows * sizeof *ca),
                meros_arena_upload(arena, position, group->rows * sizeof *position));
    job->done += count;
}

/* Nothing comes back until the end, so the host packs a group while the device runs the one before. */
meros_status meros_embedder_run(meros_embedder *embedder, const meros_batch *batch, float *embeddings, meros_error *err)
{
    meros_device *device = embedder->weights.device;
    meros_arena arena = {.device = device};
    embed_job job = {embedder, batch, meros_new_matrix(&arena, batch->count, MEROS_DIM, MEROS_F32), NULL, 0};
    job.place = meros_arena_host(&arena, batch->count * sizeof *job.place);
    device->ops->begin_range("embed");
    meros_run_groups(device, (meros_grouping){.count = batch->count,
                                              .offset = batch->offset,
                                              .row_bytes = sizeof(float) * (NODE_WIDTH + STATE_WIDTH + 8),
                                              .most_rows = GROUP_ROWS,
                                              .run = embed_group,
                                              .context = &job});
    const meros_matrix ordered = meros_new_matrix(&arena, batch->count, MEROS_DIM, MEROS_F32);
    device->ops->network->gather(device, ordered, job.means,
                                 meros_arena_upload(&arena, job.place, batch->count * sizeof *job.place));
    meros_download_finite(device, embeddings, ordered.data, (size_t)MEROS_DIM * batch->count, "embedder");
    meros_arena_release(&arena);
    device->ops->end_range();
    return meros_device_finish(device, err);
}
