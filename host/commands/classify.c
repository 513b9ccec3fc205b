/* host/commands/classify.c - each input's class, architecture and topology, from its embedding alone. */
#include <stdlib.h>
#include <unistd.h>

#include "host/commands/commands.h"
#include "host/run/pipeline.h"
#include "io/file.h"
#include "io/safetensors.h"
#include "models/bundled.h"
#include "models/classifier.h"

#define HEADS_FILE "classifier.safetensors"

typedef struct {
    meros_session *session;
    meros_classifier classifier;
    meros_output table;
} classify_job;

static meros_status read_heads(classify_job *job, meros_span bytes, const char *source, meros_error *err)
{
    meros_checkpoint *heads = NULL;
    if (meros_safetensors_parse(&heads, bytes.at, bytes.length, source, err)) return err->status;
    char *topologies = meros_safetensors_metadata(bytes, "topologies");
    const meros_weights *embedder = &job->session->embedder->weights;
    meros_status status = MEROS_OK;
    if (!topologies)
        status = meros_out_of_memory(err);
    else if (meros_heads_belong_to(heads, embedder->checkpoint))
        status = meros_classifier_load(&job->classifier, heads, topologies, err);
    else
        status =
            meros_fail(err, MEROS_E_FORMAT,
                       "the classifier (%s) was trained for another embedder than this one (%s); leave out --weights, "
                       "or train a " HEADS_FILE " to lie beside the embedder, as docs/training.md shows",
                       source, embedder->source);
    free(topologies);
    free(heads);
    return status;
}

/* A folder's own heads, or else the bundled ones. */
static meros_status load_classifier(classify_job *job, meros_error *err)
{
    const char *choice = job->session->settings->weights;
    char path[PATH_MAX + sizeof HEADS_FILE];
    snprintf(path, sizeof path, "%s/" HEADS_FILE, choice);
    if (!meros_is_weights_folder(choice) || access(path, F_OK) != 0) {
        const meros_span bundled = {meros_bundled_classifier, meros_bundled_classifier_end - meros_bundled_classifier};
        return read_heads(job, bundled, "bundled", err);
    }
    meros_span mapped = {0};
    if (meros_map_file(&mapped, path, err)) return err->status;
    const meros_status status = read_heads(job, mapped, path, err);
    meros_unmap(mapped);
    return status;
}

static meros_status write_header(void *job, meros_error *err)
{
    (void)err;
    fputs("query\tclass\tarchitecture\ttopology\tconfidence\n", ((classify_job *)job)->table.file);
    return MEROS_OK;
}

static meros_status compute(void *job, meros_work *work, meros_pipeline *pipeline, meros_error *err)
{
    (void)pipeline;
    return meros_work_embed(work, ((classify_job *)job)->session, &work->chains, err);
}

static meros_status write_rows(void *context, const meros_work *work, meros_error *err)
{
    (void)err;
    classify_job *job = context;
    FILE *file = job->table.file;
    for (int32_t c = 0; c < work->chains.count; c++) {
        float confidence = 0;
        const meros_topology *topology = meros_classify(&job->classifier, work->embeddings + (size_t)c * MEROS_DIM,
                                                        meros_chain_length(&work->chains, c), &confidence);
        meros_write_cell(file, work->chains.label[c].name);
        for (int level = 0; level < 3; level++) {
            fputc('\t', file);
            meros_write_cell(file, topology->code[level]);
        }
        fprintf(file, "\t%.4f\n", confidence);
    }
    return MEROS_OK;
}

meros_status meros_run_classify(meros_session *session, meros_error *err)
{
    classify_job job = {.session = session, .table = meros_standard_output()};
    const meros_stages stages = {.job = &job,
                                 .start = write_header,
                                 .compute = compute,
                                 .write = write_rows,
                                 .outputs = &job.table,
                                 .output_count = 1};
    const bool failed = meros_session_embedder(session, err) || load_classifier(&job, err) ||
                        meros_pipeline_run(session, &stages, err) || meros_outputs_check(&job.table, 1, err);
    meros_classifier_free(&job.classifier);
    return failed ? err->status : MEROS_OK;
}
