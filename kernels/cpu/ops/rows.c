/* kernels/cpu/ops/rows.c - the operators that make one pass over their rows.
 * Tile:  a task takes BLOCK_ROWS rows, or one sequence.
 * Bound: memory bandwidth. */
#include "kernels/cpu/ops/network.h"
#include "kernels/cpu/ops/simd.h"

enum { BLOCK_ROWS = 256 };

typedef struct rows_job {
    void (*each_row)(const struct rows_job *job, int32_t row);
    int32_t rows;
    meros_matrix y, x, copy, tokens;
    const int32_t *index;
    const float *gain, *bias;
    meros_ragged sequences;
} rows_job;

static void row_block(const void *context, int64_t index, void *scratch)
{
    (void)scratch;
    const rows_job *job = context;
    const int32_t first = (int32_t)index * BLOCK_ROWS;
    for (int32_t row = first; row < MIN(first + BLOCK_ROWS, job->rows); row++) {
        job->each_row(job, row);
        if (job->copy.data) memcpy(row_of(job->copy, row), row_of(job->y, row), job->x.cols * sizeof(float));
    }
}

static void for_rows(meros_device *device, rows_job job)
{
    meros_cpu_parallel(device, row_block, &job, howmany(job.rows, BLOCK_ROWS), 0);
}

static void gather_row(const rows_job *job, int32_t row)
{
    float *y = row_of(job->y, row);
    const int cols = MIN(job->x.cols, job->y.cols);
    memmove(y, row_of(job->x, job->index ? job->index[row] : row), cols * sizeof *y);
    memset(y + cols, 0, (job->y.cols - cols) * sizeof *y);
}

void LEVELLED(gather)(meros_device *device, meros_matrix y, meros_matrix x, const int32_t *index)
{
    for_rows(device, (rows_job){gather_row, y.rows, y, x, .index = index});
}

static void layer_norm_row(const rows_job *job, int32_t row)
{
    const int cols = job->x.cols;
    const float *x = row_of(job->x, row);
    float *y = row_of(job->y, row);
    vfloat sum = {0};
    for (int c = 0; c < cols; c += LANES) sum += vload_first(x + c, cols - c);
    const float mean = vsum(sum) / cols;
    for (int c = 0; c < cols; c += LANES) vstore_first(y + c, vload_first(x + c, cols - c) - mean, cols - c);
    const float scale = 1 / sqrtf(dot_product(y, y, cols) / cols + 1e-5F);
    for (int c = 0; c < cols; c += LANES) {
        const int left = cols - c;
        const vfloat normal = vload_first(y + c, left) * scale;
        vstore_first(y + c, vfma(normal, vload_first(job->gain + c, left), vload_first(job->bias + c, left)), left);
    }
}

void LEVELLED(layer_norm)(meros_device *device, meros_matrix y, meros_matrix copy, meros_matrix x, const float *gain,
                          const float *bias)
{
    for_rows(device, (rows_job){layer_norm_row, x.rows, y, x, copy, .gain = gain, .bias = bias});
}

static void unit_row(const rows_job *job, int32_t row)
{
    const int cols = job->x.cols;
    float *x = row_of(job->x, row);
    const float scale = 1 / fmaxf(sqrtf(dot_product(x, x, cols)), 1e-12F);
    for (int c = 0; c < cols; c++) x[c] *= scale;
}

void LEVELLED(unit_rows)(meros_device *device, meros_matrix x, meros_matrix copy)
{
    for_rows(device, (rows_job){unit_row, x.rows, x, x, .copy = copy});
}

static void mean_of_sequence(const void *context, int64_t s, void *scratch)
{
    const rows_job *job = context;
    const int32_t begin = job->sequences.offset[s], end = job->sequences.offset[s + 1], cols = job->x.cols;
    double *sum = memset(scratch, 0, cols * sizeof *sum);
    for (int32_t row = begin; row < end; row++)
        for (int c = 0; c < cols; c++) sum[c] += row_of(job->x, row)[c];
    for (int c = 0; c < cols; c++) row_of(job->y, s)[c] = (float)(sum[c] / (end - begin));
}

void LEVELLED(mean_rows)(meros_device *device, meros_matrix y, meros_matrix x, meros_ragged sequences)
{
    const rows_job job = {.y = y, .x = x, .sequences = sequences};
    meros_cpu_parallel(device, mean_of_sequence, &job, sequences.count, x.cols * sizeof(double));
}

static void match_tile(const void *context, int64_t index, void *scratch)
{
    (void)scratch;
    const rows_job *job = context;
    const ragged_tile tile = find_tile(job->sequences, index, 0, BLOCK_ROWS);
    for (int32_t row = tile.begin + tile.first; row < tile.begin + tile.first + tile.rows; row++)
        for (int c = 0; c < job->y.cols; c++) {
            const float *token = row_of(job->tokens, (int64_t)tile.sequence * job->y.cols + c);
            row_of(job->y, row)[c] = dot_product(row_of(job->x, row), token, job->x.cols);
        }
}

void LEVELLED(match_tokens)(meros_device *device, meros_matrix y, meros_matrix x, meros_matrix tokens,
                            meros_ragged sequences)
{
    const rows_job job = {.y = y, .x = x, .tokens = tokens, .sequences = sequences};
    meros_cpu_parallel(device, match_tile, &job, count_tiles(sequences, 0, BLOCK_ROWS), 0);
}
