/* host/serve/shelves.c - the networks go onto the devices first, and then the databases from the smallest up, so that
 * a large one does not push the small ones into being streamed. */
#include "host/serve/shelves.h"

#include <stdlib.h>

#include "host/database_weights.h"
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
    for (int32_t m = 0; m < meros_database_members(shelf->database); m++) {
        meros_span file = meros_last_component(meros_span_of(meros_database_get_member(shelf->database, m)->path));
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
    if (meros_database_open(&shelf->database, path, err) ||
        meros_database_weights(&shelf->weights, shelf->database, settings->weights, err))
        return err->status;
    if (!meros_database_count(shelf->database)) return meros_fail(err, MEROS_E_FORMAT, "%s: has no domains", path);
    const meros_shelf *like = shelves->shelf;
    while (like->weights.digest != shelf->weights.digest) like++;
    shelf->embedder = &like->weights;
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
        if (!shelf->index && (!least || meros_database_count(shelf->database) < meros_database_count(least->database)))
            least = shelf;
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
        meros_weights_find_or(&session->segmenter, MEROS_SEGMENTER, settings->weights, "bundled", err) ||
        meros_session_devices(session, err))
        return err->status;
    for (int s = 0; s < shelves->count; s++)
        if (meros_crew_load_embedder(session->crew, shelves->shelf[s].embedder->checkpoint, err)) return err->status;
    for (meros_shelf *shelf; (shelf = smallest_unplaced(shelves));) {
        if (meros_index_open(&shelf->index, session->crew, shelf->database, err)) return err->status;
        meros_say(session, "database %s: %lld domains, %s; embedder weights: %s", shelf->name,
                  (long long)meros_database_count(shelf->database), meros_index_placement(shelf->index),
                  shelf->weights.source);
    }
    return MEROS_OK;
}

/* The crew goes after the indexes that lie on it, and before the weights that it borrows. */
void meros_shelves_close(meros_shelves *shelves, meros_session *session)
{
    for (int s = 0; s < shelves->count; s++) meros_index_close(shelves->shelf[s].index);
    meros_crew_close(session->crew);
    session->crew = NULL;
    for (meros_shelf *shelf = shelves->shelf; shelf < shelves->shelf + shelves->count; shelf++) {
        meros_weights_free(&shelf->weights);
        meros_database_close(shelf->database);
        free(shelf->name);
    }
    free(shelves->shelf);
}
