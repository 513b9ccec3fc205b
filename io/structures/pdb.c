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

/* In any letter case. */
static inline bool is_record(meros_span line, const char *name)
{
    size_t i = 0;
    while (name[i] && i < line.length && meros_capital(line.at[i]) == name[i]) i++;
    return !name[i];
}

/* For the records that a remark must not be taken for. */
static inline bool is_record_in_capitals(meros_span line, const char *name)
{
    return line.length >= strlen(name) && memcmp(line.at, name, strlen(name)) == 0;
}

/* Hybrid-36 goes on from 9999 with A000 to ZZZZ, then a000 to zzzz. Anything else, such as ****, reads as 0. */
static int32_t residue_number(meros_span field)
{
    int32_t number = 0;
    if (meros_parse_integer(field, &number) || field.length != 4 || !meros_is_letter(field.at[0])) return number;
    for (int i = 0; i < 4; i++) {
        const char c = meros_capital(field.at[i]);
        if (!meros_is_letter(c) && !isdigit((unsigned char)c)) return 0;
        number = 36 * number + (meros_is_letter(c) ? c - 'A' + 10 : c - '0');
    }
    const int32_t place = 36 * 36 * 36;
    return number - 10 * place + 10000 + (field.at[0] >= 'a' ? 26 * place : 0);
}

static char flag_at(meros_span line, size_t column)
{
    return line.at[column - 1] == ' ' ? '\0' : line.at[column - 1];
}

static void read_atom(meros_atom_model *model, meros_span line)
{
    const meros_span none = {line.at, 0}; /* with every field given, the compiler need not clear the atom first */
    meros_atom atom = {.name = columns(line, 13, 16),
                       .alternate = flag_at(line, 17),
                       .residue_name = columns(line, 18, 20),
                       .chain = columns(line, 22, 22),
                       .residue = {residue_number(columns(line, 23, 26)), flag_at(line, 27)},
                       .xyz = {columns(line, 31, 38), columns(line, 39, 46), columns(line, 47, 54)},
                       .b_factor = columns(line, 61, 66),
                       .element = model->inputs->needs_atoms ? columns(line, 77, 78) : none,
                       .molecule = none,
                       .hetero = meros_capital(line.at[0]) == 'H'};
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
    else if (is_record_in_capitals(line, "PARENT"))
        model->has_predictor_record = true;
    else if (is_record(line, "MODRES"))
        meros_atom_model_add_parent(model, columns(line, 13, 15), columns(line, 25, 27));
}

/* Less an indent, and the byte-order mark of a file that was appended. */
static meros_span unindented(meros_span line)
{
    if (!line.length || (int8_t)line.at[0] > ' ') return line;
    return meros_span_after(line, (size_t)(meros_span_trim_unseen(line).at - line.at));
}

/* A line that is indented or not in capitals may be prose, unless it has numbers as an atom has. */
static bool has_coordinates(meros_span line)
{
    int decimals = 0;
    for (size_t i = 1; i + 1 < line.length; i++)
        decimals +=
            line.at[i] == '.' && isdigit((unsigned char)line.at[i - 1]) && isdigit((unsigned char)line.at[i + 1]);
    return decimals >= 3;
}

static bool is_atom(meros_span line, bool is_indented)
{
    if (!is_indented && is_record_in_capitals(line, "ATOM  ")) return true;
    /* Long serial numbers may reach into the record's name, but letters there make it another word. */
    if (!is_record(line, "HETATM") && !(is_record(line, "ATOM") && (line.length == 4 || !meros_is_letter(line.at[4]))))
        return false;
    return (!is_indented && line.at[0] < 'a' && line.at[1] < 'a') || has_coordinates(line);
}

/* A record that ends a model or a file. Unless it is in capitals, no words may follow it. */
static bool is_mark(meros_span line, const char *name)
{
    if (!is_record(line, name)) return false;
    const meros_span rest = columns(line, strlen(name) + 1, line.length);
    return is_record_in_capitals(line, name) || !rest.length || meros_parse_integer(rest, &(int32_t){0});
}

/* A tab or a character of several bytes shifts the columns after it. */
static bool has_fixed_columns(meros_span line)
{
    if (line.length < LAST_COORDINATE_COLUMN) return false;
    uint8_t odd = 0;
    for (int i = 0; i < LAST_COORDINATE_COLUMN; i++) odd |= (int8_t)line.at[i] < ' ';
    return !odd;
}

static meros_status refuse_columns(meros_span line, long number, bool is_last, meros_error *err)
{
    const char *fault = NULL;
    for (size_t i = 0; !fault && i < line.length && i < LAST_COORDINATE_COLUMN; i++)
        if ((int8_t)line.at[i] < ' ')
            fault = line.at[i] == '\t' ? "has a tab" : "has a character that is not plain ASCII";
    if (!fault && is_last)
        return meros_fail(err, MEROS_E_FORMAT, "truncated: ends in the middle of the atom on line %ld", number);
    return meros_fail(err, MEROS_E_FORMAT, "bad_coordinates: line %ld %s, but a PDB atom has %d fixed columns", number,
                      fault ? fault : "is short", LAST_COORDINATE_COLUMN);
}

meros_status meros_parse_pdb(meros_atom_model *model, meros_error *err)
{
    /* After END comes either a trajectory's next frame, or another chain from a file that was appended. */
    bool after_end = false, seen_chain[256] = {false};
    meros_span text = model->text, whole;
    header_state state = {.molecule.at = text.at, .token.at = text.at};
    for (long number = 1; meros_next_line(&text, &whole); number++) {
        const meros_span line = unindented(whole);
        if (!is_atom(line, line.at != whole.at)) {
            if (model->has_atoms && (is_mark(line, "ENDMDL") || is_mark(line, "MODEL"))) break;
            after_end |= is_mark(line, "END");
            read_header(model, &state, line);
        } else if (has_fixed_columns(line)) {
            bool *seen = &seen_chain[(unsigned char)flag_at(line, 22)];
            if (after_end && *seen) break;
            after_end = false;
            *seen = true;
            read_atom(model, line);
        } else {
            return refuse_columns(line, number, !meros_span_trim(text).length, err);
        }
        if (meros_atom_model_check_memory(model, err)) return err->status;
    }
    return MEROS_OK;
}

bool meros_is_mmcif(meros_span text)
{
    for (meros_span whole; meros_next_line(&text, &whole);) {
        const meros_span line = unindented(whole);
        if (is_atom(line, line.at != whole.at)) break;
        if ((line.length > 1 && line.at[0] == '_' && meros_is_letter(line.at[1])) ||
            ((is_record(line, "LOOP_") || is_record(line, "DATA_")) && meros_span_contains(line, "_atom_site.")))
            return true;
    }
    return false;
}
