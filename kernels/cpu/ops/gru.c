/* kernels/cpu/ops/gru.c - the recurrent half of a bidirectional GRU layer.
 * Math:  with (r', z', n') = W h + (0, 0, n_bias): r = sigmoid(r_in + r'), z = sigmoid(z_in + z'),
 *        n = tanh(n_in + r n'), and then h = n + z (h - n).
 * Tile:  a task steps a group of sequences together in one direction, so that they share each pass over W.
 * Bound: the multiply-add units; with few sequences for each thread, the cache that holds W. */
#include "kernels/cpu/ops/network.h"
#include "kernels/cpu/ops/product.h"

enum { MAX_GROUP = 4 * TILE_ROWS };

typedef struct {
    meros_matrix y, gates;
    meros_packed weights;
    meros_ragged sequences;
    int group;
} gru_job;

/* A direction has its panels, then the bias of all three gates. */
static size_t direction_floats(int hidden)
{
    return panel_floats(3 * hidden, hidden + 1);
}

meros_packed LEVELLED(pack_gru)(meros_arena *arena, const float *weight, const float *n_bias, int32_t hidden)
{
    float *packed = meros_arena_device(arena, 2 * direction_floats(hidden) * sizeof *packed);
    for (int direction = 0; packed && direction < 2; direction++) {
        float *panels = packed + direction * direction_floats(hidden),
              *bias = panels + panel_floats(3 * hidden, hidden);
        LEVELLED(pack_panels)(panels, weight + direction * 3 * hidden * hidden, hidden, 3 * hidden, hidden);
        memset(bias, 0, sizeof *bias * 2 * hidden);
        memcpy(bias + 2 * hidden, n_bias + direction * hidden, hidden * sizeof *bias);
    }
    return (meros_packed){packed, 3 * hidden, hidden};
}

static void update_state(float *state, float *y, const float *input, const float *recurrent, int hidden)
{
    for (int c = 0; c < hidden; c += LANES) {
        const vfloat r = vsigmoid(vload(input + c) + vload(recurrent + c));
        const vfloat z = vsigmoid(vload(input + hidden + c) + vload(recurrent + hidden + c));
        const vfloat n =
            2 * vsigmoid(2 * vfma(r, vload(recurrent + 2 * hidden + c), vload(input + 2 * hidden + c))) - 1;
        const vfloat next = vfma(z, vload(state + c) - n, n);
        vstore(state + c, next);
        vstore(y + c, next);
    }
}

static void step_group(const void *context, int64_t index, void *scratch)
{
    const gru_job *job = context;
    const int hidden = job->weights.inputs, direction = (int)(index % 2), first = (int)(index / 2) * job->group;
    const int32_t *offset = job->sequences.offset + first;
    const float *panels = (const float *)job->weights.data + direction * direction_floats(hidden);
    float *states = memset(scratch, 0, sizeof *states * job->group * hidden);
    product p = {.rows = lesser(job->group, job->sequences.count - first),
                 .cols = 3 * hidden,
                 .depth = hidden,
                 .a = states,
                 .a_stride = hidden,
                 .a_step = 1,
                 .b = panels,
                 .b_stride = hidden * PANEL,
                 .start = panels + panel_floats(3 * hidden, hidden),
                 .c = states + job->group * hidden,
                 .c_stride = 3 * hidden};
    for (int32_t step = 0; step < offset[1] - offset[0]; step++) {
        while (offset[p.rows] - offset[p.rows - 1] <= step) p.rows--;
        LEVELLED(multiply)(&p);
        for (int s = 0; s < p.rows; s++) {
            const int32_t row = direction ? offset[s + 1] - 1 - step : offset[s] + step;
            update_state(states + s * hidden, row_of(job->y, row) + direction * hidden,
                         row_of(job->gates, row) + direction * 3 * hidden, p.c + s * p.c_stride, hidden);
        }
    }
}

void LEVELLED(gru)(meros_device *device, meros_matrix y, meros_matrix gates, meros_packed weights,
                   meros_ragged sequences)
{
    if (sequences.count == 0) return;
    const int group = lesser(MAX_GROUP, divide_up(sequences.count, device->threads));
    const gru_job job = {y, gates, weights, sequences, group};
    meros_cpu_parallel(device, step_group, &job, 2 * (int64_t)divide_up(sequences.count, group),
                       sizeof(float) * group * 4 * weights.inputs);
}
