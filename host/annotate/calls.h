/* host/annotate/calls.h - how sure it is that a domain has its best target's CATH code, level by level, given how its
 * other candidates are labelled. */
#ifndef MEROS_CALLS_H
#define MEROS_CALLS_H
#include "base/types.h"

/* A class or an architecture alone is what a new fold has too, so those are never called. */
typedef enum { MEROS_TOPOLOGY, MEROS_SUPERFAMILY, MEROS_LEVELS } meros_level;

enum { MEROS_CALL_FEATURES = 13 };

#define MEROS_SURE 0.9F   /* of a level that is called */
#define MEROS_LIKELY 0.5F /* of the fold of a target that is named */

typedef struct {
    int64_t row;
    float cosine;
    /* Known once it is aligned; the first three as in meros_candidate. */
    float score, superfamily, fold, q_tm, t_tm, identity;
    uint32_t node[MEROS_LEVELS]; /* a hash of its code down to each level; 0 where it has none */
} meros_vote;

/* The probability that the domain shares each level with the target. */
typedef struct {
    float level[MEROS_LEVELS];
} meros_call;

/* The length of a label down to a level; 0 if it lacks that level, as 1.10 lacks both. One that is no CATH code names
 * a superfamily. */
size_t meros_label_length(const char *label, meros_level level);
void meros_vote_label(meros_vote *vote, const char *label);

/* `best` is one of the aligned votes. models/train/fit_calls.py calls the first, so a change to it needs a new fit. */
void meros_call_features(float features[MEROS_CALL_FEATURES], meros_level level, const meros_vote *best,
                         const meros_vote *votes, int32_t count, int32_t length, float packing);
meros_call meros_call_of(const meros_vote *best, const meros_vote *votes, int32_t count, int32_t length, float packing);
/* The level of the vote's label to call, given that its fold is sure. */
meros_level meros_call_level(const meros_call *call, const meros_vote *vote);

#endif
