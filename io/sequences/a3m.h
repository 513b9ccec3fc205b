/* io/sequences/a3m.h - the profile of an A3M alignment, whose first sequence is the query. */
#ifndef MEROS_A3M_H
#define MEROS_A3M_H
#include "io/sequences/profile.h"
#include "io/text.h"

/* Starts zeroed. The owner frees both arrays, also on failure. */
typedef struct {
    int32_t length;
    uint8_t *query; /* amino acids' numbers */
    meros_profile_column *profile;
} meros_a3m;

/* Columns in which the query has a gap are left out, so aligned FASTA reads too. */
meros_status meros_a3m_read(meros_a3m *a3m, const char *path, meros_error *err);
/* `sequence` is in capitals. An unknown residue of the alignment's query matches any. */
bool meros_a3m_is_of(const meros_a3m *a3m, meros_span sequence);

#endif
