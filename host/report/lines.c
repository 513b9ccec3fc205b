/* host/report/lines.c - values go by position and not by name, since a proteome has half a million lines. */
#include "host/report/lines.h"

#include <ctype.h>
#include <stdlib.h>

#include "host/report/packed.h"
#include "host/report/palette.h"
#include "io/chopping.h"
#include "io/json.h"

static void put(meros_buffer *lines, const char *text)
{
    meros_buffer_append(lines, text, strlen(text));
}

static bool is_plain(meros_span text)
{
    for (size_t i = 0; i < text.length; i++)
        if ((uint8_t)text.at[i] < ' ' || (uint8_t)text.at[i] > '~' || strchr("\"\\<&", text.at[i])) return false;
    return true;
}

static void put_escaped(meros_buffer *lines, meros_span text)
{
    char *copy = strndup(text.at, text.length);
    json_t *value = copy ? meros_json_text(copy) : NULL;
    char *json = json_dumps(value, JSON_ENCODE_ANY | JSON_ENSURE_ASCII);
    lines->failed |= !json;
    for (const char *c = json; c && *c; c++) meros_buffer_print(lines, *c == '<' || *c == '&' ? "\\u%04x" : "%c", *c);
    free(json);
    json_decref(value);
    free(copy);
}

/* This and the next two end with the comma that end_line takes back. */
static void put_span(meros_buffer *lines, meros_span text)
{
    if (is_plain(text)) {
        put(lines, "\"");
        meros_buffer_append(lines, text.at, text.length);
        put(lines, "\"");
    } else {
        put_escaped(lines, text);
    }
    put(lines, ",");
}

static void put_text(meros_buffer *lines, const char *text)
{
    put_span(lines, meros_span_of(text));
}

static void put_thousandths(meros_buffer *lines, double value)
{
    if (isfinite(value))
        meros_buffer_print(lines, "%ld,", lround(1000 * value));
    else
        put(lines, "null,");
}

static void end_line(meros_buffer *lines)
{
    lines->size -= !lines->failed;
    put(lines, "]\n");
}

/* Without their folders, as a report is for sending to others. */
static void put_databases(meros_buffer *lines, const char *paths)
{
    meros_buffer names = {0};
    for (size_t length; *paths; paths += length) {
        length = strcspn(paths, ",/");
        length += paths[length] != 0;
        if (paths[length - 1] != '/') meros_buffer_append(&names, paths, length);
    }
    lines->failed |= names.failed;
    put_span(lines, names.size ? (meros_span){names.data, names.size} : meros_span_of(""));
    free(names.data);
}

void meros_line_run(meros_buffer *lines, const char *command, const char *database)
{
    put(lines, "R[");
    put_text(lines, MEROS_VERSION);
    put_text(lines, command);
    put_databases(lines, database ? database : "");
    for (int32_t n = 1; n <= MEROS_COLOURS; n++) meros_buffer_print(lines, "\"#%06x\",", meros_domain_colour(n));
    end_line(lines);
}

/* Each residue whose id is not the number after the last one's. */
static void put_numbering(meros_buffer *lines, const meros_residue_id *ids, int32_t length)
{
    for (int32_t i = 0; i < length; i++) {
        const bool has_code = isalpha((unsigned char)ids[i].insertion);
        if (!has_code && ids[i].number - 1LL == (i ? ids[i - 1].number : 0)) continue;
        meros_buffer_print(lines, "[%d,%d,\"%.*s\"],", i, ids[i].number, has_code, &ids[i].insertion);
    }
}

void meros_line_chain(meros_buffer *lines, const meros_chains *chains, int32_t chain)
{
    const meros_chain_label *label = &chains->label[chain];
    const int64_t first = chains->offset[chain];
    const int32_t length = meros_chain_length(chains, chain);
    put(lines, "C[");
    put_text(lines, label->name);
    put_text(lines, label->protein.accession);
    put_text(lines, label->protein.gene);
    meros_buffer_print(lines, "%d,%d,", label->protein.fragment, length);
    put_thousandths(lines, label->has_plddt ? meros_chain_mean(chains, chain, chains->plddt) / 100 : NAN);
    put_numbering(lines, chains->residue + first, length);
    end_line(lines);
    put(lines, "S\"");
    meros_pack_residues(lines, length, chains->ca + 3 * first, chains->sequence + first, chains->plddt + first);
    put(lines, "\"\n");
}

static double domain_mean(const float *values, const int32_t *domain, int32_t length, int32_t number)
{
    double sum = 0;
    int32_t count = 0;
    for (int32_t i = 0; i < length; i++)
        if (!domain || domain[i] == number) sum += values[i], count++;
    return sum / count;
}

static bool is_numbered_by_position(const meros_residue_id *ids, int32_t length)
{
    for (int32_t i = 0; i < length; i++)
        if (ids[i].number != i + 1 || ids[i].insertion) return false;
    return true;
}

static void put_chopping(meros_buffer *lines, const meros_residue_id *ids, const int32_t *domain, int32_t length,
                         int32_t number)
{
    put(lines, "\"");
    meros_chopping_print(lines, ids, domain, length, number);
    put(lines, "\",");
}

void meros_line_domain(meros_buffer *lines, const meros_work *work, int32_t chain, int32_t number)
{
    const meros_chains *chains = &work->chains;
    const int64_t first = chains->offset[chain];
    const int32_t length = meros_chain_length(chains, chain), *domain = number ? work->domain + first : NULL;
    const bool has_plddt = chains->label[chain].has_plddt;
    meros_buffer_print(lines, "D[%d,", number);
    put_thousandths(lines, has_plddt ? domain_mean(chains->plddt + first, domain, length, number) / 100 : NAN);
    put_thousandths(lines, work->confidence ? domain_mean(work->confidence + first, domain, length, number) : NAN);
    put_chopping(lines, chains->residue + first, domain, length, number);
    if (!is_numbered_by_position(chains->residue + first, length)) put_chopping(lines, NULL, domain, length, number);
    end_line(lines);
}

void meros_line_kept(meros_buffer *lines, const char *chopping)
{
    meros_buffer_print(lines, "K\"%s\"\n", chopping);
}

void meros_line_assignment(meros_buffer *lines, const meros_assignment_text *assignment)
{
    put(lines, "A[");
    put_text(lines, assignment->status);
    put_text(lines, assignment->target);
    put_text(lines, assignment->code);
    put_thousandths(lines, assignment->confidence);
    end_line(lines);
}

void meros_line_hit(meros_buffer *lines, const meros_findings *findings, const meros_candidate *candidate,
                    int32_t query_length)
{
    const meros_alignment *alignment = &findings->comparisons.results[candidate->comparison];
    meros_buffer_print(lines, "H[%lld,", (long long)candidate->row);
    const float values[] = {alignment->q_tm,   alignment->t_tm,        alignment->rmsd,
                            candidate->cosine, candidate->superfamily, candidate->fold};
    for (size_t v = 0; v < sizeof values / sizeof *values; v++) put_thousandths(lines, values[v]);
    meros_buffer_print(lines, isfinite(candidate->evalue) ? "%.2g,\"" : "null,\"", candidate->evalue);
    meros_pack_alignment(lines, &alignment->q_transform,
                         meros_comparisons_partner(&findings->comparisons, candidate->comparison), query_length);
    put(lines, "\"]\n");
}

void meros_line_match(meros_buffer *lines, const meros_chain_matches *found, const meros_chain_match *match,
                      int64_t first_row)
{
    const meros_partner *partners = (const meros_partner *)found->partners.data + match->first_partner;
    meros_buffer_print(lines, "M[%d,%lld,%d,", match->category, (long long)first_row, match->hit_domains);
    for (int32_t q = 0; q < match->query.count; q++)
        meros_buffer_print(lines, "[%lld,%ld],", (long long)(partners[q].row - first_row),
                           lround(1000.0 * partners[q].score / MEROS_SCORE_UNIT));
    end_line(lines);
}

void meros_line_more(meros_buffer *lines, const char *what)
{
    meros_buffer_print(lines, "O\"%s\"\n", what);
}

void meros_line_joined(meros_buffer *lines)
{
    put(lines, "J\n");
}

/* Of each level of the label. */
static void put_names(meros_buffer *lines, const meros_cath_names *names, char *label)
{
    for (char *dot = label + strlen(label); dot; dot = strrchr(label, '.')) {
        *dot = 0;
        const meros_span name = meros_cath_name(names, label);
        if (!name.length) continue;
        put(lines, "=N[");
        put_text(lines, label);
        put_span(lines, name);
        end_line(lines);
    }
}

meros_status meros_line_target(meros_buffer *lines, const meros_database *database, const meros_cath_names *names,
                               int64_t row, meros_error *err)
{
    meros_database_about about;
    meros_database_trace trace;
    char label[MEROS_LABEL_BYTES];
    if (meros_database_get_about(database, row, &about, err) || meros_database_get_trace(database, row, &trace, err) ||
        meros_database_get_label(database, row, label, err))
        return err->status;
    meros_buffer_print(lines, "=T[%lld,", (long long)row);
    const char *const texts[] = {about.name, about.chain, label, about.chopping, about.positions};
    for (size_t t = 0; t < sizeof texts / sizeof *texts; t++) put_text(lines, texts[t]);
    meros_buffer_print(lines, "%d,\"", about.chain_length);
    meros_pack_residues(lines, trace.length, trace.ca, trace.sequence, NULL);
    put(lines, "\"]\n");
    put_names(lines, names, label);
    return MEROS_OK;
}
