/* kernels/cpu/ops/product.c - the register tile, in fp32 and in fixed point.
 * Math:  c = start + a b.
 * Tile:  TILE_ROWS broadcast elements of a against TILE_VECTORS vectors of b; a panel of b serves all rows in turn.
 * Bound: the multiply-add units; for one or two rows, the cache that holds b. */
#include "kernels/cpu/ops/product.h"

#include "kernels/cpu/ops/fixed.h"

#define FOR_TILE(r, v) UNROLLED for (int(r) = 0; (r) < rows; (r)++) UNROLLED for (int(v) = 0; (v) < vectors; (v)++)

ALWAYS_INLINE vfloat start_of(const product *p, int row, int col)
{
    return p->start ? vload(p->start + row * p->start_stride + col) : vsplat(0);
}

ALWAYS_INLINE void float_tile(const product *p, int row, int col, int rows, int vectors)
{
    vfloat sum[TILE_ROWS][TILE_VECTORS];
    FOR_TILE (r, v) sum[r][v] = start_of(p, row + r, col + v * LANES);
    const float *a = p->a + row * p->a_stride, *b = p->b + col / PANEL * p->b_stride;
    for (int k = 0; k < p->depth; k++, a += p->a_step, b += PANEL)
        FOR_TILE (r, v) sum[r][v] = vfma(vsplat(a[r * p->a_stride]), vload(b + v * LANES), sum[r][v]);
    FOR_TILE (r, v) vstore(p->c + (row + r) * p->c_stride + col + v * LANES, sum[r][v]);
}

ALWAYS_INLINE vint splat_word(const float *from)
{
    typedef int32_t word __attribute__((may_alias));
    return *(const word *)from + (vint){0};
}

ALWAYS_INLINE void words_tile(const product *p, int row, int col, int rows, int vectors, const live_words *live)
{
    vint sum[TILE_ROWS][TILE_VECTORS];
    FOR_TILE (r, v) sum[r][v] = (vint){0};
    const float *b = p->b + col / PANEL * p->b_stride;
    for (int i = 0; i < (live ? live->count : p->depth); i++) {
        const ptrdiff_t k = live ? live->at[i] : i;
        const float *a = p->a + row * p->a_stride + k * p->a_step;
        __asm__("" : "+r"(a)); /* or GCC keeps a pointer for each row, and spills them */
        FOR_TILE (r, v)
            sum[r][v] = vfma_words(splat_word(a + r * p->a_stride), (vint)vload(b + k * PANEL + v * LANES), sum[r][v]);
    }
    FOR_TILE (r, v) {
        const int at = col + v * LANES;
        const vfloat unit = p->a_units[row + r] * vload(p->b_units + at);
        vstore(p->c + (row + r) * p->c_stride + at,
               vfma(__builtin_convertvector(sum[r][v], vfloat), unit, start_of(p, row + r, at)));
    }
}

ALWAYS_INLINE void fixed_tile(const product *p, int row, int col, int rows, int vectors)
{
    words_tile(p, row, col, rows, vectors, NULL);
}

ALWAYS_INLINE void sparse_tile(const product *p, int row, int col, int rows, int vectors)
{
    words_tile(p, row, col, rows, vectors, p->live + row / TILE_ROWS);
}

typedef void tile_function(const product *p, int row, int col, int rows, int vectors);

/* Gives `tile` constant sizes, so that its sums stay in registers. */
ALWAYS_INLINE void for_tiles(product p, tile_function *tile)
{
    for (int col = 0; col < p.cols; col += PANEL) {
        UNROLLED
        for (int vectors = 1; vectors <= TILE_VECTORS; vectors++) {
            if (vectors != MIN(TILE_VECTORS, howmany(p.cols - col, LANES))) continue;
            int row = 0;
            for (; row + TILE_ROWS <= p.rows; row += TILE_ROWS) tile(&p, row, col, TILE_ROWS, vectors);
            UNROLLED
            for (int rows = 1; rows < TILE_ROWS; rows++)
                if (rows == p.rows - row) tile(&p, row, col, rows, vectors);
        }
    }
}

void LEVELLED(multiply)(const product *p)
{
    if (FIXED_IS_FASTER && p->live)
        for_tiles(*p, sparse_tile);
    else if (FIXED_IS_FASTER && p->a_units)
        for_tiles(*p, fixed_tile);
    else
        for_tiles(*p, float_tile);
}

void LEVELLED(pack_panels)(float *b, const float *from, ptrdiff_t stride, int cols, int depth)
{
    for (int col = 0; col < roundup(cols, PANEL); col += LANES) {
        float *to = b + (size_t)(col / PANEL) * PANEL * depth + col % PANEL;
        for (int k = 0; k < depth; k += LANES) {
            vfloat square[LANES];
            UNROLLED
            for (int i = 0; i < LANES; i++)
                square[i] = col + i < cols ? vload_first(from + (col + i) * stride + k, depth - k) : vsplat(0);
            vtranspose(square);
            UNROLLED
            for (int i = 0; i < LANES; i++)
                if (k + i < depth) vstore(to + (k + i) * PANEL, square[i]);
        }
    }
}

void LEVELLED(unpack_panel)(float *to, ptrdiff_t stride, const float *panel, int cols, int depth)
{
    for (int col = 0; col < cols; col += LANES)
        for (int k = 0; k < depth; k += LANES) {
            vfloat square[LANES];
            UNROLLED
            for (int i = 0; i < LANES; i++) square[i] = vload(panel + (k + i) * PANEL + col);
            vtranspose(square);
            UNROLLED
            for (int i = 0; i < LANES; i++)
                if (col + i < cols) vstore(to + (col + i) * stride + k, square[i]);
        }
}
