/* io/chopping.h - choppings, such as 71-189_300-320,190-299: domains between commas, and the pieces of one between
 * underscores. In memory, a chopping is each residue's domain, counted from 1, with 0 for none. */
#ifndef MEROS_CHOPPING_H
#define MEROS_CHOPPING_H
#include "io/chains.h"
#include "io/text.h"

/* Appends one domain's pieces, and keeps the text ended by a NUL. `domain` is NULL for the whole chain. Residues go
 * by the author's numbering, in which a gap starts a new piece; or, if `ids` is NULL, by position from 1. */
void meros_chopping_print(meros_buffer *text, const meros_residue_id *ids, const int32_t *domain, int32_t length,
                          int32_t number);
void meros_residue_id_print(meros_buffer *text, meros_residue_id id);

bool meros_chopping_is_well_formed(meros_span chopping);
/* Fills domain[length] from a well-formed chopping. Fails, with a message that lacks the chain's name, if a piece
 * has no residue, pieces overlap, or a domain has under MEROS_MIN_DOMAIN residues. */
meros_status meros_chopping_apply(int32_t *domain, meros_span chopping, const meros_residue_id *ids, int32_t length,
                                  meros_error *err);

#endif
