/* host/api/search.c - keeps each query's best hits, round by round. */
#include <math.h>
#include <stdlib.h>

#include "host/api/checks.h"
#include "host/api/handles.h"
#include "host/api/results.h"
#include "host/run/settings.h"

typedef struct {
    meros_db *db;
    const meros_batch *queries;
    meros_search_config config;
    meros_own_hits *hits;
} request;

static meros_status keep_hit(const request *asked, const meros_findings *findings, const meros_candidate *candidate,
                             meros_error *err)
{
    meros_database_about about;
    char label[MEROS_LABEL_BYTES];
    if (meros_database_get_about(asked->db->database, candidate->row, &about, err) ||
        meros_database_get_label(asked->db->database, candidate->row, label, err))
        return err->status;
    meros_own_hits *hits = asked->hits;
    meros_hits_add(hits, &findings->comparisons, candidate->comparison, candidate->row, asked->queries,
                   asked->config.keep_partners);
    meros_hits_rate(hits, candidate->lddt, candidate->superfamily, candidate->fold);
    meros_buffer_append(&hits->evalue, &candidate->evalue, sizeof *hits->shown.evalue);
    meros_buffer_append(&hits->cosine, &candidate->cosine, sizeof *hits->shown.cosine);
    meros_strings_add(&hits->target_name, meros_span_of(about.name));
    meros_strings_add(&hits->cath, meros_span_of(label));
    return MEROS_OK;
}

static meros_status keep_best(void *context, meros_findings *findings, meros_error *err)
{
    const request *asked = context;
    const meros_candidate *candidates = findings->candidates.data;
    meros_status status = MEROS_OK;
    for (int64_t c = 0; !status && c < meros_findings_count(findings); c++)
        if (meros_is_top_hit(&candidates[c])) status = keep_hit(asked, findings, &candidates[c], err);
    meros_findings_free(findings);
    return status;
}

static meros_status search(request *asked, meros_devices *devices, meros_error *err)
{
    if (meros_db_place(asked->db, devices, err)) return err->status;
    if (!asked->queries->count) return MEROS_OK;
    float *embeddings = malloc(asked->queries->count * sizeof(float[MEROS_DIM]));
    if (!embeddings) return meros_out_of_memory(err);
    const meros_db *db = asked->db;
    const meros_searcher searcher = {devices->crew, db->index, db->database,
                                     meros_search_options_from(&asked->config, db->database),
                                     db->embedder.weights.digest};
    meros_status status = meros_devices_embed(devices, &db->embedder, asked->queries, embeddings, err);
    if (!status) status = meros_searcher_run(&searcher, *asked->queries, embeddings, keep_best, asked, err);
    free(embeddings);
    return status;
}

static meros_status check_config(const meros_search_config *config, meros_error *err)
{
    const bool failed =
        meros_check_range(config->top_k, 1, INT32_MAX, "top_k", err) ||
        meros_check_range(config->candidates, 0, INT32_MAX, "candidates", err) ||
        (!isnan(config->min_cosine) && meros_check_range(config->min_cosine, -1, 1, "min_cosine", err)) ||
        meros_check_range(config->min_tm, 0, 1, "min_tm", err) ||
        meros_check_range(config->min_coverage, 0, 1, "min_coverage", err) ||
        (!isnan(config->max_evalue) && meros_check_range(config->max_evalue, 0, INFINITY, "max_evalue", err));
    return failed ? err->status : MEROS_OK;
}

meros_status meros_search(meros_hits **out, meros_devices *devices, meros_db *db, const meros_batch *queries,
                          const meros_search_config *config, meros_error *err)
{
    err = MEROS_ERROR_OR_SPARE(err);
    if (meros_check_given(out, "out", err)) return err->status;
    *out = NULL;
    request asked = {.db = db, .queries = queries};
    meros_search_defaults(&asked.config, sizeof asked.config);
    if (meros_check_given(devices, "devices", err) || meros_check_given(db, "db", err) ||
        meros_take_config(&asked.config, config, err) || check_config(&asked.config, err) ||
        meros_check_batch(queries, MEROS_SEQUENCES_TOO, "queries", err))
        return err->status;
    if (!asked.config.candidates) asked.config.candidates = meros_usual_candidates(asked.config.top_k);
    if (!(asked.hits = calloc(1, sizeof *asked.hits))) return meros_out_of_memory(err);
    meros_status status = meros_devices_take(devices, err);
    if (status) return meros_hits_hand_out(out, asked.hits, status, err);
    status = search(&asked, devices, err);
    meros_devices_leave(devices);
    return meros_hits_hand_out(out, asked.hits, status, err);
}
