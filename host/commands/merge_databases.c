/* host/commands/merge_databases.c - copies the rows of several databases into one. The shards of a run are woven back
 * into the order of its input, which also makes the domains of a chain adjacent again. */
#include <stdlib.h>
#include <sys/param.h>

#include "host/commands/commands.h"
#include "host/run/identity.h"
#include "host/run/journal.h"
#include "host/scan/scan.h"
#include "io/database/names.h"

enum { STEP_ROWS = 1024 }; /* between requests to the disk, and between checks of the output */

typedef struct {
    const meros_database_member *member;
    int64_t next; /* row, within the member */
} cursor;

typedef struct {
    meros_session *session;
    meros_database_writer *writer;
    cursor *shards; /* by number */
    int32_t shard_count;
    meros_meter meter;
    meros_name_index names; /* unless there is only one input, or one run's shards */
    int64_t rows, repeats, namesakes;
} merge_job;

static meros_status place_shard(merge_job *job, const meros_database_member *first, const meros_database_member *member,
                                meros_error *err)
{
    const meros_database_shard *shard = &member->shard;
    const char *difference = shard->count != first->shard.count
                                 ? "the number of shards"
                                 : meros_identity_difference(first->shard.identity, shard->identity);
    if (!difference && shard->listing != first->shard.listing) difference = "the inputs";
    if (difference)
        return meros_fail(err, MEROS_E_FORMAT, "%s and %s are not shards of one run: they differ in %s", first->path,
                          member->path, difference);
    if (shard->number > job->shard_count) return MEROS_OK; /* then an earlier one is missing */
    cursor *place = &job->shards[shard->number - 1];
    if (place->member)
        return meros_fail(err, MEROS_E_FORMAT, "%s and %s are both shard %d/%d", place->member->path, member->path,
                          shard->number, shard->count);
    place->member = member;
    return MEROS_OK;
}

static meros_status find_shards(merge_job *job, meros_error *err)
{
    const meros_database *database = job->session->database;
    const int32_t members = meros_database_members(database);
    const meros_database_member *first = NULL;
    if (!(job->shards = calloc(members + 1, sizeof *job->shards))) return meros_out_of_memory(err);
    for (int32_t m = 0; m < members; m++) {
        const meros_database_member *member = meros_database_get_member(database, m);
        if (!member->shard.count) continue;
        if (!first) first = member;
        job->shard_count = first->shard.count <= members ? first->shard.count : members + 1;
        if (place_shard(job, first, member, err)) return err->status;
    }
    for (int32_t s = 0; first && s < job->shard_count; s++)
        if (!job->shards[s].member)
            return meros_fail(err, MEROS_E_FORMAT, "shard %d/%d of the run that made %s is missing", s + 1,
                              first->shard.count, first->path);
    return MEROS_OK;
}

static meros_status copy_row(merge_job *job, const meros_database_member *member, int64_t row, meros_error *err)
{
    const meros_database *database = job->session->database;
    meros_database_trace trace;
    meros_database_about about;
    if (meros_database_get_trace(database, row, &trace, err) || meros_database_get_about(database, row, &about, err))
        return err->status;
    meros_likeness likeness = MEROS_UNLIKE;
    if (job->names.keys && meros_name_index_find(&job->names, &about, &trace, member->first, &likeness, err))
        return err->status;
    if (likeness == MEROS_SAME_DOMAIN) {
        job->repeats++;
        return MEROS_OK;
    }
    job->namesakes += likeness != MEROS_UNLIKE;
    meros_database_rows stored = meros_database_get_row(database, row);
    float unit[MEROS_DIM], rounding[2];
    int8_t coarse[MEROS_DIM];
    if (!stored.coarse) {
        meros_rounding found;
        meros_make_row(unit, coarse, &found, stored.unit);
        memcpy(rounding, &found, sizeof rounding);
        stored = (meros_database_rows){.count = 1, .unit = unit, .coarse = coarse, .rounding = rounding};
    }
    meros_database_add(job->writer, &stored, &trace, &about, 0);
    if (++job->rows % STEP_ROWS) return MEROS_OK;
    const double share = (double)(job->rows + job->repeats) / (double)meros_database_allowed_count(database);
    const meros_progress progress = meros_meter_read(&job->meter, job->rows, share);
    job->session->show_progress(&progress);
    return meros_database_check(job->writer, err);
}

static meros_status copy_next(merge_job *job, cursor *from, meros_error *err)
{
    const meros_database *database = job->session->database;
    const int64_t row = from->member->first + from->next, left = from->member->count - from->next;
    if (from->next++ % STEP_ROWS == 0) meros_database_prefetch_range(database, row, MIN(left, 2 * STEP_ROWS));
    const uint64_t *allowed = meros_database_allowed(database);
    return !allowed || allowed[row / 64] >> row % 64 & 1 ? copy_row(job, from->member, row, err) : MEROS_OK;
}

/* The shard whose next row came earliest in the input; NULL after the last. */
static cursor *earliest_shard(const merge_job *job)
{
    cursor *earliest = NULL;
    for (cursor *shard = job->shards; shard < job->shards + job->shard_count; shard++)
        if (shard->member && shard->next < shard->member->count &&
            (!earliest || shard->member->entry[shard->next] < earliest->member->entry[earliest->next]))
            earliest = shard;
    return earliest;
}

/* A run's shards go where the first of them was named. */
static meros_status copy_all(merge_job *job, meros_error *err)
{
    const meros_database *database = job->session->database;
    if (meros_database_members(database) > MAX(job->shard_count, 1) &&
        meros_name_index_make(&job->names, database, job->session->limits.memory / 2, err))
        return err->status;
    job->meter = meros_meter_start("domains", 0, 0);
    for (int32_t m = 0; m < meros_database_members(database); m++) {
        cursor whole = {meros_database_get_member(database, m), 0};
        const bool is_shard = whole.member->shard.count;
        while (!is_shard && whole.next < whole.member->count)
            if (copy_next(job, &whole, err)) return err->status;
        for (cursor *shard; is_shard && (shard = earliest_shard(job));)
            if (copy_next(job, shard, err)) return err->status;
    }
    return MEROS_OK;
}

/* A journal of a stopped createdb must not vouch for what is written here. */
static meros_status start_afresh(meros_database_writer *writer, meros_error *err)
{
    meros_journal journal = {.prefix = meros_database_prefix(writer)};
    journal.outputs = meros_database_outputs(writer, &journal.output_count);
    return meros_journal_restore(&journal, NULL, err) ? err->status : meros_database_start(writer, err);
}

static meros_status merge(merge_job *job, meros_error *err)
{
    meros_session *session = job->session;
    const meros_settings *settings = session->settings;
    /* The inputs are verified, since the copy gets new checksums, which would vouch for any damage. */
    if (meros_database_create(&job->writer, settings->prefix, &(meros_database_plan){.merges = true}, err) ||
        meros_session_stored(session, settings->inputs, settings->input_count, err))
        return err->status;
    session->database = session->db->database;
    if (find_shards(job, err) ||
        meros_database_restrict(session->database, &(meros_database_filter){0}, session->limits.threads, err) ||
        meros_database_verify(session->database, err) || start_afresh(job->writer, err) || copy_all(job, err))
        return err->status;
    const meros_database_extras extras = {.embedder = meros_database_get_embedder(session->database),
                                          .embedder_is_published = session->embedder->weights.is_published,
                                          .cath_names = meros_database_get_cath_names(session->database)};
    if (meros_database_commit(job->writer, &extras, err)) return err->status;
    if (job->repeats)
        meros_say(session, "domains that an earlier input has too, left out: %lld", (long long)job->repeats);
    if (job->namesakes)
        meros_say(session,
                  "domains that differ from one of their name in an earlier input, and are kept beside it: %lld",
                  (long long)job->namesakes);
    meros_say(session, "domains in %s: %lld", settings->prefix, (long long)job->rows);
    return MEROS_OK;
}

meros_status meros_merge_databases(meros_session *session, meros_error *err)
{
    merge_job job = {.session = session};
    const meros_status status = merge(&job, err);
    meros_database_writer_close(job.writer);
    free(job.shards);
    free(job.names.keys);
    return status;
}
