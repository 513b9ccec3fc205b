/* kernels/cpu/ops/softmax.h - attention's running softmax, for a panel of queries against blocks of keys.
 * Each query has a lane, so logits are [key][PANEL], sums are [channel][PANEL], and nothing crosses lanes. */
#ifndef MEROS_CPU_SOFTMAX_H
#define MEROS_CPU_SOFTMAX_H
#include "kernels/cpu/ops/fixed.h"
#include "kernels/cpu/ops/product.h"

enum { BLOCK_KEYS = 16 * TILE_ROWS };

typedef struct {
    int queries, channels;
    float *sums; /* of the values, weighted by e^(logit - top) */
    float top[PANEL], total[PANEL];
} running_softmax;

static inline running_softmax start_softmax(int queries, int channels, float *sums)
{
    running_softmax softmax = {.queries = queries, .channels = channels, .sums = sums};
    for (int q = 0; q < PANEL; q++) softmax.top[q] = -1e30F;
    memset(sums, 0, sizeof(float[PANEL]) * channels);
    return softmax;
}

/* Floats, or fixed-point words if there are units. */
typedef struct {
    const float *data;
    ptrdiff_t stride;
    const float *units;
} factor;

/* logits = keys . queries, for `count` rows of keys and a panel of queries, both `depth` floats or words deep. */
static inline void score_keys(const running_softmax *softmax, float *logits, factor queries, factor keys, int count,
                              int depth)
{
    product p = {.rows = count,
                 .cols = softmax->queries,
                 .depth = depth,
                 .a = keys.data,
                 .a_stride = keys.stride,
                 .a_step = 1,
                 .b = queries.data,
                 .c_stride = PANEL,
                 .a_units = keys.units,
                 .b_units = queries.units};
    p.c = logits;
    LEVELLED(multiply)(&p);
}

static inline void scale_sums(running_softmax *softmax, int q, vfloat scale)
{
    float *sums = softmax->sums + q;
    for (int c = 0; c < softmax->channels; c++) vstore(sums + c * PANEL, vload(sums + c * PANEL) * scale);
}

/* Turns logits into weights, and brings the sums so far to their scale. */
static inline void weigh_keys(running_softmax *softmax, float *logits, int count)
{
    for (int q = 0; q < softmax->queries; q += LANES) {
        const vfloat old_top = vload(softmax->top + q);
        vfloat top = old_top, total = {0};
        for (int j = 0; j < count; j++) top = vmax(top, vload(logits + j * PANEL + q));
        for (int j = 0; j < count; j++) {
            const vfloat weight = vexp(vload(logits + j * PANEL + q) - top);
            vstore(logits + j * PANEL + q, weight);
            total += weight;
        }
        const vfloat shrink = vexp(old_top - top);
        scale_sums(softmax, q, shrink);
        vstore(softmax->top + q, top);
        vstore(softmax->total + q, vfma(vload(softmax->total + q), shrink, total));
    }
}

/* Adds `count` weighted rows of values to the sums of `channels` channels from `first` on.
 * With fixed-point values, the weights are turned into words in place. */
static inline void add_values(running_softmax *softmax, int first, int channels, float *weights, factor values,
                              int count)
{
    float *sums = softmax->sums + first * PANEL, units[PANEL];
    if (values.units) fix_columns(weights, PANEL, units, weights, PANEL, count, softmax->queries);
    const product p = {.rows = channels,
                       .cols = softmax->queries,
                       .depth = values.units ? howmany(count, 2) : count,
                       .a = values.data,
                       .a_stride = 1,
                       .a_step = values.stride,
                       .b = weights,
                       .start = sums,
                       .start_stride = PANEL,
                       .c = sums,
                       .c_stride = PANEL,
                       .a_units = values.units,
                       .b_units = units};
    LEVELLED(multiply)(&p);
}

/* Turns the sums into means. */
static inline void finish_softmax(running_softmax *softmax)
{
    for (int q = 0; q < softmax->queries; q += LANES) scale_sums(softmax, q, 1 / vload(softmax->total + q));
}

#endif
