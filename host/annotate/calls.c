/* host/annotate/calls.c - a logistic model for each level. */
#include "host/annotate/calls.h"

#include <math.h>
#include <string.h>
#include <xxhash.h>

#include "host/annotate/coefficients.h"

enum { TOPOLOGY_PARTS = 3 };
enum { THREAT = 11 }; /* its place among the features */

static const float LEAST_PROBABILITY = 1e-3F; /* also stands for a candidate that is not there */
static const float AMPLE_PACKING = 5, AMPLE_LENGTH = 400, AMPLE_IDENTITY = 0.6F;
static const float THREAT_DECAY = 5; /* a rival that is just as sure matters less, the less close it is */

size_t meros_label_length(const char *label, meros_level level)
{
    const size_t whole = strlen(label);
    const bool is_code = strspn(label, "0123456789.") == whole && strcspn(label, ".") == 1;
    if (!is_code) return level == MEROS_SUPERFAMILY ? whole : 0;
    size_t length = 0;
    int parts = 0;
    for (; length < whole && parts < TOPOLOGY_PARTS + (int)level; parts++)
        length += 1 + strcspn(label + length + 1, ".");
    return parts == TOPOLOGY_PARTS + (int)level ? length : 0;
}

void meros_vote_label(meros_vote *vote, const char *label)
{
    for (meros_level level = 0; level < MEROS_LEVELS; level++) {
        const size_t length = meros_label_length(label, level);
        vote->node[level] = length ? (uint32_t)XXH3_64bits(label, length) | 1 : 0;
    }
}

static float log_odds(float probability)
{
    const float bounded = fminf(fmaxf(probability, LEAST_PROBABILITY), 1 - LEAST_PROBABILITY);
    return logf(bounded / (1 - bounded));
}

static float closeness(const meros_vote *vote)
{
    return vote->q_tm + vote->t_tm + vote->identity;
}

void meros_call_features(float features[MEROS_CALL_FEATURES], meros_level level, const meros_vote *best,
                         const meros_vote *votes, int32_t count, int32_t length, float packing)
{
    float ally = 0, rival = 0, allies = 0, rivals = 0, threat = 0;
    for (const meros_vote *vote = votes; vote < votes + count; vote++) {
        const float weight = level == MEROS_SUPERFAMILY ? vote->superfamily : vote->fold;
        if (vote->row == best->row || !vote->node[level]) continue;
        if (vote->node[level] == best->node[level]) {
            ally = fmaxf(ally, weight);
            allies += weight;
        } else {
            rival = fmaxf(rival, weight);
            rivals += weight;
            threat = fmaxf(threat, weight * expf(-THREAT_DECAY * fmaxf(closeness(best) - closeness(vote), 0)));
        }
    }
    const float found[MEROS_CALL_FEATURES] = {1,
                                              log_odds(best->superfamily),
                                              log_odds(best->fold),
                                              best->q_tm,
                                              best->t_tm,
                                              logf(fminf(length, AMPLE_LENGTH)),
                                              fminf(packing, AMPLE_PACKING),
                                              log_odds(ally),
                                              log_odds(rival),
                                              allies / (1 + allies + rivals),
                                              rivals / (1 + allies + rivals),
                                              [THREAT] = threat,
                                              fminf(best->identity, AMPLE_IDENTITY)};
    memcpy(features, found, sizeof found);
}

static float probability_at(meros_level level, const meros_vote *best, const meros_vote *votes, int32_t count,
                            int32_t length, float packing)
{
    float features[MEROS_CALL_FEATURES], sum = 0;
    meros_call_features(features, level, best, votes, count, length, packing);
    for (int f = 0; f < MEROS_CALL_FEATURES; f++) sum += meros_call_coefficients[level][f] * features[f];
    /* Near ties are too rare to be learned, and of two equal claims only one can be right. */
    return 1 / (1 + fmaxf(expf(-sum), features[THREAT] * features[THREAT]));
}

/* Where the label says nothing, the other candidates cannot either, and the pair's own probabilities stand. */
meros_call meros_call_of(const meros_vote *best, const meros_vote *votes, int32_t count, int32_t length, float packing)
{
    meros_call call;
    float deeper = 0;
    for (int level = MEROS_SUPERFAMILY; level >= 0; level--) {
        const float own = best->node[level]            ? probability_at(level, best, votes, count, length, packing)
                          : level == MEROS_SUPERFAMILY ? best->superfamily
                                                       : best->fold;
        call.level[level] = deeper = fmaxf(deeper, own);
    }
    return call;
}

meros_level meros_call_level(const meros_call *call, const meros_vote *vote)
{
    const bool is_deep = vote->node[MEROS_SUPERFAMILY] && call->level[MEROS_SUPERFAMILY] >= MEROS_SURE;
    return is_deep || !vote->node[MEROS_TOPOLOGY] ? MEROS_SUPERFAMILY : MEROS_TOPOLOGY;
}
