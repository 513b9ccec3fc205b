/* host/annotate/describe.c - domains are numbered along their chain only here, after any mending. */
#include "host/annotate/describe.h"

#include <stdlib.h>

#include "host/annotate/rows.h"
#include "io/chopping.h"
#include "io/fragments.h"

typedef struct {
    FILE *rows;
    const meros_work *work;
    const meros_pieces *pieces;
    const meros_database *database;
    const meros_report *report;
    int32_t *owner; /* for each residue: its piece's index plus 1, or 0 */
    meros_buffer name, chopping, positions, aligned, chain_lines, domain_lines;
} describer;

static const meros_residue_id *ids_of(const meros_chains *chains, int32_t chain)
{
    return chains->residue + chains->offset[chain];
}

/* Whether the numbers could be those of a sequence: from 1 up, and each used once. */
static bool numbers_are_coordinates(const meros_residue_id *ids, int32_t length)
{
    for (int32_t i = 0; i < length; i++)
        if (ids[i].insertion || ids[i].number <= (i ? ids[i - 1].number : 0)) return false;
    return true;
}

static meros_row row_of_chain(const meros_chains *chains, int32_t chain)
{
    const meros_chain_label *label = &chains->label[chain];
    const meros_residue_id *ids = ids_of(chains, chain);
    const int32_t length = meros_chain_length(chains, chain);
    const bool is_fragment = label->protein.fragment && numbers_are_coordinates(ids, length) &&
                             ids[length - 1].number - ids[0].number == length - 1;
    return (meros_row){
        .numbers = {.entry = label->entry,
                    .verdict = MEROS_NO_DOMAIN,
                    .taxon = label->protein.taxon,
                    .chain_length = length,
                    .fragment = is_fragment ? label->protein.fragment : 0,
                    .fragment_first = ids[0].number,
                    .fragment_last = ids[length - 1].number,
                    .protein = is_fragment ? meros_fragments_key(label->name) : 0,
                    .segment_confidence = NAN,
                    .plddt = label->has_plddt ? (float)meros_chain_mean(chains, chain, chains->plddt) : NAN},
        .text = {
            [ROW_CHAIN] = label->name, [ROW_ACCESSION] = label->protein.accession, [ROW_GENE] = label->protein.gene}};
}

static float segment_confidence(const describer *d, int32_t p)
{
    if (!d->work->confidence) return NAN;
    const float *confidence = d->work->confidence + d->work->chains.offset[meros_piece_at(d->pieces, p)->chain];
    const int32_t length = meros_piece_length(d->pieces, p);
    double sum = 0;
    for (int32_t i = 0; i < length; i++) sum += confidence[meros_piece_positions(d->pieces, p)[i]];
    return (float)(sum / length);
}

/* NULL for no lines. */
static const char *text_of(meros_buffer *lines)
{
    if (!lines->size) return NULL;
    meros_buffer_append(lines, "", 1);
    lines->size = 0;
    return lines->data;
}

/* `p` is the row's piece, or -1. */
static meros_status write_row(describer *d, int32_t p, meros_row row, meros_error *err)
{
    if (d->report && p >= 0) {
        const meros_piece *piece = meros_piece_at(d->pieces, p);
        const int64_t first = d->work->chains.offset[piece->chain] + *meros_piece_positions(d->pieces, p);
        meros_assignment_text said = {meros_verdict_names[row.numbers.verdict], "", "", NAN};
        if (meros_is_hit(row.numbers.verdict))
            said =
                (meros_assignment_text){said.status, row.text[ROW_TARGET], row.text[ROW_CATH], row.numbers.confidence};
        meros_line_domain(&d->domain_lines, d->work, piece->chain, d->work->domain[first]);
        meros_line_assignment(&d->domain_lines, &said);
        if (meros_report_query(&d->domain_lines, d->report, p, err)) return err->status;
    }
    row.text[ROW_CHAIN_LINES] = text_of(&d->chain_lines);
    row.text[ROW_DOMAIN_LINES] = text_of(&d->domain_lines);
    if (d->chain_lines.failed || d->domain_lines.failed) return meros_out_of_memory(err);
    meros_row_write(d->rows, row);
    return MEROS_OK;
}

static meros_status write_target(describer *d, int32_t p, meros_row row, meros_error *err)
{
    const meros_piece *piece = meros_piece_at(d->pieces, p);
    const meros_match *match = meros_piece_match(piece);
    meros_database_about target;
    char label[MEROS_LABEL_BYTES], cath[MEROS_LABEL_BYTES];
    if (meros_database_get_about(d->database, match->vote.row, &target, err) ||
        meros_database_get_label(d->database, match->vote.row, label, err))
        return err->status;
    const meros_level level = meros_call_level(&piece->call, &match->vote);
    snprintf(cath, sizeof cath, "%.*s", (int)meros_label_length(label, level), label);

    const meros_residue_id *ids = ids_of(&d->work->chains, piece->chain);
    const int32_t *positions = meros_piece_positions(d->pieces, p);
    d->aligned.size = 0;
    meros_residue_id_print(&d->aligned, ids[positions[match->aligned.first]]);
    meros_buffer_print(&d->aligned, "-");
    meros_residue_id_print(&d->aligned, ids[positions[match->aligned.end ? match->aligned.end - 1 : 0]]);
    if (d->aligned.failed) return meros_out_of_memory(err);

    row.text[ROW_ALIGNED] = d->aligned.data;
    row.text[ROW_TARGET] = target.name;
    row.text[ROW_TARGET_LABEL] = label;
    row.text[ROW_CATH] = meros_is_hit(row.numbers.verdict) ? cath : NULL;
    meros_row_numbers *n = &row.numbers;
    n->t_len = match->length;
    n->ali_len = match->ali_len;
    n->identity = match->vote.identity;
    n->t_first = match->target_aligned.first + 1;
    n->t_last = match->target_aligned.end;
    n->confidence = piece->call.level[level];
    n->superfamily = piece->call.level[MEROS_SUPERFAMILY];
    n->fold = piece->call.level[MEROS_TOPOLOGY];
    n->evalue = match->evalue;
    n->q_tm = match->vote.q_tm;
    n->t_tm = match->vote.t_tm;
    n->rmsd = match->rmsd;
    n->cosine = match->vote.cosine;
    return write_row(d, p, row, err);
}

/* `number` is 0 for a chain that the user gave as one domain, which keeps its name. */
static meros_status write_domain(describer *d, int32_t p, int32_t number, meros_row row, meros_error *err)
{
    const meros_piece *piece = meros_piece_at(d->pieces, p);
    const meros_chains *chains = &d->work->chains;
    const meros_residue_id *ids = ids_of(chains, piece->chain);
    const int32_t *owner = d->owner + chains->offset[piece->chain], chain_length = row.numbers.chain_length;
    d->name.size = d->chopping.size = d->positions.size = 0;
    meros_buffer_print(&d->name, "%s", row.text[ROW_CHAIN]);
    if (number) meros_buffer_print(&d->name, "_merizo_%02d", number);
    meros_chopping_print(&d->chopping, ids, owner, chain_length, p + 1);
    if (!numbers_are_coordinates(ids, chain_length))
        meros_chopping_print(&d->positions, NULL, owner, chain_length, p + 1);
    if (d->name.failed || d->chopping.failed || d->positions.failed) return meros_out_of_memory(err);
    row.text[ROW_DOMAIN] = d->name.data;
    row.text[ROW_CHOPPING] = d->chopping.data;
    row.text[ROW_POSITIONS] = d->positions.size ? d->positions.data : NULL;
    row.numbers.length = meros_piece_length(d->pieces, p);
    row.numbers.verdict = meros_verdict_of(piece, row.numbers.length);
    row.numbers.cut = piece->cut;
    row.numbers.plddt = piece->plddt;
    row.numbers.segment_confidence = segment_confidence(d, p);
    const bool names_target =
        row.numbers.verdict <= MEROS_UNMATCHED && piece->call.level[MEROS_TOPOLOGY] >= MEROS_LIKELY;
    return (names_target ? write_target : write_row)(d, p, row, err);
}

/* Domains that the user gave keep their numbers. */
static void renumber(const describer *d, int32_t *domain, const int32_t *owner, int32_t length)
{
    for (int32_t r = 0, count = 0; r < length; r++) {
        const int32_t p = owner[r] - 1, first = p < 0 ? r : *meros_piece_positions(d->pieces, p);
        if (p < 0)
            domain[r] = 0;
        else if (meros_piece_at(d->pieces, p)->cut != MEROS_CUT_GIVEN)
            domain[r] = first == r ? ++count : domain[first];
    }
}

static meros_status describe_chain(describer *d, int32_t chain, meros_error *err)
{
    const meros_chains *chains = &d->work->chains;
    const int32_t *owner = d->owner + chains->offset[chain], length = meros_chain_length(chains, chain);
    int32_t *domain = d->work->domain + chains->offset[chain];
    if (*domain == MEROS_REFUSED_CHAIN) return MEROS_OK;
    renumber(d, domain, owner, length);
    if (d->report) meros_line_chain(&d->chain_lines, chains, chain);
    const meros_row row = row_of_chain(chains, chain);
    int32_t count = 0;
    for (int32_t r = 0; r < length; r++) {
        const int32_t p = owner[r] - 1;
        if (p < 0 || *meros_piece_positions(d->pieces, p) != r) continue;
        count++;
        if (write_domain(d, p, domain[r], row, err)) return err->status;
    }
    for (int32_t r = 0; r < length; r++)
        if (owner[r] && !domain[r]) domain[r] = 1; /* a chain that was kept whole */
    return count ? MEROS_OK : write_row(d, -1, row, err);
}

meros_status meros_describe_domains(FILE *rows, meros_work *work, const meros_pieces *pieces,
                                    const meros_database *database, const meros_report *report, meros_error *err)
{
    const meros_chains *chains = &work->chains;
    describer d = {rows,     work,   pieces,
                   database, report, .owner = calloc(chains->offset[chains->count], sizeof *d.owner)};
    if (!d.owner) return meros_out_of_memory(err);
    for (int32_t p = 0; p < pieces->count; p++) {
        const meros_piece *piece = meros_piece_at(pieces, p);
        for (int32_t i = 0; piece->is_domain && i < meros_piece_length(pieces, p); i++)
            d.owner[chains->offset[piece->chain] + meros_piece_positions(pieces, p)[i]] = p + 1;
    }
    meros_status status = MEROS_OK;
    for (int32_t c = 0; !status && c < chains->count; c++) status = describe_chain(&d, c, err);
    free(d.owner);
    free(d.name.data);
    free(d.chopping.data);
    free(d.positions.data);
    free(d.aligned.data);
    free(d.chain_lines.data);
    free(d.domain_lines.data);
    return status;
}

void meros_describe_refusals(FILE *rows, const meros_refusals *refusals)
{
    for (int64_t i = 0; i < meros_refusals_count(refusals); i++) {
        const meros_refusal *refusal = meros_refusals_at(refusals, i);
        const meros_row row = {
            .numbers = {.entry = refusal->entry, .is_refusal = true},
            .text = {[ROW_FILE] = refusal->file, [ROW_MEMBER] = refusal->member, [ROW_CAUSE] = refusal->cause}};
        meros_row_write(rows, row);
    }
}
