/* kernels/cpu/ops/product.c - the register tile, in fp32.
 * Math:  c = start + a b.
 * Tile:  TILE_ROWS broadcast elements of a against TILE_VECTORS vectors of b; a panel of b serves all rows in turn.
 * Bound: the multiply-add units; for one or two rows, the cache that holds b. */
#include "kernels/cpu/ops/product.h"

ALWAYS_INLINE void multiply_tile(const product *p, int row, int col, int rows, int vectors)
{
    vfloat sum[TILE_ROWS][TILE_VECTORS];
    UNROLLED
    for (int r = 0; r < rows; r++) {
        UNROLLED
        for (int v = 0; v < vectors; v++)
            sum[r][v] = p->start ? vload(p->start + (row + r) * p->start_stride + col + v * LANES) : vsplat(0);
    }
    const float *a = p->a + row * p->a_stride, *b = p->b + col / PANEL * p->b_stride;
    for (int k = 0; k < p->depth; k++, a += p->a_step, b += PANEL) {
        UNROLLED
        for (int r = 0; r < rows; r++) {
            UNROLLED
            for (int v = 0; v < vectors; v++)
                sum[r][v] = vfma(vsplat(a[r * p->a_stride]), vload(b + v * LANES), sum[r][v]);
        }
    }
    float *c = p->c + row * p->c_stride + col;
    const ptrdiff_t c_stride = p->c_stride;
    UNROLLED
    for (int r = 0; r < rows; r++) {
        UNROLLED
        for (int v = 0; v < vectors; v++) vstore(c + r * c_stride + v * LANES, sum[r][v]);
    }
}

ALWAYS_INLINE void multiply_panel(const product *p, int col, int vectors)
{
    int row = 0;
    for (; row + TILE_ROWS <= p->rows; row += TILE_ROWS) multiply_tile(p, row, col, TILE_ROWS, vectors);
    UNROLLED
    for (int rows = 1; rows < TILE_ROWS; rows++)
        if (rows == p->rows - row) multiply_tile(p, row, col, rows, vectors);
}

void LEVELLED(multiply)(const product *p)
{
    for (int col = 0; col < p->cols; col += PANEL) {
        const int wanted = lesser(TILE_VECTORS, divide_up(p->cols - col, LANES));
        UNROLLED
        for (int vectors = 1; vectors <= TILE_VECTORS; vectors++)
            if (vectors == wanted) multiply_panel(p, col, vectors);
    }
}

void LEVELLED(pack_panels)(float *b, const float *from, ptrdiff_t stride, int cols, int depth)
{
    for (int col = 0; col < divide_up(cols, PANEL) * PANEL; col += LANES) {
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
