/* host/commands/selftest.c - checks the devices, alone and together, and a database against its checksums. */
#include <stdlib.h>

#include "host/commands/commands.h"
#include "host/selftest/parts.h"
#include "io/output.h"

static meros_status check_devices(meros_session *session, FILE *table, meros_error *err)
{
    meros_device_list list;
    sample *given = malloc(sizeof *given);
    if (!given) return meros_out_of_memory(err);
    meros_make_sample(given);
    const bool failed = meros_choose_devices(&list, session->settings->devices, err) ||
                        meros_session_segmenter(session, err) || meros_session_embedder(session, err) ||
                        meros_check_stages(session, &list, given, table, err) ||
                        meros_check_together(session, given, table, err);
    free(given);
    return failed ? err->status : MEROS_OK;
}

static meros_status verify_database(const char *path, FILE *table, meros_error *err)
{
    meros_database *database = NULL;
    meros_status status = meros_database_open(&database, path, err);
    bool has_checksums = true;
    if (!status) status = meros_database_audit(database, &has_checksums, err);
    fprintf(table, "database\t\t%s\t%s\n", status ? "FAILED" : "ok",
            has_checksums ? "every file against its checksum"
                          : "every row's form, as Merizo-search's files have no checksums; any others against theirs");
    meros_database_close(database);
    return status;
}

meros_status meros_run_selftest(meros_session *session, meros_error *err)
{
    meros_output table = meros_standard_output();
    const char *database = session->settings->database;
    fputs("stage\tdevice\tresult\tdetail\n", table.file);
    if ((database && verify_database(database, table.file, err)) || check_devices(session, table.file, err))
        return err->status;
    return meros_outputs_check(&table, 1, err);
}
