/* kernels/cpu/ops/product.h - the small matrix product that every network operator is built on.
 * Each element is summed in the order of the depth, so how a product is cut into calls never changes a bit. */
#ifndef MEROS_CPU_PRODUCT_H
#define MEROS_CPU_PRODUCT_H
#include <stddef.h>

#include "kernels/cpu/level.h"
#include "kernels/cpu/ops/simd.h"

/* The tile of sums fills three quarters of the vector registers. */
#if defined(__AVX512F__) || defined(__aarch64__)
enum { TILE_VECTORS = 4 };
#else
enum { TILE_VECTORS = 2 };
#endif
enum { TILE_ROWS = 6, PANEL = TILE_VECTORS * LANES };

enum { MAX_LIVE_WORDS = 288 };

/* The places along the depth where some row of a tile is not zero. */
typedef struct {
    int32_t count;
    uint16_t at[MAX_LIVE_WORDS];
} live_words;

/* c = start + a b. Strides count floats. `cols` is rounded up to whole vectors. */
typedef struct {
    int rows, cols, depth;
    const float *a; /* element (r, k) is a[r * a_stride + k * a_step] */
    ptrdiff_t a_stride, a_step;
    const float *b; /* panels [depth][PANEL], b_stride apart */
    ptrdiff_t b_stride;
    const float *start; /* may be c; NULL for zeros; with stride 0, a bias */
    ptrdiff_t start_stride;
    float *c;
    ptrdiff_t c_stride;
    /* NULL, or a and b hold fixed-point words: then these are the units of a's rows and of b's columns. */
    const float *a_units, *b_units;
    const live_words *live; /* NULL, or in fixed point one for every TILE_ROWS rows */
} product;

void LEVELLED(multiply)(const product *p);

/* The floats that `outputs` columns of `b` take. */
static inline size_t panel_floats(int outputs, int depth)
{
    return (size_t)roundup(outputs, PANEL) * depth;
}

/* Lays out the transpose of from[cols][depth], whose rows are `stride` apart, as `b`; zeros fill the last panel. */
void LEVELLED(pack_panels)(float *b, const float *from, ptrdiff_t stride, int cols, int depth);
/* The reverse, for one panel whose depth is whole vectors. */
void LEVELLED(unpack_panel)(float *to, ptrdiff_t stride, const float *panel, int cols, int depth);

#endif
