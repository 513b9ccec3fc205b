/* host/run/pipeline.c - the compute loop and the writer's thread. */
#include "host/run/pipeline.h"

#include <stdlib.h>
#include <sys/param.h>

#include "host/run/queue.h"
#include "io/mapped.h"

/* Residues. The first batch is small, so that the devices start early, and each is twice the last. A streamed database
 * is read once for a batch, which then starts at its full size. */
enum { FIRST_BATCH = 1 << 13 };

struct meros_pipeline {
    meros_session *session;
    const meros_stages *stages;
    meros_feed *feed;
    meros_meter meter;
    meros_queue tasks;
    meros_error writer_error;
    atomic_bool writer_failed; /* set after writer_error */
};

typedef struct {
    meros_task task;
    const meros_pipeline *pipeline; /* NULL if the work is unfinished, and only to be freed */
    meros_work work;
    meros_position end;
    bool is_last;
} work_task;

/* After a failure it still frees every task, in order, because a task may refer to a later one's work. */
static void write_task(meros_pipeline *pipeline, meros_task *task)
{
    const meros_stages *stages = pipeline->stages;
    meros_error *err = &pipeline->writer_error;
    if (!pipeline->writer_failed &&
        (task->write(stages->job, task, err) || meros_outputs_check(stages->outputs, stages->output_count, err)))
        pipeline->writer_failed = true;
    task->free(task);
}

static void *write_tasks(void *argument)
{
    meros_pipeline *pipeline = argument;
    for (meros_task *task; (task = meros_queue_pop(&pipeline->tasks));) write_task(pipeline, task);
    return NULL;
}

static meros_status writer_status(const meros_pipeline *pipeline, meros_error *err)
{
    if (!pipeline->writer_failed) return MEROS_OK;
    *err = pipeline->writer_error;
    return err->status;
}

meros_status meros_pipeline_hand_over(meros_pipeline *pipeline, meros_task *task, meros_error *err)
{
    if (pipeline->session->guest)
        write_task(pipeline, task);
    else
        meros_queue_push(&pipeline->tasks, task);
    return writer_status(pipeline, err);
}

static meros_status write_work(void *job, meros_task *task, meros_error *err)
{
    const work_task *self = (const work_task *)task;
    if (!self->pipeline) return MEROS_OK;
    const meros_stages *stages = self->pipeline->stages;
    const meros_session *session = self->pipeline->session;
    if (stages->write && stages->write(job, &self->work, err)) return err->status;
    const meros_progress progress = meros_meter_read(&self->pipeline->meter, self->end.chains, self->end.share);
    if (!self->is_last) session->show_progress(&progress);
    if (!stages->journal) return MEROS_OK;
    stages->journal->position = self->end;
    stages->journal->refused += meros_refusals_count(&self->work.refusals);
    return meros_journal_note(stages->journal, session, self->is_last, err);
}

static void free_work(meros_task *task)
{
    meros_work_free(&((work_task *)task)->work);
    free(task);
}

static int64_t next_batch_size(const meros_session *session, int64_t last_size)
{
    const bool is_streamed = session->index && meros_index_is_streamed(session->index);
    const int64_t wanted =
        session->index ? meros_index_batch_residues(session->index) : meros_crew_batch_residues(session->crew);
    const int64_t most = MIN(wanted, meros_affordable_residues(session));
    return is_streamed || 2 * last_size > most ? most : 2 * last_size;
}

static meros_status compute_all(meros_pipeline *pipeline, meros_error *err)
{
    const meros_stages *stages = pipeline->stages;
    meros_intake intake = {0};
    for (int64_t size = FIRST_BATCH / 2; !intake.is_last;) {
        size = next_batch_size(pipeline->session, size);
        meros_status status = meros_feed_next(pipeline->feed, size, &intake, err);
        work_task *next = status ? NULL : malloc(sizeof *next);
        if (!next) {
            meros_intake_free(&intake);
            return status ? status : meros_out_of_memory(err);
        }
        *next = (work_task){.task = {write_work, free_work},
                            .work = {.chains = intake.chains, .refusals = intake.refusals},
                            .end = intake.end,
                            .is_last = intake.is_last};
        if (intake.chains.count) status = stages->compute(stages->job, &next->work, pipeline, err);
        if (!status) next->pipeline = pipeline;
        if (meros_pipeline_hand_over(pipeline, &next->task, err) || status) return err->status;
    }
    pipeline->session->listing = intake.listing;
    return stages->finish ? stages->finish(stages->job, pipeline, err) : MEROS_OK;
}

/* Reads again what the stopped run had done, which is how a change is noticed, and leaves the feed after it. */
static meros_status pass_over(meros_pipeline *pipeline, meros_position done, bool *is_same, meros_error *err)
{
    meros_session *session = pipeline->session;
    meros_intake skipped;
    const meros_status status = meros_feed_next(pipeline->feed, 0, &skipped, err);
    meros_intake_free(&skipped);
    if (status) return status;
    *is_same = skipped.end.entries == done.entries && skipped.end.digest == done.digest;
    if (*is_same) {
        meros_say(session, "resuming after the %lld chains that were done", (long long)done.chains);
        return MEROS_OK;
    }
    meros_say(session, "starting again: the inputs have changed since the run that was stopped");
    meros_feed_close(pipeline->feed);
    session->chains_read = session->refused = session->copies = 0;
    return meros_feed_open(&pipeline->feed, session, &session->inputs, 0, err);
}

static meros_status start(meros_pipeline *pipeline, meros_error *err)
{
    meros_session *session = pipeline->session;
    const meros_stages *stages = pipeline->stages;
    meros_position done = {0};
    json_t *entry = stages->journal ? meros_journal_find(stages->journal, session, &done) : NULL;
    bool resumes = entry;
    const bool failed = meros_session_inputs(session, err) ||
                        meros_feed_open(&pipeline->feed, session, &session->inputs, resumes ? done.entries : 0, err) ||
                        meros_session_devices(session, err) || (resumes && pass_over(pipeline, done, &resumes, err)) ||
                        (stages->journal && meros_journal_restore(stages->journal, resumes ? entry : NULL, err)) ||
                        (stages->start && stages->start(stages->job, err));
    json_decref(entry);
    pipeline->meter = meros_meter_start("chains", resumes ? done.chains : 0, resumes ? done.share : 0);
    return failed ? err->status : MEROS_OK;
}

/* A guest's chains are one batch, and its own thread writes. */
static meros_status run_guest(meros_pipeline *pipeline, meros_error *err)
{
    const meros_stages *stages = pipeline->stages;
    meros_work work = {.chains = pipeline->session->guest->chains};
    pipeline->session->guest->chains = (meros_chains){0};
    pipeline->session->chains_read = work.chains.count;
    const bool failed = (stages->start && stages->start(stages->job, err)) ||
                        stages->compute(stages->job, &work, pipeline, err) ||
                        (stages->write && stages->write(stages->job, &work, err)) ||
                        (stages->finish && stages->finish(stages->job, pipeline, err)) ||
                        meros_outputs_check(stages->outputs, stages->output_count, err) || meros_check_mapped(err);
    meros_work_free(&work);
    return failed ? err->status : MEROS_OK;
}

meros_status meros_pipeline_run(meros_session *session, const meros_stages *stages, meros_error *err)
{
    meros_pipeline pipeline = {.session = session, .stages = stages, .tasks = MEROS_QUEUE_INITIALIZER};
    if (session->guest) return run_guest(&pipeline, err);
    meros_status status = start(&pipeline, err);
    pthread_t writer;
    if (!status && pthread_create(&writer, NULL, write_tasks, &pipeline) != 0)
        status = meros_fail(err, MEROS_E_MEMORY, "cannot start a thread");
    if (!status) {
        status = compute_all(&pipeline, err);
        meros_queue_close(&pipeline.tasks);
        pthread_join(writer, NULL);
    }
    meros_feed_close(pipeline.feed);
    if (stages->journal) session->refused = stages->journal->refused;
    return status ? status : writer_status(&pipeline, err);
}
