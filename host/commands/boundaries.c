/* host/commands/boundaries.c - says where to cut each sequence of a FASTA file into domains. */
#include <stdlib.h>
#include <sys/param.h>

#include "host/boundaries/alignments.h"
#include "host/boundaries/tables.h"
#include "host/commands/commands.h"
#include "io/file.h"
#include "io/map.h"
#include "io/safetensors.h"
#include "io/sequences/fasta.h"
#include "models/bundled.h"

enum {
    RESIDUE_BYTES = 1400, /* in a batch, where windows overlap */
    SEQUENCE_COST = 16,   /* what a sequence takes beyond its residues, in residues */
    LONGEST_NAME = 255
};

typedef struct {
    meros_session *session;
    meros_span weights_file;
    char weights_source[PATH_MAX + NAME_MAX];
    meros_checkpoint *checkpoint;
    meros_fasta fasta;
    meros_alignments alignments;
    meros_database *database;
    meros_library library;
    meros_predictor predictor;
    meros_boundary_tables tables;

    meros_map seen;                  /* names */
    meros_buffer names, predictions; /* of the batch */
    int64_t records, aligned, misaligned, with_templates;
} boundaries_job;

static meros_status load_weights(boundaries_job *job, meros_error *err)
{
    const char *choice = job->session->settings->weights;
    meros_span bytes = {meros_bundled_boundaries, meros_bundled_boundaries_end - meros_bundled_boundaries};
    const bool is_bundled = strcmp(choice, "bundled") == 0;
    if (strcmp(choice, "published") == 0)
        return meros_fail(err, MEROS_E_USAGE, "no weights for boundaries are published; leave out --weights");
    snprintf(job->weights_source, sizeof job->weights_source, is_bundled ? "%s" : "%s/boundaries.safetensors", choice);
    if (!is_bundled && meros_map_file(&job->weights_file, job->weights_source, err)) return err->status;
    if (!is_bundled) bytes = job->weights_file;
    return meros_safetensors_parse(&job->checkpoint, bytes.at, bytes.length, job->weights_source, err);
}

/* What may be wrong with the user's files is found before any long work. */
static meros_status open_all(boundaries_job *job, meros_error *err)
{
    meros_session *session = job->session;
    const meros_settings *settings = session->settings;
    if (load_weights(job, err) || meros_fasta_open(&job->fasta, settings->inputs[0], err) ||
        (settings->alignments && meros_alignments_open(&job->alignments, settings->alignments, err)) ||
        meros_boundary_tables_open(&job->tables, settings->prefix, settings->save_pieces, settings->report, err) ||
        meros_session_devices(session, err) ||
        (settings->templates && meros_database_open(&job->database, settings->templates, err)))
        return err->status;
    meros_say(session, "boundary weights: %s", job->weights_source);
    if (job->database) {
        if (meros_library_open(&job->library, job->database, &session->limits, err)) return err->status;
        job->tables.library = &job->library;
        meros_say(session, "templates: %lld chains", (long long)job->library.count);
    }
    return meros_predictor_open(&job->predictor, session->crew, job->checkpoint, job->tables.library,
                                (float)settings->max_identity, err);
}

/* Fails with a message that lacks the record's name. */
static meros_status take(boundaries_job *job, meros_fasta_record record, meros_prediction *prediction, meros_error *err)
{
    meros_span sequence;
    if (!record.name.length) return meros_fail(err, MEROS_E_FORMAT, "has no name");
    if (record.name.length > LONGEST_NAME)
        return meros_fail(err, MEROS_E_FORMAT, "has a name of more than %d characters", LONGEST_NAME);
    if (meros_span_starts(record.name, "P1;")) /* whose line of description would pass for residues */
        return meros_fail(err, MEROS_E_FORMAT, "is in PIR format, not FASTA");
    if (meros_fasta_protein(&sequence, record.body, err)) return err->status;
    int64_t *earlier = meros_map_slot(&job->seen, record.name.at, record.name.length);
    if (!earlier) return meros_out_of_memory(err);
    if (*earlier) return meros_fail(err, MEROS_E_FORMAT, "has the same name as line %lld", (long long)*earlier);
    *prediction = (meros_prediction){.sequence = sequence.at, .length = (int32_t)sequence.length};
    if (meros_alignments_find(&job->alignments, record.name, sequence, &prediction->profile, err)) {
        job->misaligned++;
        return err->status;
    }
    *earlier = record.line;
    job->aligned += prediction->profile != NULL;
    return MEROS_OK;
}

static meros_status gather_batch(boundaries_job *job, meros_error *err)
{
    meros_session *session = job->session;
    const int64_t affordable = (int64_t)(session->limits.memory / 8 / RESIDUE_BYTES);
    const int64_t wanted = 2 * meros_crew_batch_residues(session->crew);
    meros_fasta_record record;
    for (int64_t size = 0; size < wanted && size < affordable && meros_fasta_next(&job->fasta, &record);) {
        meros_prediction *prediction = meros_buffer_reserve(&job->predictions, sizeof *prediction);
        if (!prediction || !meros_buffer_reserve(&job->names, sizeof record.name)) return meros_out_of_memory(err);
        meros_error problem;
        job->records++;
        if (!take(job, record, prediction, &problem)) {
            meros_buffer_append(&job->names, &record.name, sizeof record.name);
            job->predictions.size += sizeof *prediction;
            size += prediction->length + SEQUENCE_COST;
            continue;
        }
        if (problem.status == MEROS_E_MEMORY) return meros_out_of_memory(err);
        session->refused++;
        meros_say(session, "refused %s: line %ld%s%.*s: %s", session->settings->inputs[0], record.line,
                  record.name.length ? ", " : "", (int)MIN(record.name.length, LONGEST_NAME), record.name.at,
                  problem.message);
    }
    return MEROS_OK;
}

static meros_status run_batch(boundaries_job *job, meros_error *err)
{
    meros_status status = gather_batch(job, err);
    meros_prediction *predictions = job->predictions.data;
    const int32_t count = (int32_t)(job->predictions.size / sizeof *predictions);
    if (!status && count) status = meros_predict(&job->predictor, predictions, count, err);
    for (int32_t p = 0; p < count; p++) {
        const meros_span name = ((const meros_span *)job->names.data)[p];
        if (!status) status = meros_boundary_tables_write(&job->tables, name, predictions + p, err);
        job->with_templates += meros_template_count(predictions + p) > 0;
        meros_prediction_free(predictions + p);
        free(predictions[p].profile);
    }
    job->names.size = job->predictions.size = 0;
    return status ? status : meros_outputs_check(job->tables.output, MEROS_BOUNDARY_FILES, err);
}

static meros_status run_all(boundaries_job *job, meros_error *err)
{
    meros_session *session = job->session;
    const meros_settings *settings = session->settings;
    const meros_meter meter = meros_meter_start("sequences", 0, 0);
    while (job->fasta.rest.length) {
        if (run_batch(job, err)) return err->status;
        const double share = 1 - (double)job->fasta.rest.length / (double)job->fasta.size;
        const meros_progress progress = meros_meter_read(&meter, job->records, share);
        session->show_progress(&progress);
    }
    const long long read = job->records - session->refused;
    if (!read) return meros_fail(err, MEROS_E_FORMAT, "%s: has no sequence that can be used", settings->inputs[0]);
    if (settings->alignments && !job->aligned && !job->misaligned)
        return meros_fail(err, MEROS_E_FORMAT, "%s: %s", settings->alignments,
                          job->alignments.folder ? "has no NAME.a3m for any sequence"
                                                 : "starts with none of the sequences");
    if (meros_outputs_commit(job->tables.output, MEROS_BOUNDARY_FILES, err)) return err->status;
    meros_say(session, "done in %.2f s; sequences: %lld, with templates: %lld, with an alignment: %lld, refused: %lld",
              omp_get_wtime() - session->start_time, read, (long long)job->with_templates, (long long)job->aligned,
              (long long)session->refused);
    return MEROS_OK;
}

meros_status meros_run_boundaries(meros_session *session, meros_error *err)
{
    boundaries_job job = {.session = session};
    const meros_status status = open_all(&job, err) ? err->status : run_all(&job, err);
    meros_outputs_close(job.tables.output, MEROS_BOUNDARY_FILES);
    meros_predictor_close(&job.predictor);
    meros_library_close(&job.library);
    meros_database_close(job.database);
    meros_alignments_close(&job.alignments);
    meros_unmap(job.weights_file);
    free(job.checkpoint);
    free(job.fasta.storage.data);
    free(job.seen.entries);
    free(job.names.data);
    free(job.predictions.data);
    return status;
}
