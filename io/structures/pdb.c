/* io/structures/pdb.c - the records of the PDB format (version 3.3) that bear on a protein chain. */
#include <ctype.h>

#include "io/structures/gemmi.h"
#include "io/structures/model.h"

enum { LAST_COORDINATE_COLUMN = 54 };

/* Columns count from 1, as in the format's description; a line may end before them. */
static inline meros_span columns(meros_span line, size_t first, size_t last)
{
    if (last > line.length) last = line.length;
    return first > last ? (meros_span){line.at, 0}
                        : meros_span_trim((meros_span){line.at + first - 1, last - first + 1});
}

static bool is_record(meros_span line, const char *name)
{
    return line.length >= strlen(name) && memcmp(line.at, name, strlen(name)) == 0;
}

/* Hybrid-36 goes on from 9999 with A000 to ZZZZ, then a000 to zzzz. Anything else, such as ****, reads as 0. */
static int32_t residue_number(meros_span field)
{
    int32_t number = 0;
    if (meros_parse_integer(field, &number) || field.length != 4 || !isalpha((unsigned char)field.at[0])) return number;
    for (int i = 0; i < 4; i++) {
        const int c = (unsigned char)field.at[i];
        number = 36 * number + (isdigit(c) ? c - '0' : toupper(c) - 'A' + 10);
    }
    const int32_t place = 36 * 36 * 36;
    return number - 10 * place + 10000 + (islower((unsigned char)field.at[0]) ? 26 * place : 0);
}

static char flag_at(meros_span line, size_t column)
{
    return line.at[column - 1] == ' ' ? '\0' : line.at[column - 1];
}

static void read_atom(meros_atom_model *model, meros_span line)
{
    meros_atom atom = {.name = columns(line, 13, 16),
                       .alternate = flag_at(line, 17),
                       .residue_name = columns(line, 18, 20),
                       .chain = columns(line, 22, 22),
                       .residue = {residue_number(columns(line, 23, 26)), flag_at(line, 27)},
                       .xyz = {columns(line, 31, 38), columns(line, 39, 46), columns(line, 47, 54)},
                       .b_factor = columns(line, 61, 66),
                       .hetero = line.at[0] == 'H'};
    if (model->inputs->needs_atoms) atom.element = columns(line, 77, 78);
    /* Programs take column 21 for a residue name of four letters, or for a chain id of two. */
    if (flag_at(line, 21)) {
        if (!atom.chain.length || meros_residue_letter(columns(line, 18, 21)) != MEROS_UNLISTED)
            atom.residue_name = columns(line, 18, 21);
        else
            atom.chain = columns(line, 21, 22);
    }
    /* And column 27 for a fifth digit. */
    if (isdigit((unsigned char)atom.residue.insertion) &&
        meros_parse_integer(columns(line, 23, 27), &atom.residue.number))
        atom.residue.insertion = '\0';
    meros_atom_model_add_atom(model, &atom);
}

/* Where COMPND and SOURCE have got to. Their values may go on over several lines. */
typedef struct {
    meros_span molecule, token;
    bool is_uniprot; /* the last DBREF1 */
} header_state;

static void read_specification(meros_header *header, header_state *state, meros_span line)
{
    meros_span value = columns(line, 11, 80);
    const bool starts_token = memchr(value.at, ':', value.length);
    if (starts_token) state->token = meros_take_part(&value, ":");
    value = meros_take_part(&value, ";");
    if (meros_span_is(state->token, "MOL_ID")) {
        state->molecule = value;
    } else if (meros_span_is(state->token, "CHAIN")) {
        while (value.length) meros_header_add_chain(header, meros_take_part(&value, ","), state->molecule);
    } else if (meros_span_is(state->token, "GENE")) {
        meros_header_add(header, MEROS_OF_MOLECULE, state->molecule, &(meros_reference){.gene = value});
    } else if (meros_span_is(state->token, "ORGANISM_TAXID")) {
        meros_header_add(header, MEROS_OF_MOLECULE, state->molecule, &(meros_reference){.taxon = value});
    }
}

static void read_reference(meros_header *header, header_state *state, meros_span line)
{
    meros_reference reference = {0};
    if (is_record(line, "DBREF2")) {
        reference.accession = columns(line, 19, 40);
        reference.begin = columns(line, 46, 55);
        reference.end = columns(line, 58, 67);
    } else {
        state->is_uniprot = meros_is_uniprot(columns(line, 27, 32));
        if (is_record(line, "DBREF1")) return;
        /* By words, since AlphaFold's long accessions push the later fields out of their columns. */
        meros_span rest = columns(line, 34, 80);
        reference.accession = meros_take_part(&rest, " ");
        meros_take_part(&rest, " ");
        reference.begin = meros_take_part(&rest, " ");
        reference.end = meros_take_part(&rest, " ");
    }
    if (state->is_uniprot) meros_header_add(header, MEROS_OF_CHAIN, columns(line, 13, 13), &reference);
}

static void read_header(meros_atom_model *model, header_state *state, meros_span line)
{
    if (is_record(line, "COMPND") || is_record(line, "SOURCE"))
        read_specification(&model->header, state, line);
    else if (is_record(line, "DBREF"))
        read_reference(&model->header, state, line);
    else if (is_record(line, "TITLE"))
        meros_atom_model_add_title(model, line);
    else if (is_record(line, "EXPDTA"))
        meros_atom_model_add_method(model, columns(line, 11, 70));
    else if (is_record(line, "PARENT"))
        model->has_predictor_record = true;
    else if (is_record(line, "MODRES"))
        meros_atom_model_add_parent(model, columns(line, 13, 15), columns(line, 25, 27));
}

static bool is_atom(meros_span line)
{
    /* Long serial numbers may reach into the record's name, but letters there make it another word. */
    return is_record(line, "HETATM") ||
           (is_record(line, "ATOM") && (line.length == 4 || !isalpha((unsigned char)line.at[4])));
}

/* A tab or a character of several bytes shifts the columns after it. */
static bool has_fixed_columns(meros_span line)
{
    if (line.length < LAST_COORDINATE_COLUMN) return false;
    uint8_t odd = 0;
    for (int i = 0; i < LAST_COORDINATE_COLUMN; i++) odd |= (int8_t)line.at[i] < ' ';
    return !odd;
}

meros_status meros_parse_pdb(meros_atom_model *model, meros_span text, meros_error *err)
{
    /* After END comes either a trajectory's next frame, or another chain from a file that was appended. */
    bool after_end = false, seen_chain[256] = {false};
    header_state state = {.molecule.at = text.at, .token.at = text.at};
    meros_span line;
    for (long number = 1; meros_next_line(&text, &line); number++) {
        if (!is_atom(line)) {
            if (model->has_atoms && (is_record(line, "ENDMDL") || is_record(line, "MODEL"))) break;
            after_end |= is_record(line, "END");
            read_header(model, &state, line);
        } else if (has_fixed_columns(line)) {
            bool *seen = &seen_chain[(unsigned char)flag_at(line, 22)];
            if (after_end && *seen) break;
            after_end = false;
            *seen = true;
            read_atom(model, line);
        } else if (meros_span_trim(text).length || line.length >= LAST_COORDINATE_COLUMN) {
            return meros_fail(err, MEROS_E_FORMAT, "bad_coordinates: line %ld is not %d columns of plain ASCII", number,
                              LAST_COORDINATE_COLUMN);
        } else {
            return meros_fail(err, MEROS_E_FORMAT, "truncated: ends in the middle of the atom on line %ld", number);
        }
    }
    return MEROS_OK;
}
