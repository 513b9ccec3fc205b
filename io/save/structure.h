/* io/save/structure.h - writes one chain, or a part of it, as PDB or mmCIF. */
#ifndef MEROS_SAVE_STRUCTURE_H
#define MEROS_SAVE_STRUCTURE_H
#include <stdio.h>

#include "io/atoms.h"

typedef enum { MEROS_AS_PDB, MEROS_AS_MMCIF } meros_structure_format;

/* Everything is borrowed. A C-alpha trace needs only the first three fields. */
typedef struct {
    int32_t length;
    const float *ca;
    const char *sequence;
    const meros_residue_id *residue; /* or NULL to count from 1 */
    const char *chain_id;            /* or NULL for A */
    const meros_kept_atom *atoms;    /* written in place of the trace */
    int64_t atom_count;
    bool has_plddt;           /* as the atoms' B-factors */
    const int32_t *occupancy; /* for each residue; or NULL for 1 */
    const int32_t *domain;    /* for each residue; or NULL to write all */
    int32_t wanted_domain;
} meros_structure_view;

/* PDB, unless something would overflow its columns. */
meros_structure_format meros_structure_format_for(const meros_structure_view *view);
/* The caller checks the file for errors. */
void meros_write_structure(FILE *file, const meros_structure_view *view, meros_structure_format format);

#endif
