/* host/boundaries/matches.h - fills in a match from its partners, in three steps that each need the one before. */
#ifndef MEROS_BOUNDARIES_MATCHES_H
#define MEROS_BOUNDARIES_MATCHES_H
#include "host/boundaries/search.h"

/* Of one residue against each amino acid, in bits. */
typedef float meros_amino_scores[MEROS_UNKNOWN_AMINO + 1];

/* All of `use` but the quality. Returns the number of pairs, in which both amino acids are known. */
int32_t meros_match_measure(meros_match *match, const meros_window *window, const meros_library *library,
                            int64_t template);
/* The arrays. */
void meros_match_lay(meros_match *match, int32_t length, const meros_template_chain *chain);
/* `bits` is the alignment's score. */
void meros_match_clues(meros_match *match, const meros_window *window, const meros_template_search *search,
                       meros_amino_scores *scores, float bits);

#endif
