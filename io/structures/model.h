/* io/structures/model.h - gathers the atoms that a format's parser finds into protein chains.
 * A model holds spans of the file's text, and serves one thread and one file. */
#ifndef MEROS_MODEL_H
#define MEROS_MODEL_H
#include "io/structures/bounds.h"
#include "io/structures/header.h"

enum { MEROS_MIN_CHAIN = 10 }; /* residues */

/* Fields are trimmed, and empty where the file has no value. */
typedef struct {
    meros_span name, residue_name, chain, xyz[3], b_factor, element;
    meros_span molecule; /* mmCIF's entity */
    meros_residue_id residue;
    char alternate; /* 0 for none */
    bool hetero;
} meros_atom;

/* Starts zeroed but for the first three fields. */
typedef struct {
    const meros_inputs *inputs;
    meros_span text;
    const char *wanted_chain; /* or NULL for all; no other need have a backbone */

    /* What the header says; the parser sets these. */
    bool has_predictor_record, is_experimental;
    meros_header header;

    bool has_predictor_title, has_atoms, has_more_than_ca, b_varies_within_residue, failed;
    meros_buffer residues, atoms;
    meros_map chain_numbers, parents;
} meros_atom_model;

void meros_atom_model_add_atom(meros_atom_model *model, const meros_atom *atom);
void meros_atom_model_add_title(meros_atom_model *model, meros_span title);
void meros_atom_model_add_method(meros_atom_model *model, meros_span method);
/* The header says that `modified` is a form of the residue `parent`. */
void meros_atom_model_add_parent(meros_atom_model *model, meros_span modified, meros_span parent);
/* Adds the protein chains to `chains`, without names; or says why there are none. `name` is the file's. */
meros_status meros_atom_model_finish(meros_atom_model *model, meros_span name, meros_chains *chains, meros_error *err);
void meros_atom_model_free(meros_atom_model *model);

/* The line of a place in the text, from 1. It counts them, so it is for messages. */
long meros_atom_model_line(const meros_atom_model *model, const char *at);

/* For the parsers to call as they go. Each record counts twice, for the chains that are made of it. */
static inline meros_status meros_atom_model_check_memory(const meros_atom_model *model, meros_error *err)
{
    enum { MAP_ENTRY_BYTES = 64 };
    const size_t bytes = model->text.length +
                         2 * (model->residues.size + model->atoms.size + model->header.references.size) +
                         MAP_ENTRY_BYTES * (model->parents.count + model->header.molecules.count);
    return model->inputs->memory && bytes > model->inputs->memory ? meros_over_memory(err) : MEROS_OK;
}

/* The parsers. They give the atoms of the text's first model. */
meros_status meros_parse_pdb(meros_atom_model *model, meros_error *err);
meros_status meros_parse_mmcif(meros_atom_model *model, meros_error *err);
/* Whether a line of CIF comes before any line of an atom. */
bool meros_is_mmcif(meros_span text);

/* An amino acid's letter, also under a force field's name; or a mark of gemmi.h. */
char meros_residue_letter(meros_span name);

#endif
