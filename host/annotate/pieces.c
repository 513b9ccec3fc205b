/* host/annotate/pieces.c - each piece has a copy of its residues, so that all together are a batch. */
#include "host/annotate/pieces.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

int32_t meros_pieces_add(meros_pieces *pieces, int32_t chain, const int32_t *positions, int32_t count, meros_cut cut)
{
    if (!pieces->offsets.size) meros_buffer_append(&pieces->offsets, &(int64_t){0}, sizeof(int64_t));
    float *ca = meros_buffer_extend(&pieces->ca, count * sizeof(float[3]));
    char *sequence = meros_buffer_extend(&pieces->sequence, count);
    meros_buffer_append(&pieces->positions, positions, count * sizeof *positions);
    meros_buffer_append(&pieces->offsets, &(int64_t){(int64_t)pieces->sequence.size}, sizeof(int64_t));
    meros_buffer_append(&pieces->pieces, &(meros_piece){.chain = chain, .cut = cut}, sizeof(meros_piece));
    if (!ca || !sequence || pieces->positions.failed || pieces->offsets.failed || pieces->pieces.failed) return -1;
    const meros_chains *chains = pieces->chains;
    for (int32_t i = 0; i < count; i++) {
        const int64_t residue = chains->offset[chain] + positions[i];
        memcpy(ca + 3 * i, chains->ca + 3 * residue, sizeof(float[3]));
        sequence[i] = chains->sequence[residue];
    }
    return pieces->count++;
}

static bool measure(const meros_pieces *pieces, int32_t index)
{
    meros_piece *piece = meros_piece_at(pieces, index);
    const int32_t length = meros_piece_length(pieces, index), *positions = meros_piece_positions(pieces, index);
    double plddt = 0;
    for (int32_t i = 0; i < length; i++)
        plddt += pieces->chains->plddt[pieces->chains->offset[piece->chain] + positions[i]];
    piece->plddt = pieces->chains->label[piece->chain].has_plddt ? (float)(plddt / length) : NAN;
    const meros_batch batch = meros_pieces_batch(pieces);
    return meros_contacts_of(&piece->contacts, batch.ca + 3 * batch.offset[index], length);
}

bool meros_pieces_measure(meros_pieces *pieces, int32_t first, int threads)
{
    bool ok = true;
#pragma omp parallel for schedule(dynamic, 8) num_threads(threads) reduction(&& : ok)
    for (int32_t p = first; p < pieces->count; p++) ok = measure(pieces, p) && ok;
    return ok;
}

void meros_pieces_free(meros_pieces *pieces)
{
    for (int32_t p = 0; p < pieces->count; p++) free(meros_piece_at(pieces, p)->votes);
    free(pieces->pieces.data);
    free(pieces->offsets.data);
    free(pieces->positions.data);
    free(pieces->ca.data);
    free(pieces->sequence.data);
}
