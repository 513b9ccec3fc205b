/* host/commands/search.c - `search`, whose queries are its chains, and `easy-search`, whose queries are their domains.
 * Hits are written on the writer's thread, while the devices align the next round. */
#include <stdlib.h>

#include "host/commands/commands.h"
#include "host/commands/hit_tables.h"
#include "host/commands/multi_domain.h"
#include "host/commands/segment_table.h"
#include "host/report/colour_scripts.h"
#include "host/report/page.h"
#include "host/run/pipeline.h"
#include "host/run/record.h"

typedef struct {
    meros_session *session;
    bool cuts_chains;
    meros_results results;
    meros_hit_tables tables;
    meros_multi_domain multi;
    meros_cath_names names;
    meros_page page;
    meros_report report; /* of the batch that is being written */
    int64_t queries;     /* counted while writing */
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

/* Those of the table of hits. */
static meros_status show_hits(search_job *job, const meros_work *work, const meros_findings *findings, meros_error *err)
{
    const meros_batch queries = meros_chains_batch(queries_of(job, work));
    const meros_candidate *candidates = findings->candidates.data;
    for (int64_t c = 0; c < meros_findings_count(findings); c++)
        if (meros_is_top_hit(&candidates[c]) &&
            meros_report_add_hit(&job->report, queries, findings, &candidates[c], err))
            return err->status;
    return MEROS_OK;
}

static meros_status write_findings(void *context, meros_task *task, meros_error *err)
{
    search_job *job = context;
    const findings_task *self = (const findings_task *)task;
    if (meros_page_is_wanted(&job->page) && show_hits(job, self->work, &self->findings, err)) return err->status;
    return meros_hit_tables_write(&job->tables, self->work, &self->findings, err);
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
    searcher.options.keep_partners = job->tables.format.needs_partners || meros_page_is_wanted(&job->page);
    destination to = {job, pipeline, work};
    if (meros_searcher_run(&searcher, meros_chains_batch(queries), work->embeddings, hand_over, &to, err))
        return err->status;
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
    if (meros_page_write_work(&job->page, &job->report, work, err)) return err->status;
    meros_report_clear(&job->report);
    if (!job->cuts_chains) return MEROS_OK;
    if (meros_write_colour_scripts(job->session, work, err)) return err->status;
    return meros_segment_table_write(&job->results, MEROS_SEGMENTS, work, err);
}

static meros_status start_page(search_job *job, meros_error *err)
{
    const meros_session *session = job->session;
    if (!meros_page_is_wanted(&job->page)) return MEROS_OK;
    job->report = (meros_report){.database = session->database, .names = &job->names};
    job->multi.report = &job->report;
    if (meros_choose_cath_names(&job->names, session->settings, session->database, err)) return err->status;
    return meros_page_start(&job->page, err);
}

/* `search` matches all its inputs as one chain, after the last batch. */
static meros_status end_page(search_job *job, meros_error *err)
{
    if (!job->report.queries.size) return MEROS_OK;
    meros_buffer lines = {0};
    meros_line_joined(&lines);
    const meros_status status = meros_report_query(&lines, &job->report, 0, err);
    if (!status) meros_page_write(&job->page, 0, (meros_span){lines.data, lines.size});
    free(lines.data);
    return status;
}

static meros_status search_all(search_job *job, meros_error *err)
{
    meros_session *session = job->session;
    const char *suffixes[MEROS_MOST_TABLES] = {[MEROS_SEGMENTS] = job->cuts_chains ? MEROS_SEGMENT_SUFFIX : NULL};
    meros_page_choose(&job->page, suffixes);
    if (meros_hit_tables_choose(&job->tables, suffixes, err) || meros_multi_domain_choose(&job->multi, suffixes, err) ||
        (job->cuts_chains && meros_session_segmenter(session, err)) || meros_session_database(session, err) ||
        meros_results_open(&job->results, suffixes, false, err) || start_page(job, err) ||
        meros_write_colour_scripts(session, &(meros_work){0}, err))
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
    if (meros_pipeline_run(session, &stages, err) || end_page(job, err)) return err->status;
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
    job.page.results = &job.results;
    const meros_status status = search_all(&job, err);
    free(job.page.repeats);
    meros_report_clear(&job.report);
    meros_cath_names_free(&job.names);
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
