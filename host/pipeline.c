/* host/pipeline.c - the compute loop and the writer's thread. */
#include "host/pipeline.h"

#include <stdlib.h>

#include "host/feed.h"
#include "host/queue.h"

struct meros_pipeline {
    const meros_stages *stages;
    meros_queue tasks;
    meros_error writer_error;
    atomic_bool writer_failed; /* set after writer_error */
};

typedef struct {
    meros_task task;
    const meros_stages *stages; /* NULL if the work is unfinished, and only to be freed */
    meros_work work;
} work_task;

/* After a failure it still frees every task, in order, because a task may refer to a later one's work. */
static void *write_tasks(void *argument)
{
    meros_pipeline *pipeline = argument;
    const meros_stages *stages = pipeline->stages;
    meros_error *err = &pipeline->writer_error;
    for (meros_task *task; (task = meros_queue_pop(&pipeline->tasks)); task->free(task)) {
        if (pipeline->writer_failed) continue;
        if (task->write(stages->job, task, err) || meros_outputs_check(stages->outputs, stages->output_count, err))
            pipeline->writer_failed = true;
    }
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
    meros_queue_push(&pipeline->tasks, task);
    return writer_status(pipeline, err);
}

static meros_status write_work(void *job, meros_task *task, meros_error *err)
{
    const work_task *self = (const work_task *)task;
    return self->stages && self->stages->write ? self->stages->write(job, &self->work, err) : MEROS_OK;
}

static void free_work(meros_task *task)
{
    meros_work_free(&((work_task *)task)->work);
    free(task);
}

static meros_status compute_all(meros_pipeline *pipeline, meros_feed *feed, meros_error *err)
{
    const meros_stages *stages = pipeline->stages;
    if (stages->start(stages->job, err)) return err->status;
    for (;;) {
        meros_chains batch;
        if (meros_feed_next(feed, &batch, err)) return err->status;
        if (!batch.count) return stages->finish ? stages->finish(stages->job, pipeline, err) : MEROS_OK;
        work_task *next = malloc(sizeof *next);
        if (!next) {
            meros_chains_free(&batch);
            return meros_out_of_memory(err);
        }
        *next = (work_task){.task = {write_work, free_work}, .work.chains = batch};
        const meros_status status = stages->compute(stages->job, &next->work, pipeline, err);
        if (!status) next->stages = stages;
        if (meros_pipeline_hand_over(pipeline, &next->task, err) || status) return err->status;
    }
}

meros_status meros_pipeline_run(meros_session *session, const meros_stages *stages, meros_error *err)
{
    meros_feed *feed = NULL;
    if (meros_session_inputs(session, err) || meros_feed_open(&feed, session, &session->inputs, err))
        return err->status;
    meros_pipeline pipeline = {.stages = stages, .tasks = MEROS_QUEUE_INITIALIZER};
    pthread_t writer;
    meros_status status = MEROS_OK;
    if (pthread_create(&writer, NULL, write_tasks, &pipeline) == 0) {
        status = compute_all(&pipeline, feed, err);
        meros_queue_close(&pipeline.tasks);
        pthread_join(writer, NULL);
    } else {
        status = meros_fail(err, MEROS_E_MEMORY, "cannot start a thread");
    }
    meros_feed_close(feed);
    return status ? status : writer_status(&pipeline, err);
}
