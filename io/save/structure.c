/* io/save/structure.c - PDB 3.3's atom records, and mmCIF's atom_site. */
#include "io/save/structure.h"

#include <ctype.h>

#include "io/structures/fields.h"

enum { MOST_PDB_SERIAL = 99999 };

static int64_t count_of(const meros_structure_view *view)
{
    return view->atoms ? view->atom_count : view->length;
}

static const char *residue_name(char letter)
{
    static const char names[26][4] = {"ALA", "ASX", "CYS", "ASP", "GLU", "PHE", "GLY", "HIS", "ILE",
                                      "UNK", "LYS", "LEU", "MET", "ASN", "PYL", "PRO", "GLN", "ARG",
                                      "SER", "THR", "SEC", "VAL", "TRP", "UNK", "TYR", "GLX"};
    return letter >= 'A' && letter <= 'Z' ? names[letter - 'A'] : "UNK";
}

/* False if it is not wanted. */
static bool atom_at(const meros_structure_view *view, int64_t index, meros_kept_atom *atom)
{
    if (view->atoms) {
        *atom = view->atoms[index];
    } else {
        *atom = (meros_kept_atom){.residue = (int32_t)index, .name = "CA", .element = "C"};
        memcpy(atom->xyz, view->ca + 3 * index, sizeof atom->xyz);
        memcpy(atom->residue_name, residue_name(view->sequence[index]), 4);
    }
    return !view->domain || view->domain[atom->residue] == view->wanted_domain;
}

static meros_residue_id id_of(const meros_structure_view *view, const meros_kept_atom *atom)
{
    meros_residue_id id =
        view->residue ? view->residue[atom->residue] : (meros_residue_id){.number = atom->residue + 1};
    if (!isalpha((unsigned char)id.insertion)) id.insertion = '\0';
    return id;
}

static int32_t occupancy_of(const meros_structure_view *view, const meros_kept_atom *atom)
{
    return view->occupancy ? view->occupancy[atom->residue] : 1;
}

static bool fits_pdb(const meros_structure_view *view, const meros_kept_atom *atom)
{
    for (int axis = 0; axis < 3; axis++)
        if (!(atom->xyz[axis] > -999.999F && atom->xyz[axis] < 9999.99F)) return false;
    const int32_t number = id_of(view, atom).number;
    return number >= -999 && number <= 9999 && atom->b_factor > -99.99F && atom->b_factor < 999.99F &&
           occupancy_of(view, atom) <= 999 && strlen(atom->name) <= 4 && strlen(atom->residue_name) <= 3;
}

meros_structure_format meros_structure_format_for(const meros_structure_view *view)
{
    if (view->chain_id && strlen(view->chain_id) > 1) return MEROS_AS_MMCIF;
    meros_kept_atom atom;
    for (int64_t i = 0, serial = 0; i < count_of(view); i++)
        if (atom_at(view, i, &atom) && (++serial > MOST_PDB_SERIAL || !fits_pdb(view, &atom))) return MEROS_AS_MMCIF;
    return MEROS_AS_PDB;
}

static void write_pdb_atom(FILE *file, const meros_structure_view *view, const meros_kept_atom *atom, const char *chain,
                           long long serial)
{
    /* The element's symbol ends in column 14, where the name leaves room for that. */
    const int indent = strlen(atom->name) < 4 && strlen(atom->element) < 2 && !isdigit((unsigned char)atom->name[0]);
    const meros_residue_id id = id_of(view, atom);
    fprintf(file, "%s%5lld %*s%-*s %3s %1s%4d%c   %8.3f%8.3f%8.3f%3d.00%6.2f          %2s  \n",
            atom->hetero ? "HETATM" : "ATOM  ", serial, indent, "", 4 - indent, atom->name, atom->residue_name, chain,
            id.number, id.insertion ? id.insertion : ' ', atom->xyz[0], atom->xyz[1], atom->xyz[2],
            occupancy_of(view, atom), atom->b_factor, atom->element);
}

/* With a blank after it. The text is printable ASCII. */
static void write_value(FILE *file, const char *text)
{
    if (!*text)
        fputs("? ", file);
    else if (isalnum((unsigned char)*text) && !strpbrk(text, " _'\""))
        fprintf(file, "%s ", text);
    else if (!strchr(text, '"'))
        fprintf(file, "\"%s\" ", text);
    else
        fprintf(file, "\n;%s\n; ", text);
}

static void write_mmcif_atom(FILE *file, const meros_structure_view *view, const meros_kept_atom *atom,
                             const char *chain, long long serial)
{
    const meros_residue_id id = id_of(view, atom);
    fprintf(file, "%s %lld ", atom->hetero ? "HETATM" : "ATOM", serial);
    write_value(file, atom->element);
    write_value(file, atom->name);
    fputs(". ", file);
    write_value(file, atom->residue_name);
    write_value(file, *chain ? chain : "A");
    fprintf(file, "1 %d %c %.3f %.3f %.3f %d.00 %.2f %d ", atom->residue + 1, id.insertion ? id.insertion : '?',
            atom->xyz[0], atom->xyz[1], atom->xyz[2], occupancy_of(view, atom), atom->b_factor, id.number);
    write_value(file, *chain ? chain : "A");
    fputs("1\n", file);
}

static void write_mmcif_header(FILE *file, const meros_structure_view *view)
{
    fputs("data_structure\n#\n_entity.id 1\n_entity.type polymer\n#\n", file);
    if (view->has_plddt)
        fputs("_ma_qa_metric.id 1\n_ma_qa_metric.mode local\n_ma_qa_metric.name pLDDT\n_ma_qa_metric.type pLDDT\n#\n",
              file);
    fputs("loop_\n", file);
    meros_span columns =
        meros_span_of("group_PDB id type_symbol label_atom_id label_alt_id label_comp_id label_asym_id "
                      "label_entity_id label_seq_id pdbx_PDB_ins_code Cartn_x Cartn_y Cartn_z occupancy "
                      "B_iso_or_equiv auth_seq_id auth_asym_id pdbx_PDB_model_num");
    while (columns.length) {
        const meros_span column = meros_take_part(&columns, " ");
        fprintf(file, "_atom_site.%.*s\n", (int)column.length, column.at);
    }
}

void meros_write_structure(FILE *file, const meros_structure_view *view, meros_structure_format format)
{
    const bool is_pdb = format == MEROS_AS_PDB;
    char chain[MEROS_MAX_CHAIN_ID + 1];
    meros_copy_text(chain, sizeof chain, meros_span_of(view->chain_id ? view->chain_id : "A"));
    if (!is_pdb)
        write_mmcif_header(file, view);
    else if (view->has_plddt)
        fputs("PARENT N/A\n", file); /* as predictors mark their files */
    meros_kept_atom atom;
    for (long long i = 0, serial = 0; i < count_of(view); i++)
        if (atom_at(view, i, &atom)) (is_pdb ? write_pdb_atom : write_mmcif_atom)(file, view, &atom, chain, ++serial);
    if (is_pdb)
        fprintf(file, "%-80s\n", "END");
    else
        fputs("#\n", file);
}
