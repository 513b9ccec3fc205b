/* io/sequences/profile.h - the share of each amino acid in each column of an alignment. */
#ifndef MEROS_PROFILE_H
#define MEROS_PROFILE_H
#include "base/types.h"
#include "io/sequences/alphabet.h"

typedef float meros_profile_column[MEROS_AMINO_ACIDS];

/* `rows` is [count][length], of amino acids' numbers; a gap is unknown. A column with none stays 0. Sequences have the
 * Henikoffs' position-based weights, so that many alike count as few. False if memory ran out. */
bool meros_make_profile(meros_profile_column *profile, const uint8_t *rows, int64_t count, int32_t length);

#endif
