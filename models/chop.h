/* models/chop.h - tidies one chain's per-residue labels into domains, with Merizo's results. Label 0 is no domain. */
#ifndef MEROS_CHOP_H
#define MEROS_CHOP_H
#include "base/types.h"

/* Domains under min_domain residues, then runs under min_fragment, join their neighbours. Labels are at most
 * `highest`; scratch holds max(length, highest + 1) numbers. */
void meros_absorb_scraps(int32_t *labels, int32_t length, int32_t highest, int32_t min_domain, int32_t min_fragment,
                         int32_t *scratch);

/* Scraps are absorbed, and domains are numbered from 1 along the chain. Labels are at most `length`; scratch holds
 * length + 1 numbers. */
void meros_number_domains(int32_t *labels, int32_t length, int32_t min_domain, int32_t min_fragment, int32_t *scratch);

/* The same, once parts of a domain that do not touch have become domains of their own. It needs twice the scratch. */
void meros_finish_domains(int32_t *labels, const float *ca, int32_t length, int32_t min_domain, int32_t min_fragment,
                          int32_t *scratch);

#endif
