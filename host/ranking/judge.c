/* host/ranking/judge.c - a layer on each pair of aligned residues, averaged; a layer on that and on the alignment as a
 * whole; and a calibration. Every sum runs in one order, with the units side by side in SIMD lanes. */
#include "host/ranking/judge.h"

#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

#include "host/ranking/coefficients.h"

/* Whose cosines meros_bundled_calibration was fitted on. */
static const uint64_t CALIBRATED_EMBEDDER = 0x08dd7943305119c8;
/* The network only tells relatives from the rest. This puts the closest of the sure ones first. */
static const float CLOSENESS = 6;
static const float CHANCE_IDENTITY = 0.25F; /* generous: unrelated domains align with about a tenth */
static const float MOST_BITS = 120;         /* which a float still holds */

static inline void add_row(float *restrict units, const float *restrict row, float times, int count)
{
#pragma omp simd
    for (int u = 0; u < count; u++) units[u] += times * row[u];
}

static inline float rectified(float value)
{
    return value > 0 ? value : 0;
}

MEROS_ALSO_AVX2 static void run_network(float odds[2], const meros_evidence *evidence)
{
    const meros_ranking_network *net = &meros_ranker;
    float sums[MEROS_MATCH_UNITS] = {0};
    for (const meros_match_evidence *m = evidence->matches; m < evidence->matches + evidence->count; m++) {
        const float *q = net->letter[m->letter[0]], *t = net->letter[m->letter[1]];
        const float substitution = net->substitution[m->letter[0]][m->letter[1]];
#pragma omp simd
        for (int u = 0; u < MEROS_MATCH_UNITS; u++) {
            float unit = q[u] + t[u] + substitution * net->similarity[u] + net->match_bias[u];
#pragma GCC unroll 32
            for (int f = 0; f < MEROS_MATCH_FEATURES; f++) unit += m->feature[f] * net->match[f][u];
            sums[u] += rectified(unit);
        }
    }
    const float size = (float)(evidence->count + 1);
    float units[MEROS_RANKER_UNITS];
    memcpy(units, net->hidden_bias, sizeof units);
    for (int u = 0; u < MEROS_MATCH_UNITS; u++) {
        add_row(units, net->hidden[u], sums[u] / size, MEROS_RANKER_UNITS);
        add_row(units, net->hidden[MEROS_MATCH_UNITS + u], sums[u] / (8 * sqrtf(size)), MEROS_RANKER_UNITS);
    }
    for (int f = 0; f < MEROS_OVERALL_FEATURES; f++)
        add_row(units, net->hidden[2 * MEROS_MATCH_UNITS + f], evidence->overall[f], MEROS_RANKER_UNITS);
    memcpy(odds, net->out_bias, sizeof net->out_bias);
    for (int u = 0; u < MEROS_RANKER_UNITS; u++) add_row(odds, net->out[u], rectified(units[u]), 2);
}

/* The binomial tail, by Chernoff's bound. Counted false hits cannot reach as far as a large database needs, where an
 * identical domain must still stand out. */
static float identity_bits(const meros_alignment *alignment)
{
    const float same = (float)alignment->identical, all = (float)alignment->ali_len, other = all - same;
    if (same <= CHANCE_IDENTITY * all) return 0;
    return same * log2f(same / all / CHANCE_IDENTITY) +
           (other ? other * log2f(other / all / (1 - CHANCE_IDENTITY)) : 0);
}

static int32_t longest_chain(const meros_comparisons *comparisons, const meros_batch *queries,
                             const meros_batch *targets)
{
    int32_t longest = 0;
    for (int64_t p = 0; p < comparisons->count; p++) {
        const meros_pair pair = meros_comparisons_pair(comparisons, p);
        const int32_t q_len = meros_batch_length(queries, pair.query), t_len = meros_batch_length(targets, pair.target);
        longest = MAX(longest, MAX(q_len, t_len));
    }
    return longest;
}

meros_status meros_judge(meros_opinion *opinions, const meros_comparisons *comparisons, meros_batch queries,
                         meros_batch targets, int threads, meros_error *err)
{
    const int32_t longest = longest_chain(comparisons, &queries, &targets);
    bool failed = false;
#pragma omp parallel num_threads(threads) reduction(| : failed)
    {
        meros_evidence *evidence = meros_evidence_new(longest);
        failed = !evidence;
#pragma omp for schedule(dynamic, 32)
        for (int64_t p = 0; p < comparisons->count; p++) {
            if (failed) continue;
            const meros_aligned_chains pair = meros_compared_pair(comparisons, p, &queries, &targets);
            float odds[2];
            meros_evidence_gather(evidence, &pair);
            run_network(odds, evidence);
            opinions[p] = (meros_opinion){.fold_odds = odds[0],
                                          .superfamily_odds = odds[1],
                                          .mean_tm = (pair.alignment->q_tm + pair.alignment->t_tm) / 2,
                                          .lddt = evidence->lddt,
                                          .identity_bits = identity_bits(pair.alignment),
                                          .identity = (float)pair.alignment->identical / (float)pair.query.length,
                                          .size = evidence->overall[MEROS_QUERY_SIZE],
                                          .looseness = fminf(evidence->overall[MEROS_QUERY_LOOSENESS], 1)};
        }
        free(evidence);
    }
    return failed ? meros_out_of_memory(err) : MEROS_OK;
}

static float weigh(const float w[MEROS_CALIBRATION_INPUTS], const meros_opinion *o, float cosine)
{
    return w[0] * o->fold_odds + w[1] * o->superfamily_odds + w[2] * o->mean_tm + w[3] + w[4] * o->size +
           w[5] * o->looseness + cosine * (w[6] + w[7] * o->size + w[8] * o->looseness);
}

static float bits_of(const meros_calibration *calibration, float score)
{
    const float *knots = calibration->knots;
    int below = 0;
    while (below < MEROS_KNOTS && knots[below] < score) below++;
    if (!below--) return 0;
    const float slope =
        below + 1 < MEROS_KNOTS ? MEROS_KNOT_BITS / (knots[below + 1] - knots[below]) : calibration->tail;
    return (float)(MEROS_KNOT_BITS * below) + slope * (score - knots[below]);
}

bool meros_cosine_counts(uint64_t embedder)
{
    return embedder == CALIBRATED_EMBEDDER;
}

meros_rating meros_rating_of(const meros_opinion *opinion, uint64_t embedder, float cosine)
{
    const meros_calibration *c =
        meros_cosine_counts(embedder) ? &meros_bundled_calibration : &meros_general_calibration;
    const float fold_odds = weigh(c->odds[0], opinion, cosine), superfamily_odds = weigh(c->odds[1], opinion, cosine);
    const float top = fmaxf(0, fmaxf(fold_odds, superfamily_odds)), score = weigh(c->score, opinion, cosine);
    const float superfamily = expf(superfamily_odds - top), fold = superfamily + expf(fold_odds - top);
    const float all = fold + expf(-top);
    const float closeness = CLOSENESS * superfamily / all * (opinion->mean_tm + opinion->identity);
    const float bits = bits_of(c, score) + superfamily / all * opinion->identity_bits;
    return (meros_rating){score + closeness, superfamily / all, fold / all, exp2f(-fminf(bits, MOST_BITS))};
}
