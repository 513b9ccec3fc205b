/* tests/scan_reference.h - made-up databases and a brute-force search, for the scan's tests and benchmark. */
#ifndef MEROS_SCAN_REFERENCE_H
#define MEROS_SCAN_REFERENCE_H
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/random.h"
#include "host/scan/scan.h"

typedef enum {
    SCATTERED,       /* nearly Gaussian */
    CLUSTERED,       /* families of very different sizes and widths, in a space with a few long axes */
    DUPLICATES,      /* three distinct rows */
    NEAR_DUPLICATES, /* all far closer to each other than int8 can tell */
    RISING,          /* from the opposite of the last row to the last row */
    SPIKY,           /* one to three large elements, which round badly */
    SIGNS,           /* every element 1 or -1: the largest int8 products, and many ties */
    ROW_KINDS
} row_kind;

static const char *const kind_names[ROW_KINDS] = {"scattered", "clustered", "duplicates", "near-duplicates",
                                                  "rising",    "spiky",     "signs"};

enum { SHORTEST_ROW = 30 };

static inline float bell(uint64_t *state)
{
    const uint64_t bits = meros_random(state);
    const uint64_t sum = (bits & 0xffff) + (bits >> 16 & 0xffff) + (bits >> 32 & 0xffff) + (bits >> 48);
    return ((float)sum - 2 * 0xffff) * (1.732F / 0xffff);
}

/* Row `index` of `count`. The seed changes the rows but not the centres that they lie around. */
static inline void make_embedding(float *out, row_kind kind, uint64_t seed, int64_t index, int64_t count)
{
    uint64_t own = seed << 40 | (uint64_t)index, centre = 0;
    own = meros_random(&own);
    float noise = 1, weight = 1;
    if (kind == SCATTERED || kind == SPIKY) weight = 0;
    if (kind == CLUSTERED) centre = (uint64_t)exp2f(6 + 6 * meros_random_signed(&own));
    if (kind == DUPLICATES) centre = meros_random(&own) % 3, noise = 0;
    if (kind == NEAR_DUPLICATES) noise = 1e-3F;
    if (kind == RISING) weight = 2 * (float)(index + 1) / (float)count - 1, noise = 0.3F;
    centre = meros_random(&centre);
    if (kind == CLUSTERED) noise = 0.5F + 0.3F * meros_random_signed(&centre);
    for (int i = 0; i < MEROS_DIM; i++) {
        out[i] = noise * bell(&own) + (weight != 0 ? weight * bell(&centre) : 0);
        if (kind == CLUSTERED) out[i] *= 1 + 1.5F / (1 + (float)i / 8);
        if (kind == SIGNS) out[i] = copysignf(1, out[i]);
    }
    for (int spike = 0; kind == SPIKY && spike <= index % 3; spike++) out[meros_random(&own) % 8] = 200 * bell(&own);
}

static inline int32_t made_length(int64_t index)
{
    uint64_t state = (uint64_t)index;
    return SHORTEST_ROW + (int32_t)(meros_random(&state) % 500);
}

/* The caller frees them. */
static inline float *make_embeddings(int64_t count, row_kind kind, uint64_t seed)
{
    float *embeddings = malloc((count + 1) * MEROS_DIM * sizeof *embeddings);
    if (!embeddings) abort();
    for (int64_t i = 0; i < count; i++) make_embedding(embeddings + i * MEROS_DIM, kind, seed, i, count);
    return embeddings;
}

static inline int better_first(const void *left, const void *right)
{
    const meros_neighbour *a = left, *b = right;
    if (a->cosine != b->cosine) return a->cosine > b->cosine ? -1 : 1;
    return (a->row > b->row) - (a->row < b->row);
}

/* What meros_scan must give query q, from the fp32 rows alone. The sums are taken in another order than the scan's,
 * but as doubles, so that both round to one float in all but about one case in ten million. */
static inline int32_t brute_force(const meros_rows *rows, const meros_scan_queries *queries, int32_t q,
                                  meros_neighbour *best)
{
    const float *embedding = queries->embeddings + (int64_t)q * MEROS_DIM;
    double square = 0, query[MEROS_DIM];
    for (int i = 0; i < MEROS_DIM; i++) square += (double)embedding[i] * embedding[i];
    if (square == 0 || !isfinite(square) || queries->k == 0) return 0;
    for (int i = 0; i < MEROS_DIM; i++) query[i] = (float)(embedding[i] / sqrt(square));

    /* Sorted and cut to k whenever it holds twice that. */
    meros_neighbour *pool = malloc(2 * sizeof *pool * queries->k);
    if (!pool) abort();
    int32_t count = 0;
    float least = queries->min_cosine;
    for (int64_t row = 0; row < rows->count; row++) {
        if (queries->max_length && rows->length[row] > queries->max_length[q]) continue;
        double sums[4] = {0};
        for (int i = 0; i < MEROS_DIM; i += 4)
            for (int j = 0; j < 4; j++) sums[j] += query[i + j] * rows->unit[row * MEROS_DIM + i + j];
        const double sum = sums[0] + sums[1] + sums[2] + sums[3];
        const float cosine = isfinite(sum) ? (float)sum : 0;
        if (cosine >= least) pool[count++] = (meros_neighbour){row, cosine};
        if (count < 2 * queries->k) continue;
        qsort(pool, count, sizeof *pool, better_first);
        count = queries->k;
        least = pool[count - 1].cosine;
    }
    qsort(pool, count, sizeof *pool, better_first);
    if (count > queries->k) count = queries->k;
    memcpy(best, pool, count * sizeof *pool);
    free(pool);
    return count;
}

#endif
