/* host/commands/hit_tables.c - filters the ranked candidates, and looks up what the columns need. */
#include "host/commands/hit_tables.h"

#include <stdlib.h>

#include "io/save/folder.h"
#include "io/save/structure.h"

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

/* QUERY_PLACE_TARGET, in which the place is the last number between underscores. Otherwise the first hit of a, on 2_b,
 * would share its file with the second of a_1, on b. NULL if memory ran out. */
static char *superposed_name(const meros_hit *hit, int32_t place)
{
    char *name = NULL;
    if (asprintf(&name, "%s_%d_%s", hit->query, place, hit->target) < 0) return NULL;
    for (char *word = name + strlen(name) - strlen(hit->target); *word; word++) {
        const size_t digits = word[-1] == '_' ? strspn(word, "0123456789") : 0;
        if (digits && word[digits] == '_') word[digits] = '-';
    }
    return name;
}

/* The target's trace, where it lies best on the query. */
static meros_status save_superposed(meros_folder *folder, const meros_hit *hit, int32_t place, meros_error *err)
{
    const meros_database_trace *target = &hit->pair.target;
    const meros_transform onto_query = meros_inverse(&hit->pair.alignment->q_transform);
    float *ca = malloc(target->length * sizeof(float[3]));
    char *name = ca ? superposed_name(hit, place) : NULL;
    if (!name) {
        free(ca);
        return meros_out_of_memory(err);
    }
    for (int64_t i = 0; i < target->length; i++) meros_move(ca + 3 * i, &onto_query, target->ca + 3 * i);
    const meros_structure_view view = {.length = target->length, .ca = ca, .sequence = target->sequence};
    const meros_structure_format format = meros_structure_format_for(&view);
    FILE *file = meros_folder_start(folder, name, format == MEROS_AS_PDB ? ".pdb" : ".cif");
    if (file) {
        meros_write_structure(file, &view, format);
        meros_folder_finish(folder, file);
    }
    free(name);
    free(ca);
    return MEROS_OK;
}

static int table_of(const meros_candidate *candidate)
{
    return candidate->standing == MEROS_SIGNIFICANT ? MEROS_HITS : MEROS_INSIGNIFICANT;
}

/* `folder` is NULL without --superposed. */
static meros_status write_hit(meros_hit_tables *tables, const meros_work *work, const meros_findings *findings,
                              const meros_candidate *candidate, meros_folder *folder, meros_error *err)
{
    const meros_database *database = tables->results->session->database;
    meros_database_about target;
    meros_database_trace trace;
    if (meros_database_get_about(database, candidate->row, &target, err) ||
        meros_database_get_trace(database, candidate->row, &trace, err))
        return err->status;
    const meros_chains *queries = tables->cuts_chains ? &work->domains : &work->chains;
    const meros_chain_label *query = &queries->label[candidate->query];
    const meros_batch batch = meros_chains_batch(queries);
    meros_hit hit = {.query = query->name,
                     .target = target.name,
                     .pair = {meros_batch_trace(&batch, candidate->query), trace,
                              &findings->comparisons.results[candidate->comparison],
                              meros_comparisons_partner(&findings->comparisons, candidate->comparison)},
                     .lddt = candidate->lddt,
                     .superfamily = candidate->superfamily,
                     .fold = candidate->fold,
                     .score = candidate->score,
                     .evalue = candidate->evalue,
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
    meros_write_hit(meros_results_rows(tables->results, table_of(candidate), query->entry), &tables->format, &hit);
    if (table_of(candidate) != MEROS_HITS) return MEROS_OK;
    FILE *metadata = tables->results->output[MEROS_METADATA].file;
    if (metadata) {
        fputs(tables->hits ? ",\n" : "\n", metadata);
        meros_write_metadata(metadata, target.metadata);
    }
    tables->hits++;
    tables->queries_with_hits += candidate->place == 1;
    return folder ? save_superposed(folder, &hit, candidate->place, err) : MEROS_OK;
}

static meros_status write_hits(meros_hit_tables *tables, const meros_work *work, const meros_findings *findings,
                               meros_folder *folder, meros_error *err)
{
    const meros_candidate *candidates = findings->candidates.data;
    for (int64_t c = 0; c < meros_findings_count(findings); c++) {
        const meros_candidate *candidate = &candidates[c];
        const bool is_shown = candidate->standing != MEROS_UNCOVERED && candidate->place &&
                              tables->results->output[table_of(candidate)].file;
        if (is_shown && write_hit(tables, work, findings, candidate, folder, err)) return err->status;
    }
    return MEROS_OK;
}

meros_status meros_hit_tables_write(meros_hit_tables *tables, const meros_work *work, const meros_findings *findings,
                                    meros_error *err)
{
    const meros_settings *settings = tables->results->session->settings;
    if (!settings->superposed) return write_hits(tables, work, findings, NULL, err);
    meros_folder folder;
    if (meros_folder_open(&folder, settings->superposed, err)) return err->status;
    meros_folder_share(&folder, settings->prefix);
    if (write_hits(tables, work, findings, &folder, err)) meros_folder_fail(&folder, err);
    return meros_folder_close(&folder, err);
}

void meros_hit_tables_end(meros_hit_tables *tables)
{
    FILE *metadata = tables->results->output[MEROS_METADATA].file;
    if (metadata) fputs("\n]\n", metadata);
}
