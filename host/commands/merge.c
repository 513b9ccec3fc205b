/* host/commands/merge.c - the files of an unsharded run from those of its shards; or one database from several. */
#include <limits.h>
#include <stdlib.h>

#include "host/commands/commands.h"
#include "host/report/page.h"
#include "host/run/shards.h"

/* With OUT forgotten, the last shard would be taken for it. */
static meros_status check_output(const meros_settings *settings, meros_error *err)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s" MEROS_RECORD_SUFFIX, settings->prefix);
    json_t *record = json_load_file(path, 0, NULL);
    const bool is_shard = json_is_object(json_object_get(record, "shard"));
    json_decref(record);
    if (!is_shard) return MEROS_OK;
    return meros_fail(err, MEROS_E_USAGE, "'%s' is a shard, but stands where the output's name should",
                      settings->prefix);
}

static meros_status merge_table(const meros_shards *shards, int table, FILE *file, meros_error *err)
{
    meros_repeats *repeats = table == MEROS_PAGE ? calloc(1, sizeof *repeats) : NULL;
    if (table == MEROS_PAGE && !repeats) return meros_out_of_memory(err);
    const meros_status status = meros_shards_write(shards, table, file, repeats, err);
    free(repeats);
    return status;
}

static meros_status merge_shards(meros_shards *shards, meros_results *results, meros_error *err)
{
    const meros_settings *settings = results->session->settings;
    if (check_output(settings, err) || meros_shards_open(shards, settings->inputs, settings->input_count, err) ||
        meros_results_open(results, shards->suffixes, true, err))
        return err->status;
    for (int table = 0; table < MEROS_MOST_TABLES; table++)
        if (shards->suffixes[table] && merge_table(shards, table, results->output[table].file, err)) return err->status;
    if (meros_results_commit(results, meros_shards_record(shards), err)) return err->status;
    meros_say(results->session, "shards merged into %s: %d", settings->prefix, shards->count);
    return MEROS_OK;
}

meros_status meros_run_merge(meros_session *session, meros_error *err)
{
    if (meros_is_database(session->settings->inputs[0])) return meros_merge_databases(session, err);
    meros_shards shards = {0};
    meros_results results = {.session = session};
    const meros_status status = merge_shards(&shards, &results, err);
    meros_outputs_close(results.output, MEROS_RESULT_FILES);
    meros_shards_free(&shards);
    return status;
}
