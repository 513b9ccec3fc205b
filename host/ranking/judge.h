/* host/ranking/judge.h - how likely two aligned domains are to be related. A pair's result depends on that pair
 * alone. docs/search.md explains the numbers. */
#ifndef MEROS_JUDGE_H
#define MEROS_JUDGE_H
#include "host/search/comparisons.h"
#include "io/aligned_chains.h"

/* From the alignment alone. */
typedef struct {
    float fold_odds, superfamily_odds; /* the network's: logarithms, against another fold */
    float mean_tm, lddt, identity;
    float identity_bits;   /* how far its equal letters outnumber those of any chance alignment */
    float size, looseness; /* the query's, which say how far its cosine can be trusted */
} meros_opinion;

typedef struct {
    float score;             /* what ranks a pair */
    float superfamily, fold; /* probabilities; the second includes the first */
    float chance;            /* that a random pair is of two folds, and yet scores as high */
} meros_rating;

enum { MEROS_NO_EMBEDDER = 0 };

/* Fills an opinion for each pair of comparisons that have been run with their partners kept. */
meros_status meros_judge(meros_opinion *opinions, const meros_comparisons *comparisons, meros_batch queries,
                         meros_batch targets, int threads, meros_error *err);
/* Whether the cosines of the embedder with this digest have been calibrated. Those of any other are ignored. */
bool meros_cosine_counts(uint64_t embedder);
meros_rating meros_rating_of(const meros_opinion *opinion, uint64_t embedder, float cosine);

static inline meros_aligned_chains meros_compared_pair(const meros_comparisons *comparisons, int64_t index,
                                                       const meros_batch *queries, const meros_batch *targets)
{
    const meros_pair pair = meros_comparisons_pair(comparisons, index);
    return (meros_aligned_chains){meros_batch_trace(queries, pair.query), meros_batch_trace(targets, pair.target),
                                  &comparisons->results[index], meros_comparisons_partner(comparisons, index)};
}

#endif
