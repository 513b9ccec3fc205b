/* host/commands/annotate.c - cuts each chain, looks its domains up, lets the hits mend the cuts, and gathers the rows
 * in a journaled file. The tables are made from that at the end. */
#include <stdlib.h>

#include "host/annotate/describe.h"
#include "host/annotate/lookup.h"
#include "host/annotate/mend.h"
#include "host/annotate/publish.h"
#include "host/annotate/rows.h"
#include "host/annotate/shown_hits.h"
#include "host/commands/commands.h"
#include "host/commands/table_use.h"
#include "host/report/colour_scripts.h"
#include "host/run/identity.h"
#include "host/run/pipeline.h"
#include "host/run/record.h"

/* What the journal carries from run to run. Times are in microseconds. */
enum { SEGMENT_TIME, SEARCH_TIME, MEND_TIME, TIMES, LISTED_CHAINS = TIMES, PIECES, ALIGNMENTS, COUNTS };

typedef struct {
    meros_session *session;
    meros_table choppings;
    meros_cath_names names;
    meros_results results;
    meros_page page;
    meros_output rows;
    meros_journal journal;
    int64_t counts[COUNTS];
} annotate_job;

/* A batch whose rows the writer has yet to make, while the devices go on with the next. */
typedef struct {
    meros_task task;
    meros_work *work;
    meros_pieces pieces;
    meros_report report;
    int64_t counts[COUNTS];
} rows_task;

static bool uses_segmenter(const meros_settings *settings)
{
    return !settings->no_segment && !settings->choppings;
}

static int64_t microseconds_since(double *time)
{
    const double start = *time;
    *time = omp_get_wtime();
    return (int64_t)((*time - start) * 1e6);
}

/* Makes pieces of the work's domains, which it then has no more need of. */
static bool add_domains(meros_pieces *pieces, meros_work *work, meros_cut cut)
{
    meros_buffer positions = {0};
    bool ok = true;
    for (int32_t d = 0; ok && d < work->domains.count; d++) {
        const meros_origin *origin = meros_work_origin(work, d);
        const int32_t *domain = work->domain + work->chains.offset[origin->chain];
        positions.size = 0;
        for (int32_t r = 0; r < meros_chain_length(&work->chains, origin->chain); r++)
            if (domain[r] == origin->number) meros_buffer_append(&positions, &r, sizeof r);
        ok = !positions.failed &&
             meros_pieces_add(pieces, origin->chain, positions.data, meros_chain_length(&work->domains, d), cut) == d;
        if (ok) meros_piece_at(pieces, d)->is_domain = true;
    }
    free(positions.data);
    meros_chains_free(&work->domains);
    return ok;
}

typedef enum { TO_FILE = -1, TO_UNIPROT = 1 } numbering;

static void shift_numbers(const meros_chains *chains, numbering way)
{
    for (int32_t c = 0; c < chains->count; c++)
        for (int64_t r = chains->offset[c]; r < chains->offset[c + 1]; r++)
            chains->residue[r].number += way * chains->label[c].protein.shift;
}

static meros_status annotate(annotate_job *job, rows_task *result, meros_error *err)
{
    meros_work *work = result->work;
    meros_pieces *pieces = &result->pieces;
    meros_session *session = job->session;
    const bool segments = uses_segmenter(session->settings);
    double time = omp_get_wtime();
    if (segments ? meros_work_segment_and_cut(work, session, err)
                 : meros_work_cut_as_listed(work, session, &job->choppings, err))
        return err->status;
    if (!add_domains(pieces, work, segments ? MEROS_CUT_BY_SEGMENTER : MEROS_CUT_GIVEN))
        return meros_out_of_memory(err);
    result->counts[LISTED_CHAINS] = work->chains.count - work->unlisted;
    result->counts[SEGMENT_TIME] = microseconds_since(&time);

    const meros_searcher searcher = meros_searcher_of(session);
    if (meros_look_up(pieces, 0, &searcher, err) || meros_look_further(pieces, 0, &searcher, err)) return err->status;
    result->counts[SEARCH_TIME] = microseconds_since(&time);
    if (segments && meros_mend(pieces, &searcher, err)) return err->status;
    result->counts[MEND_TIME] = microseconds_since(&time);
    result->counts[PIECES] = pieces->count;
    result->counts[ALIGNMENTS] = pieces->alignments;
    return session->settings->report ? meros_show_hits(&result->report, pieces, &searcher, err) : MEROS_OK;
}

static meros_status write_rows(void *context, meros_task *task, meros_error *err)
{
    annotate_job *job = context;
    const rows_task *result = (const rows_task *)task;
    const meros_session *session = job->session;
    for (int i = 0; i < COUNTS; i++) job->counts[i] += result->counts[i];
    shift_numbers(&result->work->chains, TO_UNIPROT);
    const meros_status status = meros_describe_domains(job->rows.file, result->work, &result->pieces, session->database,
                                                       session->settings->report ? &result->report : NULL, err);
    shift_numbers(&result->work->chains, TO_FILE);
    return status ? status : meros_write_colour_scripts(session, result->work, err);
}

static void free_rows(meros_task *task)
{
    meros_pieces_free(&((rows_task *)task)->pieces);
    meros_report_clear(&((rows_task *)task)->report);
    free(task);
}

static meros_status compute(void *context, meros_work *work, meros_pipeline *pipeline, meros_error *err)
{
    annotate_job *job = context;
    rows_task *result = malloc(sizeof *result);
    if (!result) return meros_out_of_memory(err);
    *result = (rows_task){.task = {write_rows, free_rows},
                          .work = work,
                          .pieces.chains = &work->chains,
                          .report = {.database = job->session->database, .names = &job->names}};
    if (!annotate(job, result, err)) return meros_pipeline_hand_over(pipeline, &result->task, err);
    free_rows(&result->task);
    return err->status;
}

static meros_status write_refusals(void *job, const meros_work *work, meros_error *err)
{
    (void)err;
    meros_describe_refusals(((annotate_job *)job)->rows.file, &work->refusals);
    return MEROS_OK;
}

static meros_status read_tables(annotate_job *job, meros_error *err)
{
    const meros_settings *settings = job->session->settings;
    if (settings->choppings && meros_table_read(&job->choppings, settings->choppings, MEROS_CHOPPINGS, err))
        return err->status;
    return meros_choose_cath_names(&job->names, settings, job->session->database, err);
}

static meros_status open_files(annotate_job *job, meros_error *err)
{
    const char *prefix = job->session->settings->prefix;
    job->journal = (meros_journal){.prefix = prefix,
                                   .identity = meros_identity_of(job->session),
                                   .outputs = &job->rows,
                                   .output_count = 1,
                                   .counts = job->counts,
                                   .count_count = COUNTS};
    json_t *identity = job->journal.identity;
    if (!meros_identity_add(identity, "choppings", job->choppings.storage.data, job->choppings.storage.size) ||
        !meros_identity_add(identity, "cath-names", job->names.text.data, job->names.text.size))
        return meros_out_of_memory(err);
    if (meros_annotation_open(&job->page, err) ||
        meros_session_output(job->session, &job->rows, "_rows", meros_output_reopen, err))
        return err->status;
    return meros_write_colour_scripts(job->session, &(meros_work){0}, err);
}

static meros_status check_choppings(annotate_job *job, meros_error *err)
{
    const int64_t unlisted = job->session->chains_read - job->counts[LISTED_CHAINS];
    if (!meros_check_choppings_use(job->session, &job->choppings, unlisted, err)) return MEROS_OK;
    meros_journal_discard(&job->journal);
    return err->status;
}

static json_t *make_record(const annotate_job *job)
{
    static const char *const stages[TIMES] = {"segment", "search", "mend"};
    json_t *record = meros_record_new(job->session, job->journal.identity);
    json_t *seconds = json_object_get(record, "seconds"), *total = json_object_get(seconds, "total");
    json_real_set(total, json_real_value(total) + job->journal.earlier_seconds);
    json_t *counts = json_pack("{s:I, s:I, s:I}", "restarts", (json_int_t)job->journal.restarts, "pieces",
                               (json_int_t)job->counts[PIECES], "alignments", (json_int_t)job->counts[ALIGNMENTS]);
    bool ok = json_object_update_new(json_object_get(record, "counts"), counts) == 0;
    for (int t = 0; t < TIMES; t++) ok &= json_object_set_new(seconds, stages[t], json_real(job->counts[t] / 1e6)) == 0;
    if (!ok) json_decref(record);
    return ok ? record : NULL;
}

static meros_status annotate_all(annotate_job *job, meros_error *err)
{
    meros_session *session = job->session;
    const meros_settings *settings = session->settings;
    if (settings->no_segment && settings->choppings)
        return meros_fail(err, MEROS_E_USAGE, "give --no-segment or --choppings, not both");
    const meros_stages stages = {.job = job,
                                 .compute = compute,
                                 .write = write_refusals,
                                 .outputs = &job->rows,
                                 .output_count = 1,
                                 .journal = &job->journal};
    if ((uses_segmenter(settings) && meros_session_segmenter(session, err)) || meros_session_database(session, err) ||
        read_tables(job, err) || open_files(job, err) || meros_pipeline_run(session, &stages, err) ||
        check_choppings(job, err))
        return err->status;
    json_t *record = make_record(job);
    if (meros_annotation_write(&job->page, &job->rows, &job->names, record, err)) {
        json_decref(record);
        return err->status;
    }
    if (meros_results_commit(&job->results, record, err)) return err->status;
    meros_journal_discard(&job->journal);
    return MEROS_OK;
}

meros_status meros_run_annotate(meros_session *session, meros_error *err)
{
    annotate_job job = {.session = session, .results.session = session};
    job.page.results = &job.results;
    const meros_status status = annotate_all(&job, err);
    meros_outputs_close(job.results.output, MEROS_RESULT_FILES);
    meros_outputs_close(&job.rows, 1);
    free(job.page.repeats);
    json_decref(job.journal.identity);
    meros_cath_names_free(&job.names);
    meros_table_free(&job.choppings);
    return status;
}
