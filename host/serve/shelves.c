/* host/serve/shelves.c - the networks go onto the devices first, and then the databases from the smallest up, so that
 * a large one does not push the small ones into being streamed. */
#include "host/serve/shelves.h"

#include <stdlib.h>

#include "io/cath_names.h"
#include "io/json.h"
#include "io/structures/names.h"

const meros_shelf *meros_shelves_find(const meros_shelves *shelves, const char *name)
{
    for (const meros_shelf *shelf = shelves->shelf; shelf < shelves->shelf + shelves->count; shelf++)
        if (shelf->name && strcmp(shelf->name, name) == 0) return shelf;
    return NULL;
}

/* The members' names with commas between, and a number if an earlier shelf has the same. */
static bool give_name(const meros_shelves *shelves, meros_shelf *shelf)
{
    static const char suffix[] = ".json";
    meros_buffer text = {0};
    for (int32_t m = 0; m < meros_database_members(shelf->db->database); m++) {
        meros_span file = meros_last_component(meros_span_of(meros_database_get_member(shelf->db->database, m)->path));
        if (file.length > strlen(suffix) && strcmp(file.at + file.length - strlen(suffix), suffix) == 0)
            file.length -= strlen(suffix);
        meros_buffer_print(&text, "%s%.*s", m ? "," : "", (int)file.length, file.at);
    }
    json_t *as_sent = text.failed ? NULL : meros_json_text(text.data);
    for (int number = 1; as_sent && !text.failed && !shelf->name; number++) {
        text.size = 0;
        meros_buffer_print(&text, "%s", json_string_value(as_sent));
        if (number > 1) meros_buffer_print(&text, "-%d", number);
        if (!text.failed && !meros_shelves_find(shelves, text.data)) shelf->name = text.data;
    }
    json_decref(as_sent);
    if (!shelf->name) free(text.data);
    return shelf->name;
}

static meros_status open_shelf(meros_shelves *shelves, meros_shelf *shelf, const meros_settings *settings,
                               const char *path, meros_error *err)
{
    const meros_db_config config = {.size = sizeof config, .weights = settings->weights};
    if (meros_db_open(&shelf->db, path, &config, err)) return err->status;
    if (!meros_db_count(shelf->db)) return meros_fail(err, MEROS_E_FORMAT, "%s: has no domains", path);
    return give_name(shelves, shelf) ? MEROS_OK : meros_out_of_memory(err);
}

/* So that a bad file is the operator's failure, and not each client's. */
static meros_status check_cath_names(const meros_settings *settings, meros_error *err)
{
    meros_cath_names names = {0};
    const meros_status status =
        settings->cath_names ? meros_cath_names_read(&names, settings->cath_names, err) : MEROS_OK;
    meros_cath_names_free(&names);
    return status;
}

static meros_shelf *smallest_unplaced(const meros_shelves *shelves)
{
    meros_shelf *least = NULL;
    for (meros_shelf *shelf = shelves->shelf; shelf < shelves->shelf + shelves->count; shelf++)
        if (!shelf->db->index && (!least || meros_db_count(shelf->db) < meros_db_count(least->db))) least = shelf;
    return least;
}

meros_status meros_shelves_open(meros_shelves *shelves, meros_session *session, meros_error *err)
{
    const meros_settings *settings = session->settings;
    if (!(shelves->shelf = calloc(settings->input_count, sizeof *shelves->shelf))) return meros_out_of_memory(err);
    shelves->count = settings->input_count;
    for (int s = 0; s < shelves->count; s++)
        if (open_shelf(shelves, &shelves->shelf[s], settings, settings->inputs[s], err)) return err->status;
    if (check_cath_names(settings, err) ||
        meros_model_open_or(&session->segmenter, MEROS_SEGMENTER, settings->weights, "bundled", err) ||
        meros_session_devices(session, err))
        return err->status;
    for (int s = 0; s < shelves->count; s++)
        if (meros_crew_load_embedder(session->crew, &shelves->shelf[s].db->embedder.weights, err)) return err->status;
    for (meros_shelf *shelf; (shelf = smallest_unplaced(shelves));) {
        if (meros_db_place(shelf->db, session->devices, err)) return err->status;
        meros_say(session, "database %s: %lld domains, %s; embedder weights: %s", shelf->name,
                  (long long)meros_db_count(shelf->db), meros_index_placement(shelf->db->index),
                  shelf->db->embedder.weights.source);
    }
    return MEROS_OK;
}

void meros_shelves_close(meros_shelves *shelves)
{
    for (meros_shelf *shelf = shelves->shelf; shelf < shelves->shelf + shelves->count; shelf++) {
        meros_db_close(shelf->db);
        free(shelf->name);
    }
    free(shelves->shelf);
}
