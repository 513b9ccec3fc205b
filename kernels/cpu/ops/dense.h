/* kernels/cpu/ops/dense.h - weights and a bias, packed for the register tile in fp32 or in fixed point. */
#ifndef MEROS_CPU_DENSE_H
#define MEROS_CPU_DENSE_H
#include "kernels/arena.h"
#include "kernels/cpu/ops/fixed.h"
#include "kernels/cpu/ops/product.h"

/* The depth is cut into slices, which keep a panel in cache and have their own fixed-point units.
 * A short remainder joins the last slice. */
enum { SLICE_DEPTH = 512, MAX_SLICE_DEPTH = MAX_FIXED_COLS, MAX_DENSE_ROWS = 32 * TILE_ROWS };

typedef struct {
    int outputs, inputs;
    bool fixed;
    bool sparse; /* the owner sets it where so many inputs are zero that it pays to look for them */
    float *bias;
    /* In fixed point, each input is multiplied by the length of its column of weights, and the column divided by it.
     * A large input with small weights would otherwise take the others' bits, and leave its weights none. */
    float *gains;
    float *slices; /* each has its units, then its panels */
} dense_layer;

typedef struct {
    float words[MAX_DENSE_ROWS * MAX_SLICE_DEPTH / 2], units[MAX_DENSE_ROWS];
    live_words live[MAX_DENSE_ROWS / TILE_ROWS];
} dense_scratch;

/* weight is [outputs][inputs]; without a bias there are zeros. The arena owns the layer's memory. */
dense_layer LEVELLED(pack_dense)(meros_arena *arena, const float *weight, const float *bias, int outputs, int inputs,
                                 bool fixed);

/* Outputs first .. first + cols - 1 of at most MAX_DENSE_ROWS rows, to y's columns from 0.
 * `first` is a multiple of PANEL, and `cols` is rounded up to whole vectors. */
void LEVELLED(apply_dense)(const dense_layer *layer, float *y, ptrdiff_t y_stride, const float *x, ptrdiff_t x_stride,
                           int rows, int first, int cols, dense_scratch *scratch);

#endif
