/* kernels/cpu/ops/gru.c - the recurrent half of a bidirectional GRU layer.
 * Math:  with (r', z', n') = W h + (0, 0, n_bias): r = sigmoid(r_in + r'), z = sigmoid(z_in + z'),
 *        n = tanh(n_in + r n'), and then h = n + z (h - n).
 * Tile:  a task steps a group of sequences together in one direction, so that they share each pass over W.
 * Bound: the multiply-add units; with few sequences for each thread, the cache that holds W. */
#include "kernels/cpu/ops/dense.h"
#include "kernels/cpu/ops/network.h"

enum { MAX_GROUP = 4 * TILE_ROWS };

typedef struct {
    meros_matrix y, gates;
    const dense_layer *directions;
    meros_ragged sequences;
    int group;
} gru_job;

typedef struct {
    float states[MAX_GROUP * MAX_WIDTH], recurrent[MAX_GROUP * 3 * MAX_WIDTH];
    dense_scratch dense;
} gru_scratch;

meros_packed LEVELLED(pack_gru)(meros_arena *arena, const float *weight, const float *n_bias, int32_t hidden)
{
    dense_layer directions[2];
    for (int d = 0; d < 2; d++) {
        float bias[3 * MAX_WIDTH] = {0};
        memcpy(bias + 2 * hidden, n_bias + d * hidden, hidden * sizeof *bias);
        directions[d] = LEVELLED(pack_dense)(arena, weight + d * 3 * hidden * hidden, bias, 3 * hidden, hidden,
                                             suits_fixed(2 * hidden));
    }
    return (meros_packed){meros_arena_upload(arena, directions, sizeof directions), 3 * hidden, hidden};
}

/* Two short loops overlap their steps better than one long one. */
static void update_state(float *state, float *y, const float *input, float *recurrent, int hidden)
{
    for (int c = 0; c < 2 * hidden; c += LANES)
        vstore(recurrent + c, vsigmoid(vload(input + c) + vload(recurrent + c)));
    for (int c = 0; c < hidden; c += LANES) {
        const vfloat r = vload(recurrent + c), z = vload(recurrent + hidden + c);
        const vfloat n =
            2 * vsigmoid(2 * vfma(r, vload(recurrent + 2 * hidden + c), vload(input + 2 * hidden + c))) - 1;
        const vfloat next = vfma(z, vload(state + c) - n, n);
        vstore(state + c, next);
        vstore(y + c, next);
    }
}

static void step_group(const void *context, int64_t index, void *memory)
{
    const gru_job *job = context;
    gru_scratch *scratch = memory;
    const int direction = (int)(index % 2), first = (int)(index / 2) * job->group;
    const dense_layer *layer = job->directions + direction;
    const int hidden = layer->inputs, gates = layer->outputs;
    const int32_t *offset = job->sequences.offset + first;
    int running = MIN(job->group, job->sequences.count - first);
    memset(scratch->states, 0, sizeof(float) * running * hidden);
    for (int32_t step = 0; step < offset[1] - offset[0]; step++) {
        while (offset[running] - offset[running - 1] <= step) running--;
        LEVELLED(apply_dense)
        (layer, scratch->recurrent, gates, scratch->states, hidden, running, 0, gates, &scratch->dense);
        for (int s = 0; s < running; s++) {
            const int32_t row = direction ? offset[s + 1] - 1 - step : offset[s] + step;
            update_state(scratch->states + s * hidden, row_of(job->y, row) + direction * hidden,
                         row_of(job->gates, row) + direction * gates, scratch->recurrent + s * gates, hidden);
        }
    }
}

void LEVELLED(gru)(meros_device *device, meros_matrix y, meros_matrix gates, meros_packed weights,
                   meros_ragged sequences)
{
    if (sequences.count == 0) return;
    const int group = MIN(MAX_GROUP, howmany(sequences.count, device->threads));
    const gru_job job = {y, gates, weights.data, sequences, group};
    meros_cpu_parallel(device, step_group, &job, 2 * (int64_t)howmany(sequences.count, group), sizeof(gru_scratch));
}
