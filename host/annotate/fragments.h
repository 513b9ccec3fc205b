/* host/annotate/fragments.h - AlphaFold models a giant protein as overlapping fragments. This keeps each region's
 * domain from the fragment in which it lies most centrally. Only the rows of such proteins are held in memory. */
#ifndef MEROS_FRAGMENTS_H
#define MEROS_FRAGMENTS_H
#include "host/annotate/rows.h"
#include "io/map.h"

/* Starts zeroed. */
typedef struct {
    meros_map proteins;
    meros_buffer claims;
    size_t next;
} meros_fragments;

/* Reads all the rows, twice. */
meros_status meros_fragments_settle(meros_fragments *fragments, meros_row_reader *reader, meros_error *err);
/* To be given every row again, in order. False if another fragment reports its region. A domain that keeps most of
 * its residues loses the rest. */
bool meros_fragments_keep(meros_fragments *fragments, meros_row *row);
void meros_fragments_free(meros_fragments *fragments);

#endif
