/* host/commands/segment.c - cuts each chain into domains. */
#include "host/commands/commands.h"
#include "host/commands/segment_table.h"
#include "host/pipeline.h"

typedef struct {
    meros_session *session;
    meros_output table;
} segment_job;

static meros_status start(void *job, meros_error *err)
{
    return meros_session_segmenter(((segment_job *)job)->session, err);
}

static meros_status compute(void *job, meros_work *work, meros_pipeline *pipeline, meros_error *err)
{
    (void)pipeline;
    return meros_work_segment(work, ((segment_job *)job)->session, err);
}

static meros_status write_rows(void *job, const meros_work *work, meros_error *err)
{
    return meros_segment_table_write(&((segment_job *)job)->table, work, err);
}

meros_status meros_run_segment(meros_session *session, meros_error *err)
{
    segment_job job = {.session = session};
    const meros_stages stages = {&job, start, compute, write_rows, NULL, &job.table, 1};
    const bool failed = meros_segment_table_open(&job.table, session->settings, err) ||
                        meros_pipeline_run(session, &stages, err) || meros_outputs_commit(&job.table, 1, err);
    meros_outputs_close(&job.table, 1);
    return failed ? err->status : MEROS_OK;
}
