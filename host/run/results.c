/* host/run/results.c - the record appears last, and lists the other files with their checksums. */
#include "host/run/results.h"

#include "io/checksum.h"
#include "io/json.h"

/* Tasks that were all given one prefix would each replace the last one's results. */
static meros_status check_shard(const meros_results *results, meros_error *err)
{
    const meros_shard own = results->session->settings->shard;
    json_t *earlier = json_load_file(results->output[MEROS_RECORD].path, 0, NULL);
    int number = 0, count = 0;
    json_unpack(earlier, "{s:{s:i, s:i}}", "shard", "number", &number, "count", &count);
    json_decref(earlier);
    if (count != own.count || number == own.number) return MEROS_OK;
    return meros_fail(err, MEROS_E_USAGE, "%s holds shard %d/%d; give each shard a prefix of its own",
                      results->session->settings->prefix, number, count);
}

meros_status meros_results_open(meros_results *results, const char *const suffixes[MEROS_MOST_TABLES],
                                bool wants_record, meros_error *err)
{
    meros_session *session = results->session;
    const bool is_shard = session->settings->shard.count > 0;
    const bool has_record = is_shard || (wants_record && session->settings->prefix);
    for (int f = 0; f < MEROS_RESULT_FILES; f++) {
        const char *suffix = f < MEROS_MOST_TABLES ? suffixes[f]
                             : f == MEROS_ORDER    ? (is_shard ? MEROS_ORDER_SUFFIX : NULL)
                                                   : (has_record ? MEROS_RECORD_SUFFIX : NULL);
        if (suffix && meros_session_output(session, &results->output[f], suffix, meros_output_open, err))
            return err->status;
    }
    return is_shard ? check_shard(results, err) : MEROS_OK;
}

FILE *meros_results_rows(meros_results *results, int table, int64_t entry)
{
    FILE *file = results->output[table].file, *order = results->output[MEROS_ORDER].file;
    if (order && entry >= results->next_entry[table]) {
        fwrite(&(meros_mark){table, entry, ftello(file)}, sizeof(meros_mark), 1, order);
        results->next_entry[table] = entry + 1;
    }
    return file;
}

static meros_status list_files(meros_results *results, json_t *record, meros_error *err)
{
    json_t *files = json_array();
    if (json_object_set_new(record, "files", files) != 0) return meros_out_of_memory(err);
    if (meros_outputs_check(results->output, MEROS_RECORD, err)) return err->status;
    for (int f = 0; f < MEROS_RECORD; f++) {
        const meros_output *output = &results->output[f];
        meros_checksum checksum;
        if (!output->file) continue;
        if (meros_checksum_file(&checksum, output->file, output->partial, err)) return err->status;
        json_t *file =
            json_pack("{s:s, s:i, s:I, s:o}", "suffix", output->path + strlen(results->session->settings->prefix),
                      "table", f, "bytes", (json_int_t)checksum.bytes, "xxh3", meros_json_digest(checksum.xxh3));
        if (json_array_append_new(files, file) != 0) return meros_out_of_memory(err);
    }
    return MEROS_OK;
}

meros_status meros_results_commit(meros_results *results, json_t *record, meros_error *err)
{
    FILE *file = results->output[MEROS_RECORD].file;
    const bool failed = (file && (list_files(results, record, err) || meros_json_write(file, record, err))) ||
                        meros_outputs_commit(results->output, MEROS_RESULT_FILES, err);
    json_decref(record);
    return failed ? err->status : MEROS_OK;
}
