/* host/commands/hit_tables.c - filters the ranked candidates, and looks up what the columns need. */
#include "host/commands/hit_tables.h"

meros_status meros_hit_tables_choose(meros_hit_tables *tables, const char *suffixes[MEROS_MOST_TABLES],
                                     meros_error *err)
{
    const meros_settings *settings = tables->results->session->settings;
    if (settings->metadata_json && settings->shard.count)
        return meros_fail(err, MEROS_E_USAGE, "--metadata_json cannot be merged from shards; use the metadata column");
    suffixes[MEROS_HITS] = "_search.tsv";
    if (settings->report_insignificant) suffixes[MEROS_INSIGNIFICANT] = "_search_insignificant.tsv";
    if (settings->metadata_json) suffixes[MEROS_METADATA] = "_search.tsv.hit_metadata.json";
    return meros_hit_format_parse(&tables->format, tables->cuts_chains ? MEROS_DOMAIN_HITS : MEROS_SEARCH_HITS,
                                  settings->format, err);
}

void meros_hit_tables_start(meros_hit_tables *tables)
{
    const meros_output *output = tables->results->output;
    if (output[MEROS_METADATA].file) fputc('[', output[MEROS_METADATA].file);
    if (!tables->results->session->settings->headers) return;
    if (output[MEROS_INSIGNIFICANT].file) meros_write_hit_header(output[MEROS_INSIGNIFICANT].file, &tables->format);
    meros_write_hit_header(output[MEROS_HITS].file, &tables->format);
}

static meros_status write_hit(meros_hit_tables *tables, const meros_work *work, const meros_findings *findings,
                              const meros_candidate *candidate, int table, meros_error *err)
{
    meros_database_about target;
    if (meros_database_get_about(tables->results->session->database, candidate->row, &target, err)) return err->status;
    const meros_chains *queries = tables->cuts_chains ? &work->domains : &work->chains;
    const meros_chain_label *query = &queries->label[candidate->query];
    meros_hit hit = {.query = query->name,
                     .target = target.name,
                     .q_len = meros_chain_length(queries, candidate->query),
                     .t_len = candidate->length,
                     .alignment = &findings->comparisons.results[candidate->comparison],
                     .partner = meros_comparisons_partner(&findings->comparisons, candidate->comparison),
                     .emb_rank = candidate->nearness,
                     .emb_score = candidate->cosine,
                     .t_chain = target.chain,
                     .t_chopping = target.chopping,
                     .metadata = target.metadata};
    if (tables->cuts_chains) {
        const meros_origin *origin = meros_work_origin(work, candidate->query);
        hit.chopping = meros_work_text(work, origin->chopping);
        hit.confidence = origin->confidence;
        hit.plddt = meros_chain_mean(queries, candidate->query, queries->plddt);
    }
    meros_write_hit(meros_results_rows(tables->results, table, query->entry), &tables->format, &hit);
    FILE *metadata = tables->results->output[MEROS_METADATA].file;
    if (table == MEROS_HITS && metadata) {
        fputs(tables->hits ? ",\n" : "\n", metadata);
        meros_write_metadata(metadata, target.metadata);
    }
    tables->hits += table == MEROS_HITS;
    return MEROS_OK;
}

int meros_hit_table_of(const meros_settings *settings, const meros_findings *findings, const meros_candidate *candidate)
{
    const meros_alignment *alignment = &findings->comparisons.results[candidate->comparison];
    if (!meros_covers(alignment->ali_len, candidate->length, settings->min_coverage)) return -1;
    return fmaxf(alignment->q_tm, alignment->t_tm) >= settings->min_tm ? MEROS_HITS : MEROS_INSIGNIFICANT;
}

meros_status meros_hit_tables_write(meros_hit_tables *tables, const meros_work *work, const meros_findings *findings,
                                    meros_error *err)
{
    const meros_settings *settings = tables->results->session->settings;
    const meros_candidate *candidates = findings->candidates.data;
    int32_t shown[MEROS_MOST_TABLES] = {0};
    for (int64_t c = 0; c < meros_findings_count(findings); c++) {
        if (c && candidates[c].query != candidates[c - 1].query) memset(shown, 0, sizeof shown);
        const int table = meros_hit_table_of(settings, findings, &candidates[c]);
        if (table < 0 || !tables->results->output[table].file || shown[table] == settings->top_k) continue;
        tables->queries_with_hits += table == MEROS_HITS && !shown[table];
        shown[table]++;
        if (write_hit(tables, work, findings, &candidates[c], table, err)) return err->status;
    }
    return MEROS_OK;
}

void meros_hit_tables_end(meros_hit_tables *tables)
{
    FILE *metadata = tables->results->output[MEROS_METADATA].file;
    if (metadata) fputs("\n]\n", metadata);
}
