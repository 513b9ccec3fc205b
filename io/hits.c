/* io/hits.c - Merizo-search's columns and decimals, and ours for the alignment itself. */
#include "io/hits.h"

#include <math.h>

#include "io/table.h"

typedef enum {
    QUERY,
    TARGET,
    Q_LEN,
    T_LEN,
    ALI_LEN,
    SEQ_ID,
    Q_TM,
    T_TM,
    MAX_TM,
    RMSD,
    CIGAR,
    Q_TRANSFORM,
    T_TRANSFORM,
    EMB_RANK,
    EMB_SCORE,
    METADATA,
    T_CHAIN,
    T_CHOPPING,
    CHOPPING,
    CONF,
    PLDDT,
    COLUMNS
} column;

static const char *const column_names[COLUMNS] = {
    [QUERY] = "query",
    [TARGET] = "target",
    [Q_LEN] = "q_len",
    [T_LEN] = "t_len",
    [ALI_LEN] = "ali_len",
    [SEQ_ID] = "seq_id",
    [Q_TM] = "q_tm",
    [T_TM] = "t_tm",
    [MAX_TM] = "max_tm",
    [RMSD] = "rmsd",
    [CIGAR] = "cigar",
    [Q_TRANSFORM] = "q_transform",
    [T_TRANSFORM] = "t_transform",
    [EMB_RANK] = "emb_rank",
    [EMB_SCORE] = "emb_score",
    [METADATA] = "metadata",
    [T_CHAIN] = "t_chain",
    [T_CHOPPING] = "t_chopping",
    [CHOPPING] = "chopping",
    [CONF] = "conf",
    [PLDDT] = "plddt",
};

static const struct {
    column end; /* of the columns that it has */
    const char *defaults;
} tables[] = {
    [MEROS_ALIGNMENTS] = {EMB_RANK, "query,target,q_tm,t_tm,ali_len,rmsd,seq_id"},
    [MEROS_SEARCH_HITS] = {CHOPPING,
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
    char known[256], *at = known;
    for (column c = 0; c < end; c++) at = stpcpy(stpcpy(at, c ? "," : ""), column_names[c]);
    return meros_fail(err, MEROS_E_USAGE, "--format: no column '%.*s' here; choose from %s", (int)name.length, name.at,
                      known);
}

meros_status meros_hit_format_parse(meros_hit_format *format, meros_hit_table table, const char *names,
                                    meros_error *err)
{
    *format = (meros_hit_format){0};
    for (const char *at = names ? names : tables[table].defaults;; at++) {
        const size_t length = strcspn(at, ",");
        const meros_span name = meros_span_trim((meros_span){at, length});
        column c = 0;
        while (c < tables[table].end && !meros_span_is(name, column_names[c])) c++;
        if (c == tables[table].end) return unknown_column(name, tables[table].end, err);
        if (format->count == MEROS_MAX_COLUMNS)
            return meros_fail(err, MEROS_E_USAGE, "--format: more than %d columns", MEROS_MAX_COLUMNS);
        format->column[format->count++] = c;
        format->needs_partners |= c == CIGAR;
        at += length;
        if (!*at) return MEROS_OK;
    }
}

void meros_write_hit_header(FILE *file, const meros_hit_format *format)
{
    for (int i = 0; i < format->count; i++) {
        const column c = format->column[i];
        fprintf(file, "%s%s%c", c == CONF || c == PLDDT ? "dom_" : "", column_names[c],
                i + 1 < format->count ? '\t' : '\n');
    }
}

static void write_run(FILE *file, int32_t length, char operation)
{
    if (length > 0) fprintf(file, "%d%c", length, operation);
}

/* Over the whole of both chains: M pairs residues, I passes over the query's, D over the target's. */
static void write_cigar(FILE *file, const meros_hit *hit)
{
    for (int32_t q = 0, t = 0; q < hit->q_len || t < hit->t_len;) {
        const int32_t gap_start = q;
        while (q < hit->q_len && hit->partner[q] < 0) q++;
        write_run(file, q - gap_start, 'I');
        const int32_t next_t = q < hit->q_len ? hit->partner[q] : hit->t_len, match_start = q;
        write_run(file, next_t - t, 'D');
        for (t = next_t; q < hit->q_len && hit->partner[q] == t; q++) t++;
        write_run(file, q - match_start, 'M');
    }
}

/* The rotation by rows, then the translation. Nine digits give each float back exactly. */
static void write_transform(FILE *file, const meros_transform *transform)
{
    for (int i = 0; i < 9; i++) fprintf(file, "%.9g,", transform->rotation[i / 3][i % 3]);
    fprintf(file, "%.9g,%.9g,%.9g", transform->translation[0], transform->translation[1], transform->translation[2]);
}

void meros_write_metadata(FILE *file, meros_span metadata)
{
    if (!metadata.length) metadata = meros_span_of("{ }");
    fwrite(metadata.at, 1, metadata.length, file);
}

static void write_column(FILE *file, column c, const meros_hit *hit)
{
    const meros_alignment *a = hit->alignment;
    switch (c) {
    // clang-format off
    case QUERY:       meros_write_cell(file, hit->query); break;
    case TARGET:      meros_write_cell(file, hit->target); break;
    case Q_LEN:       fprintf(file, "%d", hit->q_len); break;
    case T_LEN:       fprintf(file, "%d", hit->t_len); break;
    case ALI_LEN:     fprintf(file, "%d", a->ali_len); break;
    case SEQ_ID:      fprintf(file, "%.4f", a->ali_len ? (double)a->identical / a->ali_len : 0); break;
    case Q_TM:        fprintf(file, "%.4f", a->q_tm); break;
    case T_TM:        fprintf(file, "%.4f", a->t_tm); break;
    case MAX_TM:      fprintf(file, "%.4f", fmaxf(a->q_tm, a->t_tm)); break;
    case RMSD:        fprintf(file, "%.2f", a->rmsd); break;
    case CIGAR:       write_cigar(file, hit); break;
    case Q_TRANSFORM: write_transform(file, &a->q_transform); break;
    case T_TRANSFORM: write_transform(file, &a->t_transform); break;
    case EMB_RANK:    fprintf(file, "%d", hit->emb_rank); break;
    case EMB_SCORE:   fprintf(file, "%.4f", hit->emb_score); break;
    case METADATA:    meros_write_metadata(file, hit->metadata); break;
    case T_CHAIN:     meros_write_cell(file, hit->t_chain); break;
    case T_CHOPPING:  fputs(hit->t_chopping, file); break;
    case CHOPPING:    fputs(hit->chopping, file); break;
    case CONF:        fprintf(file, "%.4f", hit->confidence); break;
    case PLDDT:       fprintf(file, "%.4f", hit->plddt); break;
    case COLUMNS:     break;
        // clang-format on
    }
}

void meros_write_hit(FILE *file, const meros_hit_format *format, const meros_hit *hit)
{
    for (int i = 0; i < format->count; i++) {
        write_column(file, format->column[i], hit);
        fputc(i + 1 < format->count ? '\t' : '\n', file);
    }
}
