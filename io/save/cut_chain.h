/* io/save/cut_chain.h - one chain and its domains, as the files of this folder show them. Everything is borrowed. */
#ifndef MEROS_SAVE_CUT_CHAIN_H
#define MEROS_SAVE_CUT_CHAIN_H
#include <stdio.h>

#include "io/buffer.h"
#include "io/chains.h"

typedef struct {
    int32_t size, first, end; /* residues; it lies within first .. end - 1 */
    int32_t label;            /* its number, or a shuffled one */
    double confidence, plddt; /* means */
} meros_domain_summary;

typedef struct {
    const meros_chain_label *label;
    int32_t length, domains;
    const char *sequence;
    const meros_residue_id *residue;
    const float *plddt, *confidence;
    const int32_t *domain;
    meros_domain_summary *summary; /* by number; 0 is for the residues in no domain */
} meros_cut_chain;

/* Replaces the text. Empty if memory ran out. */
const char *meros_cut_chain_chopping(const meros_cut_chain *chain, int32_t number, meros_buffer *text);
/* One PDF page. The caller checks the file for errors. */
meros_status meros_draw_maps(FILE *file, const meros_cut_chain *chain, meros_error *err);

#endif
