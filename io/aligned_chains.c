/* io/aligned_chains.c - everything here walks an alignment as blocks: a gap in each chain, then aligned pairs. */
#include "io/aligned_chains.h"

#include <math.h>

/* Starts zeroed. Only the last block has no pairs. */
typedef struct {
    int32_t q_skipped, t_skipped; /* residues since the block before */
    int32_t q, t, pairs;          /* where its pairs start */
} block;

/* False once that is the last block, which holds the chains' unaligned ends. */
static bool next_block(block *b, const meros_aligned_chains *pair)
{
    const int32_t q_from = b->q + b->pairs, t_from = b->t + b->pairs, length = pair->query.length;
    int32_t q = q_from, pairs = 0;
    while (q < length && pair->partner[q] < 0) q++;
    const int32_t t = q < length ? pair->partner[q] : pair->target.length;
    while (q + pairs < length && pair->partner[q + pairs] == t + pairs) pairs++;
    *b = (block){q - q_from, t - t_from, q, t, pairs};
    return pairs > 0;
}

meros_extent meros_extent_of(const meros_aligned_chains *pair)
{
    meros_extent extent = {0};
    for (block b = {0}; next_block(&b, pair);) {
        if (extent.columns) {
            extent.columns += b.q_skipped + b.t_skipped;
            extent.gaps += (b.q_skipped > 0) + (b.t_skipped > 0);
        } else {
            extent.q_start = b.q + 1;
            extent.t_start = b.t + 1;
        }
        extent.columns += b.pairs;
        extent.q_end = b.q + b.pairs;
        extent.t_end = b.t + b.pairs;
    }
    return extent;
}

double meros_extent_tm(const meros_aligned_chains *pair, const meros_extent *extent)
{
    const double length = fmin(extent->q_end - extent->q_start, extent->t_end - extent->t_start) + 1;
    const double d0 = fmax(1.24 * cbrt(length - 15) - 1.8, 0.5);
    double sum = 0;
    for (int64_t q = 0; q < pair->query.length; q++) {
        if (pair->partner[q] < 0) continue;
        const float *target = pair->target.ca + 3 * (int64_t)pair->partner[q];
        float moved[3], squared = 0;
        meros_move(moved, meros_shorter_transform(pair), pair->query.ca + 3 * q);
        for (int a = 0; a < 3; a++) squared += (moved[a] - target[a]) * (moved[a] - target[a]);
        sum += 1 / (1 + squared / (d0 * d0));
    }
    return sum / length;
}

static void write_run(FILE *file, int32_t length, char operation)
{
    if (length > 0) fprintf(file, "%d%c", length, operation);
}

void meros_write_cigar(FILE *file, const meros_aligned_chains *pair)
{
    block b = {0};
    for (bool has_pairs = true; has_pairs;) {
        has_pairs = next_block(&b, pair);
        write_run(file, b.q_skipped, 'I');
        write_run(file, b.t_skipped, 'D');
        write_run(file, b.pairs, 'M');
    }
}

/* The `count` letters before `end`, or as many dashes if that is NULL. */
static void write_letters(FILE *file, const char *end, int32_t count)
{
    for (int32_t back = count; back > 0; back--) fputc(end ? end[-back] : '-', file);
}

void meros_write_gapped(FILE *file, const meros_aligned_chains *pair, bool of_target)
{
    bool is_first = true;
    for (block b = {0}; next_block(&b, pair); is_first = false) {
        const char *letters = of_target ? pair->target.sequence + b.t : pair->query.sequence + b.q;
        if (!is_first) {
            write_letters(file, of_target ? NULL : letters, b.q_skipped);
            write_letters(file, of_target ? letters : NULL, b.t_skipped);
        }
        write_letters(file, letters + b.pairs, b.pairs);
    }
}

meros_transform meros_inverse(const meros_transform *transform)
{
    meros_transform inverse = {0};
    for (int a = 0; a < 3; a++) {
        for (int b = 0; b < 3; b++) {
            inverse.rotation[a][b] = transform->rotation[b][a];
            inverse.translation[a] -= transform->rotation[b][a] * transform->translation[b];
        }
    }
    return inverse;
}
