/* models/chop.h - tidies one chain's per-residue labels into domains, by Merizo's rules. Label 0 is no domain. */
#ifndef MEROS_CHOP_H
#define MEROS_CHOP_H
#include "base/types.h"

/* Domains under min_domain residues, then runs under min_fragment, join their neighbours. Labels are at most
 * `highest`; scratch holds max(length, highest + 1) numbers. */
void meros_absorb_scraps(int32_t *labels, int32_t length, int32_t highest, int32_t min_domain, int32_t min_fragment,
                         int32_t *scratch);

/* Parts of a domain that do not touch become domains of their own, scraps are absorbed, and domains are numbered from 1
 * along the chain. As in Merizo, the first domain, or one that lost a fragment, may stay under min_domain. Labels are
 * at most `length`; scratch holds 2 (length + 1) numbers. */
void meros_finish_domains(int32_t *labels, const float *ca, int32_t length, int32_t min_domain, int32_t min_fragment,
                          int32_t *scratch);

/* The same after carving, which has weighed the contacts already. Only a chain's one domain may be under min_domain. */
void meros_finish_carved_domains(int32_t *labels, int32_t length, int32_t min_domain, int32_t min_fragment,
                                 int32_t *scratch);

#endif
