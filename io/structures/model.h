/* io/structures/model.h - gathers the atoms that a format's parser finds into protein chains.
 * A model holds spans of the file's text, and serves one thread and one file. */
#ifndef MEROS_MODEL_H
#define MEROS_MODEL_H
#include "io/chains.h"
#include "io/map.h"
#include "io/text.h"

enum { MEROS_MIN_CHAIN = 10 }; /* residues */

/* Fields are trimmed, and empty where the file has no value. */
typedef struct {
    meros_span name, residue_name, chain, xyz[3], b_factor;
    meros_residue_id residue;
    char alternate; /* 0 for none */
    bool hetero;
} meros_atom;

/* Starts zeroed. */
typedef struct {
    /* What the header says; the parser sets these. */
    bool has_predictor_record, is_experimental;

    bool has_predictor_title, has_atoms, has_more_than_ca, b_varies_within_residue, failed;
    meros_buffer residues;
    meros_map chain_numbers, parents;
} meros_model;

void meros_model_add_atom(meros_model *model, const meros_atom *atom);
void meros_model_add_title(meros_model *model, meros_span title);
void meros_model_add_method(meros_model *model, meros_span method);
/* The header says that `modified` is a form of the residue `parent`. */
void meros_model_add_parent(meros_model *model, meros_span modified, meros_span parent);
/* Adds the protein chains to `chains`, without names; or says why there are none. */
meros_status meros_model_finish(meros_model *model, meros_chains *chains, meros_error *err);
void meros_model_free(meros_model *model);

/* The parsers. They give the atoms of the file's first model. */
meros_status meros_parse_pdb(meros_model *model, meros_span text, meros_error *err);
meros_status meros_parse_mmcif(meros_model *model, meros_span text, meros_error *err);
bool meros_is_mmcif(meros_span text);

/* An amino acid's letter, also under a force field's name; or a mark of gemmi.h. */
char meros_residue_letter(meros_span name);

/* A decimal integer that may have a sign. False if the text is anything else. */
static inline bool meros_parse_integer(meros_span text, int32_t *value)
{
    const bool negative = text.length && text.at[0] == '-';
    if (text.length == negative || text.length > 9) return false;
    int32_t magnitude = 0;
    for (size_t i = negative; i < text.length; i++) {
        if (text.at[i] < '0' || text.at[i] > '9') return false;
        magnitude = 10 * magnitude + (text.at[i] - '0');
    }
    *value = negative ? -magnitude : magnitude;
    return true;
}

#endif
