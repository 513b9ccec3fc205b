/* host/api/db.c - a database, its embedder, and its rows on the devices that search it. */
#include <stdlib.h>

#include "host/api/checks.h"
#include "host/api/handles.h"
#include "host/api/results.h"
#include "host/weights/database_weights.h"

meros_status meros_db_adopt(meros_db **out, meros_database *database, const char *weights, meros_error *err)
{
    meros_db *db = *out = malloc(sizeof *db);
    if (!db) {
        meros_database_close(database);
        return meros_out_of_memory(err);
    }
    *db = (meros_db){.database = database, .embedder.network = MEROS_EMBEDDER};
    if (!meros_database_weights(&db->embedder.weights, database, weights, err)) return MEROS_OK;
    meros_db_close(db);
    *out = NULL;
    return err->status;
}

meros_status meros_db_open(meros_db **out, const char *path, const meros_db_config *config, meros_error *err)
{
    err = MEROS_ERROR_OR_SPARE(err);
    if (meros_check_given(out, "out", err)) return err->status;
    *out = NULL;
    meros_db_config own;
    meros_db_defaults(&own, sizeof own);
    meros_database *database = NULL;
    if (meros_check_given(path, "path", err) || meros_take_config(&own, config, err) ||
        meros_check_texts(own.where, own.where_count, "where", err) || meros_check_threads(own.threads, err) ||
        meros_database_open(&database, path, err))
        return err->status;
    const meros_database_filter filter = {own.taxon, own.target_list, own.where_count, own.where};
    if (!meros_database_restrict(database, &filter, meros_threads_or_all(own.threads), err))
        return meros_db_adopt(out, database, own.weights ? own.weights : "bundled", err);
    meros_database_close(database);
    return err->status;
}

int64_t meros_db_count(const meros_db *db)
{
    return db ? meros_database_count(db->database) : 0;
}

meros_status meros_db_place(meros_db *db, meros_devices *devices, meros_error *err)
{
    meros_devices *present = NULL;
    if (!atomic_compare_exchange_strong(&db->devices, &present, devices)) {
        if (present == devices) return MEROS_OK;
        return meros_fail(err, MEROS_E_USAGE, "the database lies on other devices; open it again for these");
    }
    if (meros_index_open(&db->index, devices->crew, db->database, err)) {
        db->devices = NULL;
        return err->status;
    }
    devices->holders++;
    return MEROS_OK;
}

void meros_db_close(meros_db *db)
{
    if (!db) return;
    meros_devices *devices = db->devices;
    if (devices && !meros_devices_take(devices, &(meros_error){0})) {
        meros_index_close(db->index);
        meros_devices_leave(devices);
        meros_devices_close(devices);
    }
    meros_weights_free(&db->embedder.weights);
    meros_database_close(db->database);
    free(db);
}

static meros_status fetch_row(meros_own_structures *own, const meros_database *database, int64_t row, meros_error *err)
{
    meros_database_about about;
    meros_database_trace trace;
    if (meros_check_range((double)row, 0, (double)meros_database_count(database) - 1, "a row", err) ||
        meros_database_get_about(database, row, &about, err) || meros_database_get_trace(database, row, &trace, err))
        return err->status;
    meros_strings_add(&own->metadata, about.metadata.length ? about.metadata : meros_span_of("{}"));
    const bool is_added = meros_chains_add_trace(&own->chains, about.name, trace.length, trace.ca, trace.sequence) >= 0;
    return is_added ? MEROS_OK : meros_out_of_memory(err);
}

meros_status meros_db_fetch(meros_structures **out, const meros_db *db, const int64_t *rows, int32_t count,
                            meros_error *err)
{
    err = MEROS_ERROR_OR_SPARE(err);
    if (meros_check_given(out, "out", err)) return err->status;
    *out = NULL;
    if (meros_check_given(db, "db", err) || meros_check_range(count, 0, INT32_MAX, "count", err) ||
        (count && meros_check_given(rows, "rows", err)))
        return err->status;
    meros_own_structures *own = calloc(1, sizeof *own);
    if (!own) return meros_out_of_memory(err);
    meros_status status = MEROS_OK;
    for (int32_t r = 0; !status && r < count; r++) status = fetch_row(own, db->database, rows[r], err);
    return meros_structures_hand_out(out, own, status, err);
}
