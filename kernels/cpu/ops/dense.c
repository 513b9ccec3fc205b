/* kernels/cpu/ops/dense.c - packs a layer, and multiplies by it one slice of the depth at a time. */
#include "kernels/cpu/ops/dense.h"

#include <float.h>

static int slice_depth(const dense_layer *layer, int from)
{
    return layer->inputs - from > MAX_SLICE_DEPTH ? SLICE_DEPTH : layer->inputs - from;
}

/* Rows of a slice's panels. */
static int slice_words(const dense_layer *layer, int depth)
{
    return layer->fixed ? row_words(depth) : depth;
}

static size_t slice_floats(const dense_layer *layer, int depth)
{
    return panel_floats(layer->outputs, 1 + slice_words(layer, depth));
}

static void measure_columns(float *gains, float *inverses, const dense_layer *layer, const float *weight, int depth)
{
    double squares[MAX_SLICE_DEPTH] = {0};
    for (int row = 0; row < layer->outputs; row++, weight += layer->inputs)
        for (int k = 0; k < depth; k++) squares[k] += (double)weight[k] * weight[k];
    for (int k = 0; k < depth; k++) {
        gains[k] = (float)sqrt(squares[k]);
        inverses[k] = gains[k] >= FLT_MIN ? 1 / gains[k] : 0;
    }
}

static void pack_slice(const dense_layer *layer, float *slice, const float *weight, int from, int depth)
{
    weight += from;
    float *panels = slice + panel_floats(layer->outputs, 1);
    if (!layer->fixed) {
        LEVELLED(pack_panels)(panels, weight, layer->inputs, layer->outputs, depth);
        return;
    }
    float inverse_gains[MAX_SLICE_DEPTH];
    measure_columns(layer->gains + from, inverse_gains, layer, weight, depth);
    memset(slice, 0, (panels - slice) * sizeof *slice);
    for (int col = 0; col < layer->outputs; col += PANEL) {
        float words[PANEL * MAX_SLICE_DEPTH / 2];
        const int cols = MIN(PANEL, layer->outputs - col), count = row_words(depth);
        fix_rows(words, slice + col, weight + (size_t)col * layer->inputs, layer->inputs, inverse_gains, cols, depth);
        LEVELLED(pack_panels)(panels + (size_t)col * count, words, count, cols, count);
    }
}

dense_layer LEVELLED(pack_dense)(meros_arena *arena, const float *weight, const float *bias, int outputs, int inputs,
                                 bool fixed)
{
    dense_layer layer = {.outputs = outputs, .inputs = inputs, .fixed = fixed};
    const size_t bias_floats = panel_floats(outputs, 1), gain_floats = panel_floats(inputs, 1);
    size_t floats = bias_floats + gain_floats;
    for (int k = 0; k < inputs; k += slice_depth(&layer, k)) floats += slice_floats(&layer, slice_depth(&layer, k));
    layer.bias = meros_arena_device(arena, floats * sizeof(float));
    if (!layer.bias) return layer;
    memset(layer.bias, 0, bias_floats * sizeof(float));
    if (bias) memcpy(layer.bias, bias, outputs * sizeof *bias);
    layer.gains = layer.bias + bias_floats;
    float *slice = layer.slices = layer.gains + gain_floats;
    for (int k = 0, depth = 0; k < inputs; k += depth, slice += slice_floats(&layer, depth)) {
        depth = slice_depth(&layer, k);
        pack_slice(&layer, slice, weight, k, depth);
    }
    return layer;
}

static void find_live_words(live_words *live, const float *words, int rows, int depth)
{
    _Static_assert(MAX_SLICE_DEPTH / 2 <= MAX_LIVE_WORDS, "a slice's words fit the list");
    int count = 0;
    for (int k = 0; k < depth; k += LANES) {
        vint any = {0};
        for (int r = 0; r < rows; r++) any |= (vint)vload(words + r * depth + k);
#ifdef __AVX512F__
        const __mmask16 mask = _mm512_test_epi32_mask((__m512i)any, (__m512i)any);
        const vint at = k + (vint){0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
        _mm256_storeu_si256((__m256i *)(live->at + count),
                            _mm512_cvtepi32_epi16(_mm512_maskz_compress_epi32(mask, (__m512i)at)));
        count += __builtin_popcount(mask);
#else
        for (int lane = 0; lane < LANES; lane++) {
            live->at[count] = (uint16_t)(k + lane);
            count += any[lane] != 0;
        }
#endif
    }
    live->count = count;
}

void LEVELLED(apply_dense)(const dense_layer *layer, float *y, ptrdiff_t y_stride, const float *x, ptrdiff_t x_stride,
                           int rows, int first, int cols, dense_scratch *scratch)
{
    product p = {.rows = rows, .cols = cols, .a_step = 1, .start = layer->bias + first, .c_stride = y_stride};
    p.c = y;
    const float *slice = layer->slices;
    for (int k = 0, depth = 0; k < layer->inputs; k += depth, slice += slice_floats(layer, depth)) {
        depth = slice_depth(layer, k);
        p.depth = slice_words(layer, depth);
        p.a = layer->fixed ? scratch->words : x + k;
        p.a_stride = layer->fixed ? p.depth : x_stride;
        p.b = slice + panel_floats(layer->outputs, 1) + (size_t)first * p.depth;
        p.b_stride = (ptrdiff_t)p.depth * PANEL;
        if (layer->fixed) {
            fix_rows(scratch->words, scratch->units, x + k, x_stride, layer->gains + k, rows, depth);
            for (int r = 0; layer->sparse && r < rows; r += TILE_ROWS)
                find_live_words(scratch->live + r / TILE_ROWS, p.a + r * p.depth, MIN(TILE_ROWS, rows - r), p.depth);
            p.live = layer->sparse ? scratch->live : NULL;
            p.a_units = scratch->units;
            p.b_units = slice + first;
        }
        LEVELLED(multiply)(&p);
        p.start = y;
        p.start_stride = y_stride;
    }
}
