/* kernels/cpu/ops/ipa.c - invariant point attention, as kernels/network_ops.h defines it.
 * Tile:  a task takes one head of PANEL queries, and meets the keys BLOCK_KEYS at a time. A first pass places
 *        the points and, in a wide network, turns s into fixed point. Points are subtracted before they are
 *        squared, in fp32, so a long chain loses no digits.
 * Bound: the multiply-add units. */
#include "kernels/cpu/ops/network.h"
#include "kernels/cpu/ops/softmax.h"

/* A block of rows of s in fixed point: as keys by rows, and as values by columns. */
typedef struct {
    float *key_units, *keys, *value_units, *values;
} fixed_block;

typedef struct {
    meros_matrix features, query, points, s;
    const meros_transform *frames;
    const meros_ipa_params *params;
    meros_ragged sequences;
    float *placed; /* [head][row][query, key, value points][3] */
    float *fixed;  /* NULL, or what fixed_block_at divides up */
} ipa_job;

typedef struct {
    float queries[MAX_WIDTH * PANEL], query_units[PANEL];
    float query_points[3 * MEROS_MAX_QK_POINTS * PANEL], query_ca[3 * PANEL];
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

/* Rows of words are a cache line further apart than they are long, which spreads them over the cache's sets. */
static int value_stride(int width)
{
    return width + 16;
}

/* Block `number` starts at `row`. It takes at most a value stride for each of its keys, and two more. */
static fixed_block fixed_block_at(const ipa_job *job, int32_t row, int64_t number, int count)
{
    const int width = job->s.cols;
    fixed_block block = {.value_units = job->fixed + (row + 2 * number) * value_stride(width)};
    block.values = block.value_units + width;
    block.keys = block.values + howmany(count, 2) * value_stride(width);
    block.key_units = block.keys + count * width / 2;
    return block;
}

static void place_points(const ipa_job *job, int32_t row)
{
    const meros_transform frame = job->frames[row];
    const int floats = point_floats(job->params);
    for (int head = 0; head < job->params->heads; head++) {
        const float *local = row_of(job->points, row) + head * floats;
        float *placed = placed_points(job, head, row);
        for (int p = 0; p < floats; p += 3)
            for (int x = 0; x < 3; x++)
                placed[p + x] = frame.rotation[x][0] * local[p] + frame.rotation[x][1] * local[p + 1] +
                                frame.rotation[x][2] * local[p + 2] + frame.translation[x];
    }
}

static void prepare_block(const void *context, int64_t number, void *scratch)
{
    (void)scratch;
    const ipa_job *job = context;
    const ragged_tile tile = find_tile(job->sequences, number, 0, BLOCK_KEYS);
    const int32_t row = tile.begin + tile.first, width = job->s.cols;
    for (int j = 0; j < tile.rows; j++) place_points(job, row + j);
    if (!job->fixed || tile.rows < 1) return;
    const fixed_block block = fixed_block_at(job, row, number, tile.rows);
    fix_rows(block.keys, block.key_units, row_of(job->s, row), job->s.stride, NULL, tile.rows, width);
    fix_columns(block.values, value_stride(width), block.value_units, row_of(job->s, row), job->s.stride, tile.rows,
                width);
}

/* Gives the queries' panel. */
static factor load_queries(const ipa_job *job, ipa_scratch *scratch, int head, int32_t row, int count)
{
    const int width = job->s.cols, words = width / 2, frame_floats = sizeof *job->frames / sizeof(float);
    const float *query = row_of(job->query, row) + head * width;
    LEVELLED(pack_panels)
    (scratch->query_points, placed_points(job, head, row), point_floats(job->params), count,
     3 * job->params->qk_points);
    LEVELLED(pack_panels)(scratch->query_ca, job->frames[row].translation, frame_floats, count, 3);
    if (!job->fixed) {
        LEVELLED(pack_panels)(scratch->queries, query, job->query.stride, count, width);
        return (factor){.data = scratch->queries};
    }
    float *rows = scratch->queries + words * PANEL;
    memset(scratch->query_units, 0, sizeof scratch->query_units);
    fix_rows(rows, scratch->query_units, query, job->query.stride, NULL, count, width);
    LEVELLED(pack_panels)(scratch->queries, rows, words, count, words);
    return (factor){.data = scratch->queries, .units = scratch->query_units};
}

/* From a whole panel of queries to one key. */
ALWAYS_INLINE void squared_distances(vfloat sums[TILE_VECTORS], const float *queries, const float *key, int floats)
{
    UNROLLED
    for (int v = 0; v < TILE_VECTORS; v++) sums[v] = vsplat(0);
    for (int c = 0; c < floats; c++) {
        UNROLLED
        for (int v = 0; v < TILE_VECTORS; v++) {
            const vfloat difference = vload(queries + c * PANEL + v * LANES) - key[c];
            sums[v] = vfma(difference, difference, sums[v]);
        }
    }
}

/* Adds the point and pair terms to the logits, and keeps g. */
static void add_geometry(const ipa_job *job, ipa_scratch *scratch, int head, int queries, int32_t row, int count)
{
    const meros_ipa_params *params = job->params;
    const int floats = 3 * params->qk_points, stride = point_floats(params);
    const float by_points = -0.5F * params->spread[head], by_pair = params->pair_slope[head],
                variance = params->pair_variance, epsilon = params->pair_epsilon;
    const float *key_points = placed_points(job, head, row) + floats;
    const meros_transform *frames = job->frames + row;
    for (int j = 0; j < count; j++) {
        vfloat d2[TILE_VECTORS], apart[TILE_VECTORS];
        squared_distances(d2, scratch->query_ca, frames[j].translation, 3);
        squared_distances(apart, scratch->query_points, key_points + j * stride, floats);
        UNROLLED
        for (int v = 0; v < TILE_VECTORS; v++) {
            if (v * LANES >= queries) break;
            const int at = j * PANEL + v * LANES;
            const vfloat g = vsqrt(d2[v] / (d2[v] * variance + epsilon));
            vstore(scratch->logits + at, vload(scratch->logits + at) + by_points * apart[v] + by_pair * g);
            vstore(scratch->pair + at, g);
        }
    }
}

static void add_pair_features(float *sum, const ipa_scratch *scratch, int queries, int count)
{
    for (int q = 0; q < queries; q += LANES) {
        vfloat part = {0};
        for (int j = 0; j < count; j++)
            part = vfma(vload(scratch->logits + j * PANEL + q), vload(scratch->pair + j * PANEL + q), part);
        vstore(sum + q, vload(sum + q) + part);
    }
}

/* `means` is one lane of the value points' channels and of g's. */
static void write_geometry(const ipa_job *job, const float *means, int head, int32_t row)
{
    const int heads = job->params->heads, points = job->params->v_points;
    const meros_transform frame = job->frames[row];
    float *features = row_of(job->features, row) + heads * job->s.cols;
    for (int p = 0; p < points; p++) {
        float *feature = features + 4 * (head * points + p), squared_norm = 1e-8F;
        for (int y = 0; y < 3; y++) {
            float local = 0;
            for (int x = 0; x < 3; x++)
                local += frame.rotation[x][y] * (means[(3 * p + x) * PANEL] - frame.translation[x]);
            feature[y] = local;
            squared_norm += local * local;
        }
        feature[3] = sqrtf(squared_norm);
    }
    features[4 * heads * points + head] = means[3 * points * PANEL];
}

static void attend_to_points(const void *context, int64_t index, void *memory)
{
    const ipa_job *job = context;
    const meros_ipa_params *params = job->params;
    ipa_scratch *scratch = memory;
    const ragged_tile tile = find_tile(job->sequences, index / params->heads, 0, PANEL);
    if (tile.rows < 1) return;
    const int head = (int)(index % params->heads), width = job->s.cols, point_channels = 3 * params->v_points;
    const int32_t row = tile.begin + tile.first, end = tile.begin + tile.length;
    const factor queries = load_queries(job, scratch, head, row, tile.rows);
    running_softmax softmax = start_softmax(tile.rows, width + point_channels + 1, scratch->sums);

    int64_t number = first_tile(job->sequences, tile.sequence, 0, BLOCK_KEYS);
    for (int32_t j = tile.begin; j < end; j += BLOCK_KEYS, number++) {
        const int count = MIN(BLOCK_KEYS, end - j);
        const factor value_points = {placed_points(job, head, j) + 6 * params->qk_points, point_floats(params), NULL};
        factor keys = {row_of(job->s, j), job->s.stride, NULL}, values = keys;
        if (job->fixed) {
            const fixed_block block = fixed_block_at(job, j, number, count);
            keys = (factor){block.keys, width / 2, block.key_units};
            values = (factor){block.values, value_stride(width), block.value_units};
        }
        score_keys(&softmax, scratch->logits, queries, keys, count, job->fixed ? width / 2 : width);
        add_geometry(job, scratch, head, tile.rows, j, count);
        weigh_keys(&softmax, scratch->logits, count);
        add_pair_features(scratch->sums + (width + point_channels) * PANEL, scratch, tile.rows, count);
        add_values(&softmax, width, point_channels, scratch->logits, value_points, count);
        add_values(&softmax, 0, width, scratch->logits, values, count);
    }
    finish_softmax(&softmax);
    LEVELLED(unpack_panel)
    (row_of(job->features, row) + head * width, job->features.stride, scratch->sums, tile.rows, width);
    for (int q = 0; q < tile.rows; q++) write_geometry(job, scratch->sums + width * PANEL + q, head, row + q);
}

void LEVELLED(ipa)(meros_device *device, meros_matrix features, meros_matrix query, meros_matrix points, meros_matrix s,
                   const meros_transform *frames, const meros_ipa_params *params, meros_ragged sequences)
{
    meros_arena arena = {.device = device};
    const int64_t blocks = count_tiles(sequences, 0, BLOCK_KEYS), panels = count_tiles(sequences, 0, PANEL);
    ipa_job job = {features, query, points, s, frames, params, sequences, NULL, NULL};
    job.placed = meros_arena_device(&arena, sizeof(float) * s.rows * params->heads * point_floats(params));
    if (suits_fixed(s.cols))
        job.fixed = meros_arena_device(&arena, sizeof(float) * (s.rows + 2 * blocks) * value_stride(s.cols));
    meros_cpu_parallel(device, prepare_block, &job, blocks, 0);
    meros_cpu_parallel(device, attend_to_points, &job, panels * params->heads, sizeof(ipa_scratch));
    meros_arena_release(&arena);
}
