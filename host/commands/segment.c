/* host/commands/segment.c - cuts each chain into domains. */
#include <stdlib.h>

#include "host/commands/commands.h"
#include "host/commands/segment_table.h"
#include "host/report/colour_scripts.h"
#include "host/report/page.h"
#include "host/run/pipeline.h"
#include "host/run/record.h"

static meros_status compute(void *page, meros_work *work, meros_pipeline *pipeline, meros_error *err)
{
    (void)pipeline;
    return meros_work_segment(work, ((meros_page *)page)->results->session, err);
}

static meros_status write_rows(void *page, const meros_work *work, meros_error *err)
{
    meros_results *results = ((meros_page *)page)->results;
    if (meros_page_write_work(page, &(meros_report){0}, work, err) ||
        meros_write_colour_scripts(results->session, work, err))
        return err->status;
    return meros_segment_table_write(results, 0, work, err);
}

static meros_status segment_all(meros_page *page, meros_error *err)
{
    meros_results *results = page->results;
    meros_session *session = results->session;
    const char *suffixes[MEROS_MOST_TABLES] = {MEROS_SEGMENT_SUFFIX};
    meros_page_choose(page, suffixes);
    if (meros_session_segmenter(session, err) || meros_results_open(results, suffixes, false, err)) return err->status;
    if (meros_segment_table_start(results, 0, err) || meros_page_start(page, err) ||
        meros_write_colour_scripts(session, &(meros_work){0}, err))
        return err->status;
    const meros_stages stages = {.job = page,
                                 .compute = compute,
                                 .write = write_rows,
                                 .outputs = results->output,
                                 .output_count = MEROS_RESULT_FILES};
    if (meros_pipeline_run(session, &stages, err)) return err->status;
    return meros_results_commit(results, meros_record_new(session, NULL), err);
}

meros_status meros_run_segment(meros_session *session, meros_error *err)
{
    meros_results results = {.session = session};
    meros_page page = {.results = &results};
    const meros_status status = segment_all(&page, err);
    free(page.repeats);
    meros_outputs_close(results.output, MEROS_RESULT_FILES);
    return status;
}
