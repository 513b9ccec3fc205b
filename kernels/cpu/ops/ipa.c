/* kernels/cpu/ops/ipa.c - invariant point attention, as kernels/network_ops.h defines it.
 * Tile:  a task takes one head of PANEL queries, and meets the keys BLOCK_KEYS at a time.
 * Bound: the multiply-add units. */
#include "kernels/cpu/ops/network.h"
#include "kernels/cpu/ops/softmax.h"

enum { MAX_WIDTH = 512, BLOCK_ROWS = 128 };

typedef struct {
    meros_matrix features, query, points, s;
    const meros_transform *frames;
    const meros_ipa_params *params;
    meros_ragged sequences;
    float *placed; /* [head][row][query, key, value points][3] */
} ipa_job;

typedef struct {
    float queries[MAX_WIDTH * PANEL], query_points[3 * MEROS_MAX_QK_POINTS * PANEL], query_ca[3 * PANEL];
    float logits[BLOCK_KEYS * PANEL], pair[BLOCK_KEYS * PANEL];
    float sums[(MAX_WIDTH + 3 * MEROS_MAX_V_POINTS + 1) * PANEL];
} ipa_scratch;

static int point_floats(const meros_ipa_params *params)
{
    return 3 * (2 * params->qk_points + params->v_points);
}

static float *placed_points(const ipa_job *job, int head, int32_t row)
{
    return job->placed + ((size_t)head * job->s.rows + row) * point_floats(job->params);
}

static void place_points(const void *context, int64_t index, void *scratch)
{
    (void)scratch;
    const ipa_job *job = context;
    const int floats = point_floats(job->params), first = (int)index * BLOCK_ROWS;
    for (int32_t row = first; row < lesser(first + BLOCK_ROWS, job->s.rows); row++) {
        const meros_transform frame = job->frames[row];
        for (int head = 0; head < job->params->heads; head++) {
            const float *local = row_of(job->points, row) + head * floats;
            float *placed = placed_points(job, head, row);
            for (int p = 0; p < floats; p += 3)
                for (int x = 0; x < 3; x++)
                    placed[p + x] = frame.rotation[x][0] * local[p] + frame.rotation[x][1] * local[p + 1] +
                                    frame.rotation[x][2] * local[p + 2] + frame.translation[x];
        }
    }
}

ALWAYS_INLINE vfloat squared_distance(const float *queries, const float *key, int floats)
{
    vfloat sum = {0};
    for (int c = 0; c < floats; c++) {
        const vfloat difference = vload(queries + c * PANEL) - key[c];
        sum = vfma(difference, difference, sum);
    }
    return sum;
}

static void add_geometry(const ipa_job *job, ipa_scratch *scratch, int head, int queries, int32_t first, int count)
{
    const meros_ipa_params *params = job->params;
    const int floats = 3 * params->qk_points;
    for (int j = 0; j < count; j++)
        for (int q = 0; q < queries; q += LANES) {
            const vfloat d2 = squared_distance(scratch->query_ca + q, job->frames[first + j].translation, 3);
            const vfloat g = vsqrt(d2 / (d2 * params->pair_variance + 1e-5F));
            const vfloat apart =
                squared_distance(scratch->query_points + q, placed_points(job, head, first + j) + floats, floats);
            float *logit = scratch->logits + j * PANEL + q;
            vstore(logit, vload(logit) - 0.5F * params->spread[head] * apart + params->pair_slope[head] * g);
            vstore(scratch->pair + j * PANEL + q, g);
        }
}

static void write_geometry(const ipa_job *job, const float *means, int head, int32_t row)
{
    const int heads = job->params->heads, points = job->params->v_points;
    const meros_transform *frame = job->frames + row;
    float *features = row_of(job->features, row) + heads * job->s.cols;
    for (int p = 0; p < points; p++) {
        float local[4] = {0};
        for (int x = 0; x < 3; x++)
            for (int y = 0; y < 3; y++)
                local[y] += frame->rotation[x][y] * (means[(3 * p + x) * PANEL] - frame->translation[x]);
        local[3] = sqrtf(local[0] * local[0] + local[1] * local[1] + local[2] * local[2] + 1e-8F);
        memcpy(features + 4 * (head * points + p), local, sizeof local);
    }
    features[4 * heads * points + head] = means[3 * points * PANEL];
}

static void attend(const void *context, int64_t index, void *memory)
{
    const ipa_job *job = context;
    const meros_ipa_params *params = job->params;
    ipa_scratch *scratch = memory;
    const ragged_tile tile = find_tile(job->sequences, index / params->heads, 0, PANEL);
    if (tile.rows < 1) return;
    const int head = (int)(index % params->heads), width = job->s.cols, values = 3 * params->v_points;
    const int32_t row = tile.begin + tile.first, end = tile.begin + tile.length;
    LEVELLED(pack_panels)
    (scratch->queries, row_of(job->query, row) + head * width, job->query.stride, tile.rows, width);
    LEVELLED(pack_panels)
    (scratch->query_points, placed_points(job, head, row), point_floats(params), tile.rows, 3 * params->qk_points);
    LEVELLED(pack_panels)
    (scratch->query_ca, job->frames[row].translation, sizeof *job->frames / sizeof(float), tile.rows, 3);

    running_softmax softmax = start_softmax(tile.rows, width + values + 1, scratch->sums);
    for (int32_t j = tile.begin; j < end; j += BLOCK_KEYS) {
        const int count = lesser(BLOCK_KEYS, end - j);
        score_keys(&softmax, scratch->logits, scratch->queries, row_of(job->s, j), job->s.stride, count, width);
        add_geometry(job, scratch, head, tile.rows, j, count);
        weigh_keys(&softmax, scratch->logits, count);
        add_values(&softmax, 0, width, scratch->logits, row_of(job->s, j), job->s.stride, count);
        add_values(&softmax, width, values, scratch->logits, placed_points(job, head, j) + 6 * params->qk_points,
                   point_floats(params), count);
        for (int q = 0; q < tile.rows; q += LANES) {
            float *sum = scratch->sums + (width + values) * PANEL + q;
            for (int k = 0; k < count; k++)
                vstore(sum,
                       vfma(vload(scratch->logits + k * PANEL + q), vload(scratch->pair + k * PANEL + q), vload(sum)));
        }
    }
    finish_softmax(&softmax);
    LEVELLED(unpack_panel)
    (row_of(job->features, row) + head * width, job->features.stride, scratch->sums, tile.rows, width);
    for (int q = 0; q < tile.rows; q++) write_geometry(job, scratch->sums + width * PANEL + q, head, row + q);
}

void LEVELLED(ipa)(meros_device *device, meros_matrix features, meros_matrix query, meros_matrix points, meros_matrix s,
                   const meros_transform *frames, const meros_ipa_params *params, meros_ragged sequences)
{
    float *placed = device->ops->allocate(device, sizeof(float) * s.rows * params->heads * point_floats(params));
    const ipa_job job = {features, query, points, s, frames, params, sequences, placed};
    meros_cpu_parallel(device, place_points, &job, divide_up(s.rows, BLOCK_ROWS), 0);
    meros_cpu_parallel(device, attend, &job, count_tiles(sequences, 0, PANEL) * params->heads, sizeof(ipa_scratch));
    device->ops->release(device, placed);
}
