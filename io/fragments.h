/* io/fragments.h - AlphaFold's models are named AF-ACCESSION-Fn. A giant protein has several: fragments of 1,400
 * residues that start every 200, each numbered from 1. */
#ifndef MEROS_FRAGMENTS_H
#define MEROS_FRAGMENTS_H
#include "io/text.h"

enum { MEROS_FRAGMENT_LENGTH = 1400, MEROS_FRAGMENT_STEP = 200 };

typedef struct {
    int32_t fragment;             /* n; 0 if the name is not AlphaFold's */
    meros_span accession, digits; /* parts of the name; the accession has an isoform's number */
} meros_model_name;

/* Anything may stand before and after AF-ACCESSION-Fn, but a letter or a digit. */
meros_model_name meros_model_name_in(meros_span name);

/* A hash of a chain's name less its -Fn, never 0; or 0 if the name is not AlphaFold's. Chains with one key are the
 * fragments of one protein, and are in one shard. Two versions of a model have different keys. */
uint64_t meros_fragments_key(const char *chain_name);

#endif
