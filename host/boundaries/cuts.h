/* host/boundaries/cuts.h - from each residue's probability of lying near a boundary to the places to cut. */
#ifndef MEROS_BOUNDARIES_CUTS_H
#define MEROS_BOUNDARIES_CUTS_H
#include "io/buffer.h"

typedef struct {
    int32_t position; /* the residues before it */
    float chance;     /* the boundaries that are expected within 20 residues, up to 1 */
} meros_cut;

typedef struct {
    float least_expected; /* boundaries in the whole sequence, for it to be cut at all */
    float least_chance;   /* of a cut */
} meros_cutting;

/* Appends meros_cut, in order along the sequence. The caller checks cuts->failed. */
void meros_choose_cuts(meros_buffer *cuts, const float *probability, int32_t length, meros_cutting cutting);

#endif
