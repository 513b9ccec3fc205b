/* kernels/cpu/ops/linear.c - dense layers.
 * Math:  y = epilogue(x W^T + bias), with W packed in panels and followed by the bias.
 * Tile:  a task sums BLOCK_ROWS x BLOCK_COLS in cache, BLOCK_DEPTH at a time, then applies the epilogue.
 * Bound: the multiply-add units. */
#include "kernels/cpu/ops/network.h"
#include "kernels/cpu/ops/product.h"

enum { BLOCK_ROWS = 16 * TILE_ROWS, BLOCK_COLS = 256, BLOCK_DEPTH = 512 };

typedef struct {
    meros_matrix y, x;
    meros_packed layer;
    meros_epilogue epilogue;
} linear_job;

meros_packed LEVELLED(pack_linear)(meros_arena *arena, const float *weight, const float *bias, int32_t outputs,
                                   int32_t inputs, meros_precision x, meros_precision y)
{
    (void)x, (void)y;
    float *packed = meros_arena_device(arena, panel_floats(outputs, inputs + 1) * sizeof *packed);
    if (packed) {
        LEVELLED(pack_panels)(packed, weight, inputs, outputs, inputs);
        LEVELLED(pack_panels)(packed + panel_floats(outputs, inputs), bias, 1, outputs, 1);
    }
    return (meros_packed){packed, outputs, inputs};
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

static void linear_block(const void *context, int64_t index, void *scratch)
{
    const linear_job *job = context;
    const int inputs = job->layer.inputs, outputs = job->layer.outputs, across = divide_up(outputs, BLOCK_COLS);
    const int row = (int)(index / across) * BLOCK_ROWS, col = (int)(index % across) * BLOCK_COLS;
    const float *panels = job->layer.data;
    product p = {.rows = lesser(BLOCK_ROWS, job->x.rows - row),
                 .cols = lesser(BLOCK_COLS, outputs - col),
                 .a_stride = job->x.stride,
                 .a_step = 1,
                 .b_stride = (ptrdiff_t)inputs * PANEL,
                 .start = panels + panel_floats(outputs, inputs) + col,
                 .c = scratch,
                 .c_stride = BLOCK_COLS};
    for (int k = 0; k < inputs; k += BLOCK_DEPTH) {
        p.depth = lesser(BLOCK_DEPTH, inputs - k);
        p.a = row_of(job->x, row) + k;
        p.b = panels + (size_t)col * inputs + k * PANEL;
        LEVELLED(multiply)(&p);
        p.start = p.c;
        p.start_stride = p.c_stride;
    }
    for (int r = 0; r < p.rows; r++)
        finish_row(row_of(job->y, row + r) + col, p.c + r * BLOCK_COLS, p.cols, job->epilogue);
}

void LEVELLED(linear)(meros_device *device, meros_matrix y, meros_matrix x, meros_packed layer, meros_epilogue epilogue)
{
    const linear_job job = {y, x, layer, epilogue};
    const int64_t blocks = (int64_t)divide_up(x.rows, BLOCK_ROWS) * divide_up(layer.outputs, BLOCK_COLS);
    meros_cpu_parallel(device, linear_block, &job, blocks, sizeof(float[BLOCK_ROWS][BLOCK_COLS]));
}
