/* host/commands/search.c - `search`, whose queries are its chains, and `easy-search`, whose queries are their domains.
 * Ranking and filtering happen on the writer's thread, while the device aligns the next round. */
#include "host/search.h"

#include <stdlib.h>

#include "host/commands/commands.h"
#include "host/commands/segment_table.h"
#include "host/pipeline.h"
#include "io/hits.h"

enum { SEGMENTS, INSIGNIFICANT, METADATA, HITS, OUTPUTS };

typedef struct {
    meros_session *session;
    bool cuts_chains;
    meros_database *database;
    meros_searcher searcher;
    meros_hit_format format;
    meros_output output[OUTPUTS];
    int64_t queries, queries_with_hits; /* counted while writing */
    int64_t hits;
} search_job;

typedef struct {
    meros_task task;
    const meros_work *work;
    meros_findings findings;
} findings_task;

typedef struct {
    meros_pipeline *pipeline;
    const meros_work *work;
} destination;

static const meros_chains *queries_of(const search_job *job, const meros_work *work)
{
    return job->cuts_chains ? &work->domains : &work->chains;
}

static meros_status write_hit(search_job *job, const findings_task *from, const meros_candidate *candidate, int table,
                              meros_error *err)
{
    meros_database_about target;
    if (meros_database_get_about(job->database, candidate->row, &target, err)) return err->status;
    const meros_chains *queries = queries_of(job, from->work);
    const meros_comparisons *comparisons = &from->findings.comparisons;
    meros_hit hit = {.query = queries->label[candidate->query].name,
                     .target = target.name,
                     .q_len = meros_chain_length(queries, candidate->query),
                     .t_len = candidate->length,
                     .alignment = &comparisons->results[candidate->comparison],
                     .partner = meros_comparisons_partner(comparisons, candidate->comparison),
                     .emb_rank = candidate->nearness,
                     .emb_score = candidate->cosine,
                     .t_chain = target.chain,
                     .t_chopping = target.chopping,
                     .metadata = target.metadata};
    if (job->cuts_chains) {
        const meros_origin *origin = meros_work_origin(from->work, candidate->query);
        hit.chopping = meros_work_text(from->work, origin->chopping);
        hit.confidence = origin->confidence;
        hit.plddt = meros_chain_mean(queries, candidate->query, queries->plddt);
    }
    meros_write_hit(job->output[table].file, &job->format, &hit);
    if (table == HITS && job->output[METADATA].file) {
        fputs(job->hits ? ",\n" : "\n", job->output[METADATA].file);
        meros_write_metadata(job->output[METADATA].file, target.metadata);
    }
    job->hits += table == HITS;
    return MEROS_OK;
}

static meros_status write_findings(void *context, meros_task *task, meros_error *err)
{
    search_job *job = context;
    const meros_settings *settings = job->session->settings;
    findings_task *self = (findings_task *)task;
    meros_findings_rank(&self->findings);
    const meros_candidate *candidates = self->findings.candidates.data;
    int32_t shown[OUTPUTS] = {0};
    for (int64_t c = 0; c < self->findings.comparisons.count; c++) {
        const meros_candidate *candidate = &candidates[c];
        const meros_alignment *alignment = &self->findings.comparisons.results[candidate->comparison];
        if (c && candidate->query != candidate[-1].query) shown[HITS] = shown[INSIGNIFICANT] = 0;
        const int table = fmaxf(alignment->q_tm, alignment->t_tm) >= settings->min_tm ? HITS : INSIGNIFICANT;
        if (!job->output[table].file || shown[table] == settings->top_k ||
            !meros_covers(alignment->ali_len, candidate->length, settings->min_coverage))
            continue;
        job->queries_with_hits += table == HITS && !shown[HITS];
        shown[table]++;
        if (write_hit(job, self, candidate, table, err)) return err->status;
    }
    return MEROS_OK;
}

static void free_findings(meros_task *task)
{
    meros_findings_free(&((findings_task *)task)->findings);
    free(task);
}

static meros_status hand_over(void *context, meros_findings *findings, meros_error *err)
{
    const destination *to = context;
    findings_task *next = malloc(sizeof *next);
    if (!next) {
        meros_findings_free(findings);
        return meros_out_of_memory(err);
    }
    *next = (findings_task){{write_findings, free_findings}, to->work, *findings};
    return meros_pipeline_hand_over(to->pipeline, &next->task, err);
}

static meros_status start(void *context, meros_error *err)
{
    search_job *job = context;
    meros_session *session = job->session;
    const meros_settings *settings = session->settings;
    const meros_database_embedder embedder = meros_database_get_embedder(job->database);
    char source[1024];
    snprintf(source, sizeof source, "%s, from the copy in %s", embedder.source, settings->database);
    if (job->cuts_chains && meros_session_segmenter(session, err)) return err->status;
    if (meros_session_embedder_from(session, embedder.bytes, source, err)) return err->status;
    const meros_search_options options = {
        .candidates = settings->candidates > settings->top_k ? settings->candidates : settings->top_k,
        .min_cosine = isnan(settings->min_cosine) ? embedder.min_cosine : settings->min_cosine,
        .min_coverage = settings->min_coverage,
        .fast = settings->fast,
        .keep_partners = job->format.needs_partners};
    job->searcher = (meros_searcher){.device = session->device, .database = job->database, .options = options};
    return meros_searcher_start(&job->searcher, err);
}

static meros_status compute(void *context, meros_work *work, meros_pipeline *pipeline, meros_error *err)
{
    search_job *job = context;
    const meros_chains *queries = queries_of(job, work);
    if (job->cuts_chains && meros_work_segment_and_cut(work, job->session, err)) return err->status;
    if (meros_work_embed(work, job->session, queries, err)) return err->status;
    return meros_search(&job->searcher, meros_chains_batch(queries), work->embeddings, hand_over,
                        &(destination){pipeline, work}, err);
}

static meros_status write_batch(void *context, const meros_work *work, meros_error *err)
{
    search_job *job = context;
    job->queries += queries_of(job, work)->count;
    return job->cuts_chains ? meros_segment_table_write(&job->output[SEGMENTS], work, err) : MEROS_OK;
}

static meros_status open_outputs(search_job *job, meros_error *err)
{
    const meros_settings *settings = job->session->settings;
    const char *const suffixes[OUTPUTS] = {
        [INSIGNIFICANT] = settings->report_insignificant ? "_search_insignificant.tsv" : NULL,
        [METADATA] = settings->metadata_json ? "_search.tsv.hit_metadata.json" : NULL,
        [HITS] = "_search.tsv"};
    if (job->cuts_chains && meros_segment_table_open(&job->output[SEGMENTS], settings, err)) return err->status;
    for (int i = 0; i < OUTPUTS; i++) {
        if (!suffixes[i]) continue;
        if (meros_output_open(&job->output[i], settings->prefix, suffixes[i], err)) return err->status;
        if (i == METADATA)
            fputc('[', job->output[i].file);
        else if (settings->headers)
            meros_write_hit_header(job->output[i].file, &job->format);
    }
    return MEROS_OK;
}

static meros_status search_all(search_job *job, meros_error *err)
{
    const meros_settings *settings = job->session->settings;
    const meros_hit_table table = job->cuts_chains ? MEROS_DOMAIN_HITS : MEROS_SEARCH_HITS;
    const meros_stages stages = {job, start, compute, write_batch, NULL, job->output, OUTPUTS};
    if (meros_hit_format_parse(&job->format, table, settings->format, err) ||
        meros_database_open(&job->database, settings->database, err) || open_outputs(job, err) ||
        meros_pipeline_run(job->session, &stages, err))
        return err->status;
    if (settings->metadata_json) fputs("\n]\n", job->output[METADATA].file);
    if (meros_outputs_commit(job->output, OUTPUTS, err)) return err->status;
    meros_say(job->session, "query domains with a hit in %s: %lld of %lld", job->output[HITS].path,
              (long long)job->queries_with_hits, (long long)job->queries);
    return MEROS_OK;
}

static meros_status run(meros_session *session, bool cuts_chains, meros_error *err)
{
    search_job job = {.session = session, .cuts_chains = cuts_chains};
    const meros_status status = search_all(&job, err);
    meros_outputs_close(job.output, OUTPUTS);
    meros_scanner_close(job.searcher.scanner);
    meros_database_close(job.database);
    return status;
}

meros_status meros_run_search(meros_session *session, meros_error *err)
{
    return run(session, false, err);
}

meros_status meros_run_easy_search(meros_session *session, meros_error *err)
{
    return run(session, true, err);
}
