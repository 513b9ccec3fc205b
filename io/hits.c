/* io/hits.c - Merizo-search's columns and decimals, Foldseek's columns, and ours. */
#include "io/hits.h"

#include <math.h>

#include "io/cell.h"
#include "io/chopping.h"

/* In the order of the first kind of table that has them. */
// clang-format off
typedef enum {
    QUERY, TARGET, Q_LEN, T_LEN, ALI_LEN, SEQ_ID, Q_TM, T_TM, MAX_TM, RMSD, Q_TRANSFORM, T_TRANSFORM, U, T, NIDENT,
    MISMATCH, QSEQ, TSEQ, QCA, TCA,
    CIGAR, QALN, TALN, QSTART, QEND, TSTART, TEND, QCOV, TCOV, ALNLEN, GAPOPEN, FIDENT, PIDENT, ALNTMSCORE,
    LDDT, P_SUPERFAMILY, P_FOLD, SCORE, BITS,
    EVALUE, EMB_RANK, EMB_SCORE, METADATA, T_CHAIN, T_CHOPPING,
    CHOPPING, CONF, PLDDT,
    COLUMNS,
    FIRST_WITH_PARTNERS = CIGAR, FIRST_WITH_RATING = LDDT, FIRST_OF_SEARCHES = EVALUE, FIRST_OF_DOMAINS = CHOPPING
} column;

/* A column's first name here is its usual one; a second is Foldseek's. */
static const struct {
    const char *name;
    column shows;
} names[] = {
    {"query", QUERY}, {"target", TARGET}, {"q_len", Q_LEN}, {"qlen", Q_LEN}, {"t_len", T_LEN}, {"tlen", T_LEN},
    {"ali_len", ALI_LEN}, {"seq_id", SEQ_ID}, {"q_tm", Q_TM}, {"qtmscore", Q_TM}, {"t_tm", T_TM}, {"ttmscore", T_TM},
    {"max_tm", MAX_TM}, {"rmsd", RMSD}, {"q_transform", Q_TRANSFORM}, {"t_transform", T_TRANSFORM}, {"u", U}, {"t", T},
    {"nident", NIDENT}, {"mismatch", MISMATCH}, {"qseq", QSEQ}, {"tseq", TSEQ}, {"qca", QCA}, {"tca", TCA},
    {"cigar", CIGAR}, {"qaln", QALN}, {"taln", TALN}, {"qstart", QSTART}, {"qend", QEND}, {"tstart", TSTART},
    {"tend", TEND}, {"qcov", QCOV}, {"tcov", TCOV}, {"alnlen", ALNLEN}, {"gapopen", GAPOPEN}, {"fident", FIDENT},
    {"pident", PIDENT}, {"alntmscore", ALNTMSCORE},
    {"lddt", LDDT}, {"p_superfamily", P_SUPERFAMILY}, {"prob", P_SUPERFAMILY}, {"p_fold", P_FOLD}, {"score", SCORE},
    {"bits", BITS},
    {"evalue", EVALUE}, {"emb_rank", EMB_RANK}, {"emb_score", EMB_SCORE}, {"metadata", METADATA}, {"t_chain", T_CHAIN},
    {"t_chopping", T_CHOPPING},
    {"chopping", CHOPPING}, {"conf", CONF}, {"plddt", PLDDT},
};
// clang-format on

enum { NAMES = sizeof names / sizeof *names };

static const char FOLDSEEK[] = "query,target,fident,alnlen,mismatch,gapopen,qstart,qend,tstart,tend,evalue,bits";

static const struct {
    column end; /* of the columns that it has */
    const char *defaults;
} tables[] = {
    [MEROS_ALIGNMENTS] = {FIRST_OF_SEARCHES, "query,target,q_tm,t_tm,ali_len,rmsd,seq_id"},
    [MEROS_SEARCH_HITS] = {FIRST_OF_DOMAINS,
                           "query,emb_rank,target,emb_score,q_len,t_len,ali_len,seq_id,q_tm,t_tm,max_tm,rmsd,metadata"},
    [MEROS_DOMAIN_HITS] = {COLUMNS, "query,chopping,conf,plddt,emb_rank,target,emb_score,q_len,t_len,ali_len,seq_id,"
                                    "q_tm,t_tm,max_tm,rmsd,metadata"},
};

const char *meros_default_columns(meros_hit_table table)
{
    return tables[table].defaults;
}

static meros_status unknown_column(meros_span name, column end, meros_error *err)
{
    char known[NAMES * sizeof "p_superfamily"], *at = known;
    for (int n = 0; n < NAMES && names[n].shows < end; n++) at = stpcpy(stpcpy(at, n ? "," : ""), names[n].name);
    return meros_fail(err, MEROS_E_USAGE, "--format: no column '%.*s' here; choose from %s", (int)name.length, name.at,
                      known);
}

static meros_status add_columns(meros_hit_format *format, column end, const char *list, meros_error *err)
{
    for (const char *at = list;; at++) {
        const size_t length = strcspn(at, ",");
        const meros_span name = meros_span_trim((meros_span){at, length});
        int n = 0;
        while (n < NAMES && !meros_span_is(name, names[n].name)) n++;
        if (n == NAMES || names[n].shows >= end) return unknown_column(name, end, err);
        if (format->count == MEROS_MAX_COLUMNS)
            return meros_fail(err, MEROS_E_USAGE, "--format: more than %d columns", MEROS_MAX_COLUMNS);
        format->column[format->count++] = n;
        format->needs_partners |= names[n].shows >= FIRST_WITH_PARTNERS && names[n].shows < FIRST_WITH_RATING;
        format->needs_rating |= names[n].shows >= FIRST_WITH_RATING && names[n].shows < FIRST_OF_SEARCHES;
        at += length;
        if (!*at) return MEROS_OK;
    }
}

meros_status meros_hit_format_parse(meros_hit_format *format, meros_hit_table table, const char *list, meros_error *err)
{
    *format = (meros_hit_format){0};
    const size_t first = list ? strcspn(list, ",") : 0;
    if (!list || !meros_span_is(meros_span_trim((meros_span){list, first}), "foldseek"))
        return add_columns(format, tables[table].end, list ? list : tables[table].defaults, err);
    if (add_columns(format, tables[table].end, FOLDSEEK, err)) return err->status;
    return list[first] ? add_columns(format, tables[table].end, list + first + 1, err) : MEROS_OK;
}

void meros_write_hit_header(FILE *file, const meros_hit_format *format)
{
    for (int i = 0; i < format->count; i++) {
        const column c = names[format->column[i]].shows;
        fprintf(file, "%s%s%c", c == CONF || c == PLDDT ? "dom_" : "", names[format->column[i]].name,
                i + 1 < format->count ? '\t' : '\n');
    }
}

/* Nine digits give each float back exactly. */
static void write_exactly(FILE *file, const float *values, int count, const char *end)
{
    for (int i = 0; i < count; i++) fprintf(file, "%.9g%s", values[i], i + 1 < count ? "," : end);
}

/* The rotation by rows, then the translation. */
static void write_transform(FILE *file, meros_transform transform, bool rotation, bool translation)
{
    for (int row = 0; rotation && row < 3; row++)
        write_exactly(file, transform.rotation[row], 3, row < 2 || translation ? "," : "");
    if (translation) write_exactly(file, transform.translation, 3, "");
}

static void write_coordinates(FILE *file, const meros_database_trace *trace)
{
    for (int32_t i = 0; i < 3 * trace->length; i++) fprintf(file, i ? ",%.3f" : "%.3f", trace->ca[i]);
}

static void write_share(FILE *file, double part, int32_t whole)
{
    fprintf(file, "%.4f", whole ? part / whole : 0);
}

/* Whoever made the database could have put any text there. */
static void write_stored_chopping(FILE *file, const char *chopping)
{
    if (meros_chopping_is_well_formed(meros_span_of(chopping)))
        fputs(chopping, file);
    else
        meros_write_cell(file, chopping);
}

void meros_write_metadata(FILE *file, meros_span metadata)
{
    if (!metadata.length) metadata = meros_span_of("{ }");
    fwrite(metadata.at, 1, metadata.length, file);
}

static void write_column(FILE *file, column c, const meros_hit *hit, const meros_extent *e)
{
    const meros_aligned_chains *pair = &hit->pair;
    const meros_alignment *a = pair->alignment;
    switch (c) {
    // clang-format off
    case QUERY:         meros_write_cell(file, hit->query); break;
    case TARGET:        meros_write_cell(file, hit->target); break;
    case Q_LEN:         fprintf(file, "%d", pair->query.length); break;
    case T_LEN:         fprintf(file, "%d", pair->target.length); break;
    case ALI_LEN:       fprintf(file, "%d", a->ali_len); break;
    case SEQ_ID:        write_share(file, a->identical, a->ali_len); break;
    case Q_TM:          fprintf(file, "%.4f", a->q_tm); break;
    case T_TM:          fprintf(file, "%.4f", a->t_tm); break;
    case MAX_TM:        fprintf(file, "%.4f", fmaxf(a->q_tm, a->t_tm)); break;
    case RMSD:          fprintf(file, "%.2f", a->rmsd); break;
    case Q_TRANSFORM:   write_transform(file, a->q_transform, true, true); break;
    case T_TRANSFORM:   write_transform(file, a->t_transform, true, true); break;
    case U:             write_transform(file, meros_inverse(&a->q_transform), true, false); break;
    case T:             write_transform(file, meros_inverse(&a->q_transform), false, true); break;
    case NIDENT:        fprintf(file, "%d", a->identical); break;
    case MISMATCH:      fprintf(file, "%d", a->ali_len - a->identical); break;
    case QSEQ:          fwrite(pair->query.sequence, 1, pair->query.length, file); break;
    case TSEQ:          fwrite(pair->target.sequence, 1, pair->target.length, file); break;
    case QCA:           write_coordinates(file, &pair->query); break;
    case TCA:           write_coordinates(file, &pair->target); break;
    case CIGAR:         meros_write_cigar(file, pair); break;
    case QALN:          meros_write_gapped(file, pair, false); break;
    case TALN:          meros_write_gapped(file, pair, true); break;
    case QSTART:        fprintf(file, "%d", e->q_start); break;
    case QEND:          fprintf(file, "%d", e->q_end); break;
    case TSTART:        fprintf(file, "%d", e->t_start); break;
    case TEND:          fprintf(file, "%d", e->t_end); break;
    case QCOV:          write_share(file, e->q_end - e->q_start + (e->columns > 0), pair->query.length); break;
    case TCOV:          write_share(file, e->t_end - e->t_start + (e->columns > 0), pair->target.length); break;
    case ALNLEN:        fprintf(file, "%d", e->columns); break;
    case GAPOPEN:       fprintf(file, "%d", e->gaps); break;
    case FIDENT:        write_share(file, a->identical, e->columns); break;
    case PIDENT:        write_share(file, 100.0 * a->identical, e->columns); break;
    case ALNTMSCORE:    fprintf(file, "%.4f", meros_extent_tm(pair, e)); break;
    case LDDT:          fprintf(file, "%.4f", hit->lddt); break;
    case P_SUPERFAMILY: fprintf(file, "%.4f", hit->superfamily); break;
    case P_FOLD:        fprintf(file, "%.4f", hit->fold); break;
    case SCORE:         fprintf(file, "%.4f", hit->score); break;
    case BITS:          fprintf(file, "%ld", lroundf(100 * hit->score)); break;
    case EVALUE:        fprintf(file, "%.3E", hit->evalue); break;
    case EMB_RANK:      fprintf(file, "%d", hit->emb_rank); break;
    case EMB_SCORE:     fprintf(file, "%.4f", hit->emb_score); break;
    case METADATA:      meros_write_metadata(file, hit->metadata); break;
    case T_CHAIN:       meros_write_cell(file, hit->t_chain); break;
    case T_CHOPPING:    write_stored_chopping(file, hit->t_chopping); break;
    case CHOPPING:      fputs(hit->chopping, file); break;
    case CONF:          fprintf(file, "%.4f", hit->confidence); break;
    case PLDDT:         fprintf(file, "%.4f", hit->plddt); break;
    case COLUMNS:       break;
        // clang-format on
    }
}

void meros_write_hit(FILE *file, const meros_hit_format *format, const meros_hit *hit)
{
    const meros_extent extent = format->needs_partners ? meros_extent_of(&hit->pair) : (meros_extent){0};
    for (int i = 0; i < format->count; i++) {
        write_column(file, names[format->column[i]].shows, hit, &extent);
        fputc(i + 1 < format->count ? '\t' : '\n', file);
    }
}
