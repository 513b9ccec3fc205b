/* host/commands/embed.c - each chain's embedding, as a NumPy matrix beside a list of names. */
#include "host/commands/commands.h"
#include "host/run/pipeline.h"
#include "io/cell.h"
#include "io/npy.h"

enum { NAMES, MATRIX, OUTPUTS };

typedef struct {
    meros_session *session;
    meros_output output[OUTPUTS];
    int64_t rows;
} embed_job;

static meros_status compute(void *job, meros_work *work, meros_pipeline *pipeline, meros_error *err)
{
    (void)pipeline;
    return meros_work_embed(work, ((embed_job *)job)->session, &work->chains, err);
}

static meros_status write_rows(void *context, const meros_work *work, meros_error *err)
{
    (void)err;
    embed_job *job = context;
    for (int32_t c = 0; c < work->chains.count; c++) {
        meros_write_cell(job->output[NAMES].file, work->chains.label[c].name);
        fputc('\n', job->output[NAMES].file);
    }
    if (work->chains.count)
        fwrite(work->embeddings, sizeof(float[MEROS_DIM]), work->chains.count, job->output[MATRIX].file);
    job->rows += work->chains.count;
    return MEROS_OK;
}

static meros_status write_header(const embed_job *job, meros_error *err)
{
    if (meros_npy_header(job->output[MATRIX].file, job->rows, MEROS_DIM)) return MEROS_OK;
    return meros_fail(err, MEROS_E_IO, "%s: cannot write: %m", job->output[MATRIX].path);
}

meros_status meros_run_embed(meros_session *session, meros_error *err)
{
    embed_job job = {.session = session};
    const meros_stages stages = {
        .job = &job, .compute = compute, .write = write_rows, .outputs = job.output, .output_count = OUTPUTS};
    const char *prefix = session->settings->prefix;
    const bool failed = meros_session_embedder(session, err) ||
                        meros_output_open(&job.output[NAMES], prefix, ".names", err) ||
                        meros_output_open(&job.output[MATRIX], prefix, ".npy", err) || write_header(&job, err) ||
                        meros_pipeline_run(session, &stages, err) || write_header(&job, err) ||
                        meros_outputs_commit(job.output, OUTPUTS, err);
    meros_outputs_close(job.output, OUTPUTS);
    return failed ? err->status : MEROS_OK;
}
