/* kernels/cpu/ops/linear.c - dense layers.
 * Math:  y = epilogue(x W^T + bias).
 * Tile:  a task sums up to MAX_DENSE_ROWS x BLOCK_COLS in cache, then applies the epilogue.
 * Bound: the multiply-add units. */
#include "kernels/cpu/ops/dense.h"
#include "kernels/cpu/ops/network.h"

enum { BLOCK_COLS = 256, TASKS_PER_THREAD = 4 };

typedef struct {
    meros_matrix y, x;
    const dense_layer *layer;
    meros_epilogue epilogue;
    int block_rows;
} linear_job;

typedef struct {
    float sums[MAX_DENSE_ROWS * BLOCK_COLS];
    dense_scratch dense;
} linear_scratch;

meros_packed LEVELLED(pack_linear)(meros_arena *arena, const float *weight, const float *bias, int32_t outputs,
                                   int32_t inputs, meros_precision x, meros_precision y)
{
    (void)y;
    const bool fixed = x == MEROS_NARROW && suits_fixed(MIN(outputs, inputs));
    const dense_layer layer = LEVELLED(pack_dense)(arena, weight, bias, outputs, inputs, fixed);
    return (meros_packed){meros_arena_upload(arena, &layer, sizeof layer), outputs, inputs};
}

/* With erfc from Abramowitz and Stegun 7.1.26, which is good to 1.5e-7. */
ALWAYS_INLINE vfloat gelu(vfloat x)
{
    const vfloat z = vmax(x, -x) * (float)M_SQRT1_2, t = 1 / (1 + 0.3275911F * z);
    const vfloat series =
        0.254829592F + t * (-0.284496736F + t * (1.421413741F + t * (-1.453152027F + t * 1.061405429F)));
    const vfloat tail = 0.5F * t * series * vexp(-z * z);
    return x * vselect(x < 0, tail, 1 - tail);
}

static void finish_row(float *y, const float *sums, int cols, meros_epilogue epilogue)
{
    for (int c = 0; c < cols; c += LANES) {
        vfloat value = vload(sums + c);
        if (epilogue == MEROS_ADD) value += vload_first(y + c, cols - c);
        if (epilogue == MEROS_SILU) value = vsilu(value);
        if (epilogue == MEROS_GELU) value = gelu(value);
        vstore_first(y + c, value, cols - c);
    }
}

static void linear_block(const void *context, int64_t index, void *memory)
{
    const linear_job *job = context;
    linear_scratch *scratch = memory;
    const int outputs = job->layer->outputs, across = howmany(outputs, BLOCK_COLS);
    const int row = (int)(index / across) * job->block_rows, rows = MIN(job->block_rows, job->x.rows - row);
    const int col = (int)(index % across) * BLOCK_COLS, cols = MIN(BLOCK_COLS, outputs - col);
    const bool direct = job->epilogue == MEROS_STORE && cols % LANES == 0;
    float *sums = direct ? row_of(job->y, row) + col : scratch->sums;
    const int stride = direct ? job->y.stride : BLOCK_COLS;
    LEVELLED(apply_dense)
    (job->layer, sums, stride, row_of(job->x, row), job->x.stride, rows, col, cols, &scratch->dense);
    for (int r = 0; r < rows && !direct; r++)
        finish_row(row_of(job->y, row + r) + col, sums + r * stride, cols, job->epilogue);
}

void LEVELLED(linear)(meros_device *device, meros_matrix y, meros_matrix x, meros_packed layer, meros_epilogue epilogue)
{
    if (x.rows == 0 || meros_device_failed(device)) return;
    /* Tall blocks read the weights less often, but every thread needs some. */
    const int across = howmany(layer.outputs, BLOCK_COLS), down = howmany(TASKS_PER_THREAD * device->threads, across);
    const int block_rows = MIN(MAX_DENSE_ROWS, roundup(howmany(x.rows, down), 2 * TILE_ROWS));
    const linear_job job = {y, x, layer.data, epilogue, block_rows};
    meros_cpu_parallel(device, linear_block, &job, (int64_t)howmany(x.rows, block_rows) * across,
                       sizeof(linear_scratch));
}
