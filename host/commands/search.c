/* host/commands/search.c - `search`, whose queries are its chains, and `easy-search`, whose queries are their domains.
 * Hits are written on the writer's thread, while the devices align the next round. */
#include <stdlib.h>

#include "host/commands/commands.h"
#include "host/commands/hit_tables.h"
#include "host/commands/multi_domain.h"
#include "host/commands/segment_table.h"
#include "host/pipeline.h"
#include "host/record.h"

typedef struct {
    meros_session *session;
    bool cuts_chains;
    meros_results results;
    meros_hit_tables tables;
    meros_multi_domain multi;
    int64_t queries; /* counted while writing */
} search_job;

typedef struct {
    meros_task task;
    const meros_work *work;
    meros_findings findings;
} findings_task;

typedef struct {
    search_job *job;
    meros_pipeline *pipeline;
    const meros_work *work;
} destination;

static const meros_chains *queries_of(const search_job *job, const meros_work *work)
{
    return job->cuts_chains ? &work->domains : &work->chains;
}

static meros_status write_findings(void *job, meros_task *task, meros_error *err)
{
    const findings_task *self = (const findings_task *)task;
    return meros_hit_tables_write(&((search_job *)job)->tables, self->work, &self->findings, err);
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
    const meros_status status = next ? meros_multi_domain_add(&to->job->multi, to->work, findings, to->pipeline, err)
                                     : meros_out_of_memory(err);
    if (status) {
        free(next);
        meros_findings_free(findings);
        return status;
    }
    *next = (findings_task){{write_findings, free_findings}, to->work, *findings};
    return meros_pipeline_hand_over(to->pipeline, &next->task, err);
}

static meros_status compute(void *context, meros_work *work, meros_pipeline *pipeline, meros_error *err)
{
    search_job *job = context;
    const meros_chains *queries = queries_of(job, work);
    if (meros_multi_domain_begin_work(&job->multi, work, err)) return err->status;
    if (job->cuts_chains && meros_work_segment_and_cut(work, job->session, err)) return err->status;
    if (meros_work_embed(work, job->session, queries, err)) return err->status;
    meros_searcher searcher = meros_searcher_of(job->session);
    searcher.options.keep_partners = job->tables.format.needs_partners;
    destination to = {job, pipeline, work};
    if (meros_search(&searcher, meros_chains_batch(queries), work->embeddings, hand_over, &to, err)) return err->status;
    return meros_multi_domain_end_work(&job->multi, work, pipeline, err);
}

static meros_status finish(void *job, meros_pipeline *pipeline, meros_error *err)
{
    return meros_multi_domain_finish(&((search_job *)job)->multi, pipeline, err);
}

static meros_status write_batch(void *context, const meros_work *work, meros_error *err)
{
    search_job *job = context;
    job->queries += queries_of(job, work)->count;
    return job->cuts_chains ? meros_segment_table_write(&job->results, MEROS_SEGMENTS, work, err) : MEROS_OK;
}

static meros_status search_all(search_job *job, meros_error *err)
{
    meros_session *session = job->session;
    const char *suffixes[MEROS_MOST_TABLES] = {[MEROS_SEGMENTS] = job->cuts_chains ? MEROS_SEGMENT_SUFFIX : NULL};
    if (meros_hit_tables_choose(&job->tables, suffixes, err) || meros_multi_domain_choose(&job->multi, suffixes, err) ||
        (job->cuts_chains && meros_session_segmenter(session, err)) || meros_session_database(session, err) ||
        meros_results_open(&job->results, suffixes, false, err))
        return err->status;
    if (job->cuts_chains && meros_segment_table_start(&job->results, MEROS_SEGMENTS, err)) return err->status;
    meros_hit_tables_start(&job->tables);
    meros_multi_domain_start(&job->multi);
    const meros_stages stages = {.job = job,
                                 .compute = compute,
                                 .write = write_batch,
                                 .finish = finish,
                                 .outputs = job->results.output,
                                 .output_count = MEROS_RESULT_FILES};
    if (meros_pipeline_run(session, &stages, err)) return err->status;
    meros_hit_tables_end(&job->tables);
    if (meros_results_commit(&job->results, meros_record_new(session, NULL), err)) return err->status;
    meros_say(session, "query domains with a hit in %s: %lld of %lld", job->results.output[MEROS_HITS].path,
              (long long)job->tables.queries_with_hits, (long long)job->queries);
    meros_multi_domain_report(&job->multi);
    return MEROS_OK;
}

static meros_status run(meros_session *session, bool cuts_chains, meros_error *err)
{
    search_job job = {.session = session, .cuts_chains = cuts_chains, .results.session = session};
    job.tables = (meros_hit_tables){.results = &job.results, .cuts_chains = cuts_chains};
    job.multi = (meros_multi_domain){.results = &job.results, .cuts_chains = cuts_chains};
    const meros_status status = search_all(&job, err);
    meros_multi_domain_free(&job.multi);
    meros_outputs_close(job.results.output, MEROS_RESULT_FILES);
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
