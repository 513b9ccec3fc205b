/* io/structures/model.c - the reading rules of docs/inputs.md, for both formats. Unless all atoms are kept, only
 * N, CA and C are converted to numbers. */
#include "io/structures/model.h"

#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

#include "base/distance.h"
#include "io/atoms.h"
#include "io/structures/gemmi.h"

enum { ATOM_N, ATOM_CA, ATOM_C, BACKBONE_ATOMS, ATOM_OTHER };

/* Angstroms. A peptide bond is 1.33 long, and puts its C-alphas 3.8 apart, or 2.9 if it is cis. */
static const float LONGEST_PEPTIDE_BOND = 2.0F, LONGEST_CA_STEP = 4.3F, SHORTEST_CA_STEP = 2.0F;
static const float N_TO_CA = 1.46F, CA_TO_C = 1.52F;
/* Further from the origin, a float no longer holds a tenth of an angstrom. */
static const float LARGEST_COORDINATE = 1e6F;

typedef struct {
    meros_span name, chain, molecule, first_b_factor;
    const char *bad_atom; /* in the text: an N, CA or C whose position is of no use; or NULL */
    meros_residue_id id;
    int32_t chain_number, order; /* both count in the file's order; chains from 1 */
    int32_t first_atom, atoms;   /* among the model's */
    float xyz[BACKBONE_ATOMS][3], b_factor;
    bool has[BACKBONE_ATOMS], has_oxt, hetero;
    char alternate[BACKBONE_ATOMS], letter;
} residue;

static int atom_kind(const meros_atom *atom)
{
    const meros_span name = atom->name;
    if (!name.length || name.length > 2) return ATOM_OTHER;
    const char first = meros_capital(name.at[0]), last = name.at[name.length - 1];
    const int kind = name.length == 2 ? (first == 'C' && meros_capital(last) == 'A' ? ATOM_CA : ATOM_OTHER)
                     : first == 'N'   ? ATOM_N
                     : first == 'C'   ? ATOM_C
                                      : ATOM_OTHER;
    if (kind == ATOM_OTHER || (first == name.at[0] && last == meros_capital(last))) return kind;
    /* Outside amino acids, Ca is calcium, and ca a force field's aromatic carbon. */
    return meros_is_letter(meros_residue_letter(atom->residue_name)) ? kind : ATOM_OTHER;
}

static bool same_id(meros_residue_id a, meros_residue_id b)
{
    return a.number == b.number && a.insertion == b.insertion;
}

static residue *last_residue(const meros_atom_model *model)
{
    return model->residues.size ? (residue *)((char *)model->residues.data + model->residues.size) - 1 : NULL;
}

/* Takes the place of a last residue without a CA, so that solvent needs no memory. */
static residue *start_residue(meros_atom_model *model, const meros_atom *atom)
{
    residue *last = last_residue(model);
    residue *next = last && !last->has[ATOM_CA] ? last : meros_buffer_extend(&model->residues, sizeof *next);
    if (!next) return NULL;
    if (next == last) model->atoms.size = last->first_atom * sizeof(meros_kept_atom);
    *next = (residue){.name = atom->residue_name,
                      .chain = atom->chain,
                      .molecule = atom->molecule,
                      .first_atom = (int32_t)(model->atoms.size / sizeof(meros_kept_atom)),
                      .first_b_factor = atom->b_factor,
                      .id = atom->residue,
                      .hetero = atom->hetero};
    return next;
}

static float number_in(meros_span text)
{
    return (float)meros_gemmi_number(text.at, text.length);
}

static bool is_usable(const float xyz[3])
{
    return fabsf(xyz[0]) <= LARGEST_COORDINATE && fabsf(xyz[1]) <= LARGEST_COORDINATE &&
           fabsf(xyz[2]) <= LARGEST_COORDINATE;
}

/* Old files have other things in the element's columns, so it counts only if the atom's name agrees. */
static meros_span element_of(const meros_atom *atom)
{
    meros_span name = atom->name;
    while (name.length && !meros_is_letter(name.at[0])) name.at++, name.length--;
    const meros_span given = atom->element;
    const bool agrees = given.length == 2 && name.length >= 2 && strncasecmp(name.at, given.at, 2) == 0;
    return agrees ? given : (meros_span){name.at, name.length != 0};
}

static void capitalize(char *name)
{
    for (; *name; name++) *name = meros_capital(*name);
}

/* Of an atom with alternate locations, the first. One without a usable position is left out. */
static void keep_atom(meros_atom_model *model, residue *r, const meros_atom *atom)
{
    enum { MOST_ATOMS = 256 }; /* in a residue, that are searched for an earlier location */
    meros_kept_atom kept = {.xyz = {number_in(atom->xyz[0]), number_in(atom->xyz[1]), number_in(atom->xyz[2])},
                            .b_factor = number_in(atom->b_factor),
                            .hetero = r->hetero};
    if (!is_usable(kept.xyz) || model->atoms.failed) return;
    if (!isfinite(kept.b_factor)) kept.b_factor = 0;
    meros_copy_text(kept.name, sizeof kept.name, atom->name);
    meros_copy_text(kept.residue_name, sizeof kept.residue_name, r->name);
    meros_copy_text(kept.element, sizeof kept.element, element_of(atom));
    capitalize(kept.name);
    capitalize(kept.residue_name);
    for (int32_t i = 0; atom->alternate && i < r->atoms && i < MOST_ATOMS; i++)
        if (strcmp(((meros_kept_atom *)model->atoms.data)[r->first_atom + i].name, kept.name) == 0) return;
    meros_buffer_append(&model->atoms, &kept, sizeof kept);
    r->atoms++;
}

void meros_atom_model_add_atom(meros_atom_model *model, const meros_atom *atom)
{
    model->has_atoms = true;
    const int kind = atom_kind(atom);
    residue *r = last_residue(model);
    bool belongs = r && same_id(r->id, atom->residue) && meros_spans_equal(r->chain, atom->chain);
    if (belongs && !meros_spans_equal(r->name, atom->residue_name)) {
        if (atom->alternate) return; /* a further residue type at this position */
        belongs = false;
    }
    if (belongs && kind != ATOM_OTHER && r->has[kind]) {
        if (atom->alternate != r->alternate[kind]) return;
        belongs = false; /* the next residue has the same name and number */
    }
    if (!belongs && !(r = start_residue(model, atom))) return;

    if (model->inputs->needs_atoms) keep_atom(model, r, atom);
    if (kind != ATOM_CA && r->has[ATOM_CA]) {
        model->has_more_than_ca = true;
        r->has_oxt |= meros_span_is(atom->name, "OXT");
    }
    if (r->has[ATOM_CA] || kind == ATOM_CA)
        model->b_varies_within_residue |= !meros_spans_equal(atom->b_factor, r->first_b_factor);
    if (kind == ATOM_OTHER) return;
    r->has[kind] = true;
    r->alternate[kind] = atom->alternate;
    for (int axis = 0; axis < 3; axis++) r->xyz[kind][axis] = number_in(atom->xyz[axis]);
    if (!r->bad_atom && !is_usable(r->xyz[kind])) r->bad_atom = atom->name.at;
    if (kind == ATOM_CA) r->b_factor = number_in(atom->b_factor);
}

void meros_atom_model_add_title(meros_atom_model *model, meros_span title)
{
    model->has_predictor_title |= meros_span_contains(title, "alphafold") || meros_span_contains(title, "esmfold");
}

void meros_atom_model_add_method(meros_atom_model *model, meros_span method)
{
    model->is_experimental |=
        method.length && !meros_span_contains(method, "theoretical") && !meros_span_contains(method, "predict");
}

void meros_atom_model_add_parent(meros_atom_model *model, meros_span modified, meros_span parent)
{
    int64_t *letter = meros_map_slot(&model->parents, modified.at, modified.length);
    if (letter)
        *letter = (unsigned char)meros_residue_letter(parent);
    else
        model->failed = true;
}

/* Keeps the residues that may be amino acids, with their letters and chain numbers. Returns their count. */
static int32_t identify(meros_atom_model *model)
{
    residue *residues = model->residues.data;
    int32_t kept = 0;
    for (size_t i = 0; i < model->residues.size / sizeof *residues; i++) {
        residue r = residues[i];
        if (!r.has[ATOM_CA]) continue;
        r.letter = meros_residue_letter(r.name);
        const int64_t parent =
            r.letter == MEROS_UNLISTED ? meros_map_get(&model->parents, r.name.at, r.name.length) : 0;
        if (parent) r.letter = (char)parent;
        if (r.letter == MEROS_NO_AMINO_ACID) continue;
        if (kept && meros_spans_equal(r.chain, residues[kept - 1].chain)) {
            r.chain_number = residues[kept - 1].chain_number;
        } else {
            int64_t *number = meros_map_slot(&model->chain_numbers, r.chain.at, r.chain.length);
            model->failed |= !number;
            if (!number) return 0;
            if (!*number) *number = (int64_t)model->chain_numbers.count;
            r.chain_number = (int32_t)*number;
        }
        r.order = kept;
        residues[kept++] = r;
    }
    return kept;
}

static int by_chain(const void *left, const void *right)
{
    const residue *a = left, *b = right;
    return a->chain_number != b->chain_number ? a->chain_number - b->chain_number : a->order - b->order;
}

/* Drops residues that repeat an earlier one: under another alternate location, as when conformers are listed
 * one after the other, or in the same place. Puts each chain's residues together. Returns their count. */
static int32_t drop_repeats(meros_atom_model *model, int32_t count)
{
    residue *residues = model->residues.data;
    meros_map first_alternates = {0};
    int32_t kept = 0;
    bool in_order = true;
    for (int32_t i = 0; i < count; i++) {
        const residue *r = &residues[i], *before = kept ? &residues[kept - 1] : NULL;
        if (r->alternate[ATOM_CA]) {
            const int32_t key[] = {r->chain_number, r->id.number, r->id.insertion};
            int64_t *first = meros_map_slot(&first_alternates, key, sizeof key);
            model->failed |= !first;
            if (first && !*first) *first = (unsigned char)r->alternate[ATOM_CA];
            if (!first || *first != (unsigned char)r->alternate[ATOM_CA]) continue;
        }
        if (before && before->chain_number == r->chain_number && same_id(before->id, r->id) &&
            meros_squared_distance(before->xyz[ATOM_CA], r->xyz[ATOM_CA]) < SHORTEST_CA_STEP * SHORTEST_CA_STEP)
            continue;
        in_order &= !before || before->chain_number <= r->chain_number;
        residues[kept++] = *r;
    }
    free(first_alternates.entries);
    if (!in_order) qsort(residues, kept, sizeof *residues, by_chain);
    return kept;
}

static bool is_bare_ca(const residue *r)
{
    return !r->has[ATOM_N] && !r->has[ATOM_C];
}

static bool bonded(const residue *a, const residue *b)
{
    if (a->chain_number != b->chain_number) return false;
    if (a->has[ATOM_C] && b->has[ATOM_N])
        return meros_squared_distance(a->xyz[ATOM_C], b->xyz[ATOM_N]) < LONGEST_PEPTIDE_BOND * LONGEST_PEPTIDE_BOND;
    /* Among whole residues, an unknown one with nothing but a CA is a ligand. */
    if (is_bare_ca(a) != is_bare_ca(b) && (is_bare_ca(a) ? a : b)->letter == MEROS_UNLISTED) return false;
    return meros_squared_distance(a->xyz[ATOM_CA], b->xyz[ATOM_CA]) < LONGEST_CA_STEP * LONGEST_CA_STEP;
}

/* Whether residues that are bonded to each other, and to nothing else, are part of a protein chain. */
static bool is_protein(const residue *run, int32_t length, bool after_oxt)
{
    for (const residue *r = run; r < run + length; r++) {
        const bool is_listed = r->letter != MEROS_UNLISTED;
        if (!r->hetero && (length > 1 || (is_listed && !after_oxt))) return true;
        /* Broken coordinates stay, so that the file is refused and not silently shortened. */
        if (is_listed && r->bad_atom) return true;
    }
    return length >= MEROS_MIN_CHAIN;
}

/* Drops ligands and free amino acids. Returns the count of the rest. */
static int32_t keep_protein(residue *residues, int32_t count)
{
    int32_t kept = 0, chain_with_oxt = 0;
    for (int32_t first = 0, end = 1; first < count; first = end++) {
        while (end < count && bonded(&residues[end - 1], &residues[end])) end++;
        if (!is_protein(residues + first, end - first, residues[first].chain_number == chain_with_oxt)) continue;
        for (int32_t i = first; i < end; i++) {
            if (residues[i].has_oxt) chain_with_oxt = residues[i].chain_number;
            residues[kept++] = residues[i];
        }
    }
    return kept;
}

/* What turns this file's B-factors into pLDDT; 0 if they are not pLDDT. */
static float plddt_scale(const meros_atom_model *model, const residue *residues, int32_t count)
{
    float low = INFINITY, high = -INFINITY;
    bool varies_along_chain = false;
    for (int32_t i = 0; i < count; i++) {
        const residue *r = &residues[i];
        low = fminf(low, r->b_factor);
        high = fmaxf(high, r->b_factor);
        varies_along_chain |= i && r[-1].chain_number == r->chain_number && r[-1].b_factor != r->b_factor;
    }
    const bool looks_predicted = varies_along_chain && model->has_more_than_ca && !model->b_varies_within_residue;
    const bool is_guessed =
        model->has_predictor_record || (!model->is_experimental && (model->has_predictor_title || looks_predicted));
    const meros_plddt_rule rule = model->inputs->plddt;
    const bool predicted = rule == MEROS_PLDDT_GUESSED ? is_guessed : rule == MEROS_PLDDT_ALWAYS;
    if (!predicted || low > high || low < 0 || high > 100) return 0;
    return high <= 1 ? 100 : 1;
}

/* A missing N or C goes on the line to the C-alpha of the residue that it binds. At a chain's end, where there is
 * none, it goes along the next step but one, which keeps N, CA and C off one line. */
static void place_missing_atom(float xyz[3], const residue *residues, int32_t length, int32_t i, int kind)
{
    const int32_t step = kind == ATOM_N ? -1 : 1, start = i + step < 0 || i + step == length ? i - 2 * step : i;
    const float *from = residues[start].xyz[ATOM_CA], *to = residues[start + step].xyz[ATOM_CA];
    const float scale = (kind == ATOM_N ? N_TO_CA : CA_TO_C) / fmaxf(sqrtf(meros_squared_distance(from, to)), 1e-3F);
    for (int axis = 0; axis < 3; axis++) xyz[axis] = residues[i].xyz[ATOM_CA][axis] + scale * (to[axis] - from[axis]);
}

/* For the last of `chains`, as is the next function. */
static meros_status add_backbone(const meros_atom_model *model, meros_chains *chains, const residue *residues,
                                 int32_t length, meros_error *err)
{
    if (!meros_chains_keep_backbone(chains)) return meros_out_of_memory(err);
    float *xyz = chains->backbone + 6 * chains->offset[chains->count - 1];
    int32_t lacking = 0;
    for (int32_t i = 0; i < length; i++) {
        lacking += !residues[i].has[ATOM_N] || !residues[i].has[ATOM_C];
        for (int kind = ATOM_N; kind <= ATOM_C; kind += ATOM_C - ATOM_N, xyz += 3) {
            if (residues[i].has[kind])
                memcpy(xyz, residues[i].xyz[kind], sizeof(float[3]));
            else
                place_missing_atom(xyz, residues, length, i, kind);
        }
    }
    const char *id = chains->label[chains->count - 1].id;
    if (4 * lacking <= length || (model->wanted_chain && strcmp(model->wanted_chain, id) != 0)) return MEROS_OK;
    return meros_fail(err, MEROS_E_FORMAT,
                      "no_backbone: the published segmenter needs N and C atoms, which %d of the %d residues of chain "
                      "'%s' lack; the bundled weights take a C-alpha trace",
                      lacking, length, id);
}

static meros_status add_atoms(const meros_atom_model *model, meros_chains *chains, const residue *residues,
                              int32_t length, meros_error *err)
{
    int64_t count = 0;
    for (int32_t i = 0; i < length; i++) count += residues[i].atoms;
    meros_atoms *atoms = chains->label[chains->count - 1].atoms = malloc(sizeof *atoms + count * sizeof *atoms->atom);
    if (!atoms) return meros_out_of_memory(err);
    atoms->owners = 1;
    atoms->count = 0;
    for (int32_t i = 0; i < length; i++)
        for (int32_t a = 0; a < residues[i].atoms; a++) {
            meros_kept_atom *atom = &atoms->atom[atoms->count++];
            *atom = ((const meros_kept_atom *)model->atoms.data)[residues[i].first_atom + a];
            atom->residue = i;
        }
    return MEROS_OK;
}

static meros_status add_chain(const meros_atom_model *model, meros_span name, meros_chains *chains,
                              const residue *residues, int32_t length, float scale, meros_error *err)
{
    meros_chain_label label = {.has_plddt = scale != 0,
                               .protein =
                                   meros_header_protein(&model->header, name, residues->chain, residues->molecule,
                                                        residues->id.number, residues[length - 1].id.number)};
    if (residues->chain.length > MEROS_MAX_CHAIN_ID)
        return meros_fail(err, MEROS_E_FORMAT, "too_large: a chain id is over %d bytes long", MEROS_MAX_CHAIN_ID);
    memcpy(label.id, residues->chain.at, residues->chain.length);
    if (length > MEROS_MAX_LENGTH)
        return meros_fail(err, MEROS_E_FORMAT, "too_large: chain '%s' has %d residues; the limit is %d", label.id,
                          length, MEROS_MAX_LENGTH);
    const int64_t first = meros_chains_add(chains, &label, length);
    if (first < 0) return meros_out_of_memory(err);
    for (int32_t i = 0; i < length; i++) {
        const residue *r = &residues[i];
        if (r->bad_atom)
            return meros_fail(err, MEROS_E_FORMAT,
                              "bad_coordinates: line %ld, in residue %d of chain '%s', has a coordinate that is not a "
                              "finite number within %.0f A of the origin",
                              meros_atom_model_line(model, r->bad_atom), r->id.number, label.id, LARGEST_COORDINATE);
        memcpy(chains->ca + 3 * (first + i), r->xyz[ATOM_CA], sizeof r->xyz[ATOM_CA]);
        chains->sequence[first + i] = r->letter == MEROS_UNLISTED ? 'X' : r->letter;
        /* Any other mark would be misread in a chopping. */
        chains->residue[first + i].number = r->id.number;
        if (meros_is_letter(r->id.insertion)) chains->residue[first + i].insertion = r->id.insertion;
        chains->plddt[first + i] = isfinite(r->b_factor) ? scale * r->b_factor : 0;
    }
    const bool needs_backbone = model->inputs->needs_backbone;
    if (needs_backbone && add_backbone(model, chains, residues, length, err)) return err->status;
    if (!meros_trace_is_sane(chains->ca + 3 * first, length) ||
        (needs_backbone && !meros_trace_is_sane(chains->backbone + 6 * first, 2 * length)))
        return meros_fail(err, MEROS_E_FORMAT, "bad_coordinates: chain '%s' spans %d A or more", label.id,
                          MEROS_MAX_EXTENT);
    return model->inputs->needs_atoms ? add_atoms(model, chains, residues, length, err) : MEROS_OK;
}

meros_status meros_atom_model_finish(meros_atom_model *model, meros_span name, meros_chains *chains, meros_error *err)
{
    if (!model->has_atoms) return meros_fail(err, MEROS_E_FORMAT, "not_structure: has no PDB or mmCIF atom records");
    residue *residues = model->residues.data;
    const int32_t count = keep_protein(residues, drop_repeats(model, identify(model)));
    if (model->failed || model->residues.failed || model->atoms.failed || model->header.failed)
        return meros_out_of_memory(err);
    if (!count) return meros_fail(err, MEROS_E_FORMAT, "no_protein: has no amino acid chain");

    const float scale = plddt_scale(model, residues, count);
    int32_t longest = 0;
    for (int32_t first = 0, end = 0; first < count; first = end) {
        while (end < count && residues[end].chain_number == residues[first].chain_number) end++;
        longest = MAX(longest, end - first);
        if (end - first < MEROS_MIN_CHAIN) continue;
        if (add_chain(model, name, chains, residues + first, end - first, scale, err)) return err->status;
    }
    if (longest >= MEROS_MIN_CHAIN) return MEROS_OK;
    return meros_fail(err, MEROS_E_FORMAT, "too_short: its longest chain has %d residues; the least is %d", longest,
                      MEROS_MIN_CHAIN);
}

long meros_atom_model_line(const meros_atom_model *model, const char *at)
{
    long line = 1;
    for (const char *c = model->text.at; c < at; c++) line += *c == '\n';
    return line;
}

void meros_atom_model_free(meros_atom_model *model)
{
    meros_header_free(&model->header);
    free(model->residues.data);
    free(model->atoms.data);
    free(model->chain_numbers.entries);
    free(model->parents.entries);
}
