/* host/run/pipeline.h - runs a command's stages over its inputs:
 *
 *     readers -> feed -> compute (the caller's thread, which drives the devices) -> queue -> writer
 *
 * All overlap, and batches stay in input order. The first failure stops every stage. */
#ifndef MEROS_PIPELINE_H
#define MEROS_PIPELINE_H
#include "host/run/journal.h"
#include "host/run/work.h"

typedef struct meros_pipeline meros_pipeline;

/* `job` is the command's own state. */
typedef struct {
    void *job;
    /* Optional. Once the devices are open, and the journal's outputs are cut to what counts. */
    meros_status (*start)(void *job, meros_error *err);
    /* Of a work that has chains. */
    meros_status (*compute)(void *job, meros_work *work, meros_pipeline *pipeline, meros_error *err);
    /* Optional. On the writer's thread, after all that `compute` handed over. The work may have refusals alone. */
    meros_status (*write)(void *job, const meros_work *work, meros_error *err);
    /* Optional. After the last `compute`. */
    meros_status (*finish)(void *job, meros_pipeline *pipeline, meros_error *err);
    /* What the writer writes to. Checked after each of its tasks, so that a full disk ends the run at once. */
    meros_output *outputs;
    int output_count;
    /* Optional. The run then goes on from where the same command stopped. */
    meros_journal *journal;
} meros_stages;

/* A result that is ready before its whole batch is. It may refer to the work that it came from. */
typedef struct meros_task meros_task;
struct meros_task {
    meros_status (*write)(void *job, meros_task *task, meros_error *err);
    void (*free)(meros_task *task);
};

/* Reads the session's inputs, and meanwhile opens its devices. When it returns, all is written, but not committed. */
meros_status meros_pipeline_run(meros_session *session, const meros_stages *stages, meros_error *err);
/* Gives a task to the writer, also on failure, which is the writer's. */
meros_status meros_pipeline_hand_over(meros_pipeline *pipeline, meros_task *task, meros_error *err);

#endif
