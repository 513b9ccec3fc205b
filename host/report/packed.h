/* host/report/packed.h - residues, superpositions and alignments as short text that needs no escaping in JSON or HTML.
 * web/packed.js reads it. Each function appends to `text`. */
#ifndef MEROS_PACKED_H
#define MEROS_PACKED_H
#include "io/buffer.h"

/* Three characters a residue: its type, its place to 0.4 angstroms, and its pLDDT to 5 points. That may be NULL. */
void meros_pack_residues(meros_buffer *text, int32_t length, const float *ca, const char *sequence, const float *plddt);
/* `partner` has the target's residue for each of the query's, or -1. */
void meros_pack_alignment(meros_buffer *text, const meros_transform *transform, const int32_t *partner, int32_t length);

#endif
