/* host/annotate/pieces.h - the parts of a batch's chains that are, or might become, its domains, and what a search
 * has found for each. One thread at a time may add; each piece may then have a thread of its own. */
#ifndef MEROS_PIECES_H
#define MEROS_PIECES_H
#include "host/annotate/calls.h"
#include "host/annotate/contacts.h"
#include "io/buffer.h"
#include "io/chains.h"

/* Residues of a piece, counted from 0; `end` is the one after the last. */
typedef struct {
    int32_t first, end;
} meros_stretch;

typedef enum { MEROS_CUT_GIVEN, MEROS_CUT_BY_SEGMENTER, MEROS_CUT_JOINED, MEROS_CUT_SPLIT } meros_cut;

/* One target, as it aligns with a piece. */
typedef struct {
    meros_vote vote;
    int32_t length, ali_len; /* the first is 0 where there is no target */
    float rmsd, evalue;
    meros_stretch aligned, target_aligned;
    meros_stretch remainder; /* the longest stretch of the piece that the target leaves unexplained */
} meros_match;

typedef struct {
    int32_t chain;
    meros_cut cut;
    int32_t parent; /* the piece that it was split from, if it was */
    bool is_domain; /* of the chain's present parse */
    float plddt;    /* NaN if the chain has none */
    meros_contacts contacts;

    meros_vote *votes; /* its nearest rows while more may be aligned, and then its best few, best first */
    int32_t found, aligned;
    meros_match best, best_labelled;
    meros_match part; /* the target that best explains only some of it */
    meros_call call;  /* about meros_piece_match */
    bool is_labelled;
} meros_piece;

/* Starts zeroed but for the first field, which is borrowed. */
typedef struct {
    const meros_chains *chains;
    int32_t count;
    int64_t alignments; /* made for them so far */
    meros_buffer pieces, offsets;
    meros_buffer positions, ca, sequence; /* for each residue; the first is its place in the chain, and rises */
} meros_pieces;

enum { MEROS_KEPT_VOTES = 5 };

/* Returns the piece's index, or -1 if memory ran out. `positions` must not lie in the pieces. */
int32_t meros_pieces_add(meros_pieces *pieces, int32_t chain, const int32_t *positions, int32_t count, meros_cut cut);
/* Fills in plddt and contacts. False if memory ran out. */
bool meros_pieces_measure(meros_pieces *pieces, int32_t first, int threads);
void meros_pieces_free(meros_pieces *pieces);

/* All that these give is valid until the next addition. */
static inline meros_piece *meros_piece_at(const meros_pieces *pieces, int32_t index)
{
    return (meros_piece *)pieces->pieces.data + index;
}

static inline meros_batch meros_pieces_batch(const meros_pieces *pieces)
{
    return (meros_batch){pieces->count, pieces->offsets.data, pieces->ca.data, pieces->sequence.data, NULL};
}

static inline int32_t meros_piece_length(const meros_pieces *pieces, int32_t index)
{
    const meros_batch batch = meros_pieces_batch(pieces);
    return meros_batch_length(&batch, index);
}

static inline const int32_t *meros_piece_positions(const meros_pieces *pieces, int32_t index)
{
    return (const int32_t *)pieces->positions.data + meros_pieces_batch(pieces).offset[index];
}

static inline const meros_match *meros_piece_match(const meros_piece *piece)
{
    return piece->is_labelled ? &piece->best_labelled : &piece->best;
}

#endif
