/* host/commands/align.c - TM-align of every query with every target, or of listed pairs. All against all holds the
 * targets in memory and streams the queries; a list holds the chains that it names. */
#include <stdlib.h>

#include "host/commands/commands.h"
#include "host/ranking/judge.h"
#include "host/run/pipeline.h"
#include "host/search/comparisons.h"
#include "io/hits.h"

enum { WANTED = -1, TARGETS_AT_ONCE = 1 << 16 /* residues */ };

/* The queries or the targets. */
typedef struct {
    meros_chains chains;
    meros_map place; /* with a list: from a name in it to WANTED, then to its chain's index plus 1 */
} side;

typedef struct {
    meros_session *session;
    meros_hit_format format;
    meros_table pairs;
    side queries, targets;
    meros_output table;
} align_job;

typedef struct {
    meros_task task;
    const meros_chains *queries;
    meros_comparisons comparisons;
    meros_opinion *opinions; /* NULL unless a column needs them */
} round_task;

static meros_status keep_chains(const align_job *job, side *kept, const meros_chains *batch, meros_error *err)
{
    for (int32_t c = 0; c < batch->count; c++) {
        const char *name = batch->label[c].name;
        if (job->pairs.count) {
            if (meros_map_get(&kept->place, name, strlen(name)) != WANTED) continue;
            int64_t *place = meros_map_slot(&kept->place, name, strlen(name));
            if (!place) return meros_out_of_memory(err);
            *place = kept->chains.count + 1;
        }
        if (!meros_chains_copy(&kept->chains, batch, c)) return meros_out_of_memory(err);
    }
    return MEROS_OK;
}

static meros_status start(void *context, meros_error *err)
{
    align_job *job = context;
    const meros_inputs inputs = {
        .count = 1, .paths = &job->session->settings->targets, .memory = job->session->inputs.memory};
    meros_feed *feed = NULL;
    meros_status status = meros_feed_open(&feed, job->session, &inputs, 0, err);
    for (meros_intake intake = {0}; !status && !intake.is_last; meros_intake_free(&intake))
        if (!(status = meros_feed_next(feed, TARGETS_AT_ONCE, &intake, err)))
            status = keep_chains(job, &job->targets, &intake.chains, err);
    meros_feed_close(feed);
    if (!status) meros_write_hit_header(job->table.file, &job->format);
    return status;
}

static meros_status write_round(void *context, meros_task *task, meros_error *err)
{
    (void)err;
    const align_job *job = context;
    const round_task *round = (const round_task *)task;
    const meros_batch queries = meros_chains_batch(round->queries), targets = meros_chains_batch(&job->targets.chains);
    for (int64_t p = 0; p < round->comparisons.count; p++) {
        const meros_pair pair = meros_comparisons_pair(&round->comparisons, p);
        meros_hit hit = {.query = round->queries->label[pair.query].name,
                         .target = job->targets.chains.label[pair.target].name,
                         .pair = meros_compared_pair(&round->comparisons, p, &queries, &targets)};
        if (round->opinions) {
            const meros_rating rating = meros_rating_of(&round->opinions[p], MEROS_NO_EMBEDDER, 0);
            hit.lddt = round->opinions[p].lddt;
            hit.superfamily = rating.superfamily;
            hit.fold = rating.fold;
            hit.score = rating.score;
        }
        meros_write_hit(job->table.file, &job->format, &hit);
    }
    return MEROS_OK;
}

static void free_round(meros_task *task)
{
    meros_comparisons_free(&((round_task *)task)->comparisons);
    free(((round_task *)task)->opinions);
    free(task);
}

static meros_status run_round(round_task *round, const align_job *job, meros_error *err)
{
    const meros_session *session = job->session;
    const meros_batch queries = meros_chains_batch(round->queries), targets = meros_chains_batch(&job->targets.chains);
    if (meros_comparisons_run(&round->comparisons, session->crew, queries, targets, session->settings->fast, err))
        return err->status;
    if (!job->format.needs_rating || !round->comparisons.count) return MEROS_OK;
    if (!(round->opinions = malloc(round->comparisons.count * sizeof *round->opinions)))
        return meros_out_of_memory(err);
    return meros_judge(round->opinions, &round->comparisons, queries, targets, session->limits.threads, err);
}

/* Finds a row's chains. False, having said so, if one was not read. */
static bool listed_pair(align_job *job, int64_t index, meros_pair *pair)
{
    const meros_table_row *row = &job->pairs.rows[index];
    const int64_t query = meros_map_get(&job->queries.place, row->key, strlen(row->key));
    const int64_t target = meros_map_get(&job->targets.place, row->value, strlen(row->value));
    *pair = (meros_pair){(int32_t)query - 1, (int32_t)target - 1};
    if (query > 0 && target > 0) return true;
    if (row->may_be_title && index + 1 < job->pairs.count && query <= 0 && target <= 0) {
        meros_say(job->session, "%s: line %ld names no chain, and is taken for a title or header", job->pairs.path,
                  row->line);
        return false;
    }
    job->session->refused++;
    meros_say(job->session, "refused %s: line %ld: no %s chain is named '%s'", job->pairs.path, row->line,
              query > 0 ? "target" : "query", query > 0 ? row->value : row->key);
    return false;
}

/* The list's pairs if there is one, else all; in rounds. */
static meros_status align_pairs(align_job *job, const meros_chains *queries, meros_pipeline *pipeline, meros_error *err)
{
    meros_crew *crew = job->session->crew;
    const meros_chains *targets = &job->targets.chains;
    const int64_t total = job->pairs.count ? job->pairs.count : (int64_t)queries->count * targets->count;
    const bool keep_partners = job->format.needs_partners || job->format.needs_rating;
    for (int64_t next = 0; next < total;) {
        round_task *round = malloc(sizeof *round);
        if (!round) return meros_out_of_memory(err);
        *round = (round_task){{write_round, free_round}, queries, {.keep_partners = keep_partners}, NULL};
        for (; next < total && !meros_comparisons_are_enough(&round->comparisons, crew); next++) {
            meros_pair pair;
            if (!job->pairs.count)
                pair = (meros_pair){(int32_t)(next / targets->count), (int32_t)(next % targets->count)};
            else if (!listed_pair(job, next, &pair))
                continue;
            meros_comparisons_add(&round->comparisons, pair, meros_chain_length(queries, pair.query));
        }
        if (run_round(round, job, err)) {
            free_round(&round->task);
            return err->status;
        }
        if (meros_pipeline_hand_over(pipeline, &round->task, err)) return err->status;
    }
    return MEROS_OK;
}

static meros_status compute(void *context, meros_work *work, meros_pipeline *pipeline, meros_error *err)
{
    align_job *job = context;
    return job->pairs.count ? keep_chains(job, &job->queries, &work->chains, err)
                            : align_pairs(job, &work->chains, pipeline, err);
}

static meros_status finish(void *context, meros_pipeline *pipeline, meros_error *err)
{
    align_job *job = context;
    return job->pairs.count ? align_pairs(job, &job->queries.chains, pipeline, err) : MEROS_OK;
}

static bool want(side *from, const char *name)
{
    int64_t *place = meros_map_slot(&from->place, name, strlen(name));
    if (place) *place = WANTED;
    return place;
}

static meros_status read_pairs(align_job *job, const char *path, meros_error *err)
{
    if (meros_table_read(&job->pairs, path, MEROS_PAIRS, err)) return err->status;
    for (const meros_table_row *row = job->pairs.rows; row < job->pairs.rows + job->pairs.count; row++)
        if (!want(&job->queries, row->key) || !want(&job->targets, row->value)) return meros_out_of_memory(err);
    return MEROS_OK;
}

meros_status meros_run_align(meros_session *session, meros_error *err)
{
    const meros_settings *settings = session->settings;
    align_job job = {.session = session, .table = meros_standard_output()};
    const meros_stages stages = {
        .job = &job, .start = start, .compute = compute, .finish = finish, .outputs = &job.table, .output_count = 1};
    const bool failed = meros_hit_format_parse(&job.format, MEROS_ALIGNMENTS, settings->format, err) ||
                        (settings->pairs && read_pairs(&job, settings->pairs, err)) ||
                        meros_pipeline_run(session, &stages, err);
    meros_table_free(&job.pairs);
    meros_chains_free(&job.queries.chains);
    meros_chains_free(&job.targets.chains);
    free(job.queries.place.entries);
    free(job.targets.place.entries);
    return failed ? err->status : MEROS_OK;
}
