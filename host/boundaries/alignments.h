/* host/boundaries/alignments.h - the value of --a3m: one alignment, or a folder with NAME.a3m for each sequence.
 * One thread at a time may use it. */
#ifndef MEROS_BOUNDARIES_ALIGNMENTS_H
#define MEROS_BOUNDARIES_ALIGNMENTS_H
#include "io/sequences/a3m.h"

/* Starts zeroed, which gives no sequence an alignment. */
typedef struct {
    const char *folder;
    meros_a3m only;
} meros_alignments;

/* The path must outlive them. The caller closes them, also on failure. */
meros_status meros_alignments_open(meros_alignments *alignments, const char *path, meros_error *err);
void meros_alignments_close(meros_alignments *alignments);

/* The caller frees *profile, which is NULL for a sequence without an alignment. Fails if the folder has a file for it
 * that cannot be read, or is of another sequence. */
meros_status meros_alignments_find(const meros_alignments *alignments, meros_span name, meros_span sequence,
                                   meros_profile_column **profile, meros_error *err);

#endif
