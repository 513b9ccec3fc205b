/* host/ranking/evidence.h - what an alignment says about kinship, as the numbers that the ranking network reads.
 * models/train/fit_ranking.py calls this same code, so a change here needs a new fit. One thread at a time may use
 * one meros_evidence. */
#ifndef MEROS_EVIDENCE_H
#define MEROS_EVIDENCE_H
#include "io/aligned_chains.h"

enum { MEROS_OVERALL_FEATURES = 24, MEROS_MATCH_FEATURES = 22, MEROS_LETTERS = 26 };
enum { MEROS_QUERY_SIZE = 5, MEROS_QUERY_LOOSENESS = 18 }; /* places among the overall features */

/* Neither form fuses or reorders anything, so both give the same bits. */
#ifdef __x86_64__
#define MEROS_ALSO_AVX2 __attribute__((target_clones("avx2", "default")))
#else
#define MEROS_ALSO_AVX2
#endif

/* Of two aligned residues. */
typedef struct {
    float feature[MEROS_MATCH_FEATURES];
    int32_t letter[2]; /* A is 0 */
} meros_match_evidence;

typedef struct {
    meros_match_evidence *matches; /* [count] */
    int32_t count;
    float lddt;
    float overall[MEROS_OVERALL_FEATURES];
} meros_evidence;

/* For chains of up to `longest` residues. NULL if memory ran out. The caller releases it with free. */
meros_evidence *meros_evidence_new(int32_t longest);
/* Remembers the last query by its address, so the queries must stay as they are while the evidence is in use. */
void meros_evidence_gather(meros_evidence *evidence, const meros_aligned_chains *pair);

#endif
