/* host/commands/index.c - the int8 rows of a database of Merizo-search, rounded as a scan would round them. */
#include "host/commands/commands.h"
#include "host/scan/scan.h"

typedef struct {
    const meros_session *session;
    meros_meter meter;
} index_job;

static void round_row(int8_t *coarse, float rounding[2], const float *unit)
{
    meros_rounding found;
    meros_round_row(coarse, &found, unit);
    rounding[0] = found.step;
    rounding[1] = found.error;
}

static void report(void *context, int64_t done, int64_t count)
{
    const index_job *job = context;
    const meros_progress progress = meros_meter_read(&job->meter, done, (double)done / (double)count);
    if (done < count) job->session->show_progress(&progress);
}

meros_status meros_run_index(meros_session *session, meros_error *err)
{
    const char *path = session->settings->database, *out = session->settings->prefix;
    index_job job = {session, meros_meter_start("domains", 0, 0)};
    const meros_indexing how = {session->limits.threads, session->limits.memory, round_row, report, &job};
    int64_t count = 0;
    if (meros_database_write_index(path, out, &how, &count, err)) return err->status;
    if (count)
        meros_say(session, "domains indexed: %lld; the database to search is %s", (long long)count, out ? out : path);
    else
        meros_say(session, "%s was made by meros, and needs no index", path);
    return MEROS_OK;
}
