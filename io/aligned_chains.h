/* io/aligned_chains.h - two chains with their alignment, and the forms in which that is written. */
#ifndef MEROS_ALIGNED_CHAINS_H
#define MEROS_ALIGNED_CHAINS_H
#include <stdio.h>

#include "io/database.h"

/* All borrowed. */
typedef struct {
    meros_database_trace query, target;
    const meros_alignment *alignment;
    const int32_t *partner; /* [query.length], as in meros_align_job */
} meros_aligned_chains;

/* From the first aligned pair to the last. Residues count from 1, and all is 0 if nothing is aligned. */
typedef struct {
    int32_t q_start, q_end, t_start, t_end;
    int32_t columns, gaps; /* with those of gaps; runs of gaps, in either chain */
} meros_extent;

meros_extent meros_extent_of(const meros_aligned_chains *pair);
/* The TM-score for the length of the shorter aligned range, in the superposition of the shorter chain's TM-score. */
double meros_extent_tm(const meros_aligned_chains *pair, const meros_extent *extent);
/* Over the whole of both chains: M pairs residues, I passes over the query's, D over the target's. */
void meros_write_cigar(FILE *file, const meros_aligned_chains *pair);
/* One chain's letters over the extent, with - in its gaps. */
void meros_write_gapped(FILE *file, const meros_aligned_chains *pair, bool of_target);

meros_transform meros_inverse(const meros_transform *transform);

static inline void meros_move(float to[3], const meros_transform *by, const float from[3])
{
    for (int a = 0; a < 3; a++)
        to[a] = by->rotation[a][0] * from[0] + by->rotation[a][1] * from[1] + by->rotation[a][2] * from[2] +
                by->translation[a];
}

static inline const meros_transform *meros_shorter_transform(const meros_aligned_chains *pair)
{
    return pair->query.length <= pair->target.length ? &pair->alignment->q_transform : &pair->alignment->t_transform;
}

static inline meros_database_trace meros_batch_trace(const meros_batch *batch, int32_t index)
{
    const int64_t first = batch->offset[index];
    return (meros_database_trace){meros_batch_length(batch, index), batch->ca + 3 * first, batch->sequence + first};
}

#endif
