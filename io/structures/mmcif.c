/* io/structures/mmcif.c - one pass over the tokens of a CIF 1.1 file, up to the end of its first data block
 * with atoms. Values stay spans of the text, and no document is built. */
#include <stdlib.h>
#include <sys/param.h>

#include "io/structures/cif_tokens.h"
#include "io/structures/model.h"

/* Each author's field comes right before the one that stands in for it. */
typedef enum {
    AUTH_ATOM,
    LABEL_ATOM,
    AUTH_RESIDUE,
    LABEL_RESIDUE,
    AUTH_CHAIN,
    LABEL_CHAIN,
    AUTH_NUMBER,
    LABEL_NUMBER,
    GROUP,
    ALTERNATE,
    INSERTION,
    X,
    Y,
    Z,
    B_FACTOR,
    MODEL,
    ELEMENT,
    ATOM_ENTITY,
    TITLE,
    METHOD,
    MODIFIED,
    PARENT,
    ENTITY, /* this and the rest come from several categories */
    DATABASE,
    ACCESSION,
    GENE,
    TAXON,
    FIRST,
    LAST,
    UNUSED,
    FIELDS
} field;

#define TAG_OF(text, field)                                                                                            \
    {                                                                                                                  \
        {text, sizeof(text) - 1}, field                                                                                \
    }

static const struct {
    meros_span text;
    field field;
} tags[] = {
    TAG_OF("_atom_site.auth_atom_id", AUTH_ATOM),
    TAG_OF("_atom_site.label_atom_id", LABEL_ATOM),
    TAG_OF("_atom_site.auth_comp_id", AUTH_RESIDUE),
    TAG_OF("_atom_site.label_comp_id", LABEL_RESIDUE),
    TAG_OF("_atom_site.auth_asym_id", AUTH_CHAIN),
    TAG_OF("_atom_site.label_asym_id", LABEL_CHAIN),
    TAG_OF("_atom_site.auth_seq_id", AUTH_NUMBER),
    TAG_OF("_atom_site.label_seq_id", LABEL_NUMBER),
    TAG_OF("_atom_site.group_PDB", GROUP),
    TAG_OF("_atom_site.label_alt_id", ALTERNATE),
    TAG_OF("_atom_site.pdbx_PDB_ins_code", INSERTION),
    TAG_OF("_atom_site.Cartn_x", X),
    TAG_OF("_atom_site.Cartn_y", Y),
    TAG_OF("_atom_site.Cartn_z", Z),
    TAG_OF("_atom_site.B_iso_or_equiv", B_FACTOR),
    TAG_OF("_atom_site.pdbx_PDB_model_num", MODEL),
    TAG_OF("_struct.title", TITLE),
    TAG_OF("_exptl.method", METHOD),
    TAG_OF("_pdbx_struct_mod_residue.label_comp_id", MODIFIED),
    TAG_OF("_pdbx_struct_mod_residue.parent_comp_id", PARENT),
    TAG_OF("_atom_site.type_symbol", ELEMENT),
    TAG_OF("_atom_site.label_entity_id", ATOM_ENTITY),
    TAG_OF("_entity_src_gen.entity_id", ENTITY),
    TAG_OF("_entity_src_gen.pdbx_gene_src_gene", GENE),
    TAG_OF("_entity_src_gen.pdbx_gene_src_ncbi_taxonomy_id", TAXON),
    TAG_OF("_entity_src_nat.entity_id", ENTITY),
    TAG_OF("_entity_src_nat.pdbx_ncbi_taxonomy_id", TAXON),
    TAG_OF("_pdbx_entity_src_syn.entity_id", ENTITY),
    TAG_OF("_pdbx_entity_src_syn.ncbi_taxonomy_id", TAXON),
    TAG_OF("_struct_ref.entity_id", ENTITY),
    TAG_OF("_struct_ref.db_name", DATABASE),
    TAG_OF("_struct_ref.pdbx_db_accession", ACCESSION),
    TAG_OF("_struct_ref.pdbx_align_begin", FIRST),
    TAG_OF("_struct_ref.pdbx_align_end", LAST),
    TAG_OF("_ma_target_ref_db_details.target_entity_id", ENTITY),
    TAG_OF("_ma_target_ref_db_details.db_name", DATABASE),
    TAG_OF("_ma_target_ref_db_details.db_accession", ACCESSION),
    TAG_OF("_ma_target_ref_db_details.gene_name", GENE),
    TAG_OF("_ma_target_ref_db_details.ncbi_taxonomy_id", TAXON),
    TAG_OF("_ma_target_ref_db_details.seq_db_align_begin", FIRST),
    TAG_OF("_ma_target_ref_db_details.seq_db_align_end", LAST),
};

typedef struct {
    meros_atom_model *model;
    scanner in;
    meros_span row[FIELDS], first_model;
    meros_span category;  /* of the last tag */
    bool has_reference;   /* that category has one of the fields from ENTITY on */
    meros_buffer columns; /* a byte each: the fields of the current loop */
} parser;

/* At the end of a row, or of a category that is no loop. */
static void take_reference(parser *p)
{
    if (!p->has_reference) return;
    meros_span *row = p->row;
    meros_reference reference = {.gene = row[GENE], .taxon = row[TAXON], .begin = row[FIRST], .end = row[LAST]};
    if (meros_is_uniprot(row[DATABASE])) reference.accession = row[ACCESSION];
    meros_header_add(&p->model->header, MEROS_OF_MOLECULE, row[ENTITY], &reference);
    for (int f = ENTITY; f < UNUSED; f++) row[f].length = 0;
}

static field read_tag(parser *p)
{
    const meros_span tag = p->in.token;
    meros_span rest = tag;
    const meros_span category = meros_take_part(&rest, ".");
    if (category.length != p->category.length || strncasecmp(category.at, p->category.at, category.length) != 0) {
        take_reference(p);
        p->has_reference = false;
        p->category = category;
    }
    if (meros_span_starts(tag, "_ma_qa_metric")) p->model->has_predictor_record = true;
    for (size_t i = 0; i < sizeof tags / sizeof *tags; i++) {
        if (tag.length != tags[i].text.length || strncasecmp(tag.at, tags[i].text.at, tag.length) != 0) continue;
        p->has_reference |= tags[i].field >= ENTITY;
        return tags[i].field;
    }
    return UNUSED;
}

static meros_span author_or_label(const parser *p, field author)
{
    return p->row[author].length ? p->row[author] : p->row[author + 1];
}

static char first_letter(meros_span value)
{
    return value.length ? value.at[0] : '\0';
}

static void take_atom(parser *p)
{
    const meros_span *row = p->row;
    if (!p->model->has_atoms) p->first_model = row[MODEL];
    if (!meros_spans_equal(row[MODEL], p->first_model)) return;
    meros_atom atom = {.name = author_or_label(p, AUTH_ATOM),
                       .residue_name = author_or_label(p, AUTH_RESIDUE),
                       .chain = author_or_label(p, AUTH_CHAIN),
                       .xyz = {row[X], row[Y], row[Z]},
                       .b_factor = row[B_FACTOR],
                       .element = row[ELEMENT],
                       .molecule = row[ATOM_ENTITY],
                       .residue.insertion = first_letter(row[INSERTION]),
                       .alternate = first_letter(row[ALTERNATE]),
                       .hetero = meros_capital(first_letter(row[GROUP])) == 'H'};
    /* Old files write the insertion code into the number. */
    meros_span number = author_or_label(p, AUTH_NUMBER);
    if (number.length > 1 && meros_is_letter(number.at[number.length - 1]))
        atom.residue.insertion = number.at[--number.length];
    meros_parse_integer(number, &atom.residue.number);
    meros_atom_model_add_atom(p->model, &atom);
}

/* Takes what is complete of the header's fields. */
static void take_header(parser *p)
{
    meros_span *row = p->row;
    meros_atom_model_add_title(p->model, row[TITLE]);
    meros_atom_model_add_method(p->model, row[METHOD]);
    row[TITLE].length = row[METHOD].length = 0;
    if (!row[MODIFIED].length || !row[PARENT].length) return;
    meros_atom_model_add_parent(p->model, row[MODIFIED], row[PARENT]);
    row[MODIFIED].length = row[PARENT].length = 0;
}

static bool is_group(meros_span value)
{
    const char first = meros_capital(first_letter(value));
    return !value.length || (value.length == 4 && first == 'A') || (value.length == 6 && first == 'H');
}

/* Whether the rest of a loop whose rows start with their group is a remark: no line of it starts as an atom does. */
static bool is_remark(scanner in)
{
    for (bool starts_line = true; in.kind == VALUE; starts_line = ends_line(&in), next_token(&in))
        for (const char *const *group = (const char *[]){"ATOM", "HETATM", NULL}; starts_line && *group; group++)
            if (strncasecmp(in.token.at, *group, MIN(in.token.length, strlen(*group))) == 0) return false;
    return true;
}

/* For a loop of atoms whose values seem to have slipped into other columns; `in` is at its first. CIF lets a row end
 * anywhere, but programs end it with a line, so the first row that does not is at fault. */
static meros_status find_misfit(const parser *p, scanner in, meros_error *err)
{
    const size_t width = p->columns.size;
    while (width && in.kind == VALUE) {
        const scanner row = in;
        size_t values = 0, on_line = 0;
        bool is_line_end = false;
        for (; in.kind == VALUE && (values < width || !is_line_end); next_token(&in)) {
            values++;
            if ((is_line_end = ends_line(&in)) && !on_line) on_line = values;
        }
        if (values == width || (values == on_line && values % width == 0)) continue;
        if (*(const uint8_t *)p->columns.data == GROUP && is_remark(row)) break;
        const bool is_cut = in.kind == END && values < width;
        return meros_fail(err, MEROS_E_FORMAT, "%s: line %ld has %zu value(s), but an atom has %zu",
                          is_cut ? "truncated" : "bad_coordinates", meros_atom_model_line(p->model, row.token.at),
                          on_line ? on_line : values, width);
    }
    return MEROS_OK;
}

static meros_status read_loop(parser *p, meros_error *err)
{
    bool holds_atoms = false, has_slipped = false;
    for (p->columns.size = 0; next_token(&p->in) == TAG;) {
        const uint8_t column = read_tag(p);
        holds_atoms |= column == X;
        meros_buffer_append(&p->columns, &column, 1);
    }
    if (p->columns.failed) return meros_out_of_memory(err);
    const uint8_t *columns = p->columns.data;
    const size_t width = p->columns.size;
    size_t column = 0;
    scanner in = p->in; /* a copy that can live in registers */
    for (; width && in.kind == VALUE; next_token(&in)) {
        p->row[columns[column]] = in.token;
        if (++column < width) continue;
        column = 0;
        if (holds_atoms) {
            has_slipped |= !is_group(p->row[GROUP]);
            take_atom(p);
        } else {
            take_header(p);
            take_reference(p);
        }
        if (meros_atom_model_check_memory(p->model, err)) return err->status;
    }
    const scanner first = p->in;
    p->in = in;
    return holds_atoms && (column || has_slipped) ? find_misfit(p, first, err) : MEROS_OK;
}

meros_status meros_parse_mmcif(meros_atom_model *model, meros_error *err)
{
    const meros_span text = model->text;
    parser p = {.model = model, .in = scanner_of(text)};
    for (int f = 0; f < FIELDS; f++) p.row[f].at = text.at;
    meros_status status = MEROS_OK;
    next_token(&p.in);
    while (!status && p.in.kind != END && !(p.in.kind == BLOCK && model->has_atoms)) {
        if (p.in.kind == LOOP) {
            status = read_loop(&p, err);
        } else if (p.in.kind == TAG) {
            const field item = read_tag(&p);
            if (next_token(&p.in) != VALUE) continue;
            p.row[item] = p.in.token;
            take_header(&p);
            status = meros_atom_model_check_memory(model, err);
        } else if (p.in.kind == UNCLOSED_TEXT) {
            status = meros_fail(err, MEROS_E_FORMAT, "truncated: the text that starts with ; on line %ld has no end",
                                meros_atom_model_line(model, p.in.token.at));
        } else {
            next_token(&p.in);
        }
    }
    take_reference(&p);
    free(p.columns.data);
    return status;
}
