/* host/run/session.c - opens each thing when a command first asks for it, and says what was opened. */
#include "host/run/session.h"

#include <stdarg.h>
#include <stdlib.h>

enum {
    /* What a residue of a batch costs, with the batches that are read before it and written after it. */
    RESIDUE_BYTES = 384,
    ATOM_BYTES = 4096
};

meros_status meros_session_start(meros_session *session, meros_error *err)
{
    const meros_settings *settings = session->settings;
    session->start_time = omp_get_wtime();
    session->limits = (meros_limits){settings->threads, settings->max_memory, settings->max_gpu_memory};
    if (!session->options || !session->deciding_options) return meros_out_of_memory(err);
    return meros_limits_complete(&session->limits, err);
}

void meros_say(meros_session *session, const char *format, ...)
{
    char line[8192];
    va_list arguments;
    va_start(arguments, format);
    /* NOLINTNEXTLINE(clang-analyzer-valist.Uninitialized): clang-tidy 14 misses va_start after its first file */
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    session->say(line);
}

void meros_session_note(meros_session *session, const meros_entry *entry)
{
    if (entry->outcome == MEROS_ENTRY_READ) {
        session->chains_read += entry->chains->count;
    } else if (entry->outcome == MEROS_ENTRY_COPY) {
        session->copies++;
    } else {
        const bool is_refused = entry->outcome == MEROS_ENTRY_REFUSED;
        session->refused += is_refused;
        meros_say(session, "%s %.3000s%s%.3000s: %s", is_refused ? "refused" : "passed over", entry->file,
                  entry->member ? ": " : "", entry->member ? entry->member : "", entry->cause);
    }
}

static void split_chain_ids(meros_session *session)
{
    meros_buffer_print(&session->chain_text, "%s", session->settings->chain_ids);
    for (char *rest = session->chain_text.failed ? NULL : session->chain_text.data; rest;) {
        const char *id = strsep(&rest, ",");
        if (rest && !rest[strspn(rest, ", ")]) rest = NULL; /* Merizo-search lets the list end in a comma */
        id += strspn(id, " ");
        meros_buffer_append(&session->chain_ids, &id, sizeof id);
    }
}

meros_status meros_session_inputs(meros_session *session, meros_error *err)
{
    const meros_settings *settings = session->settings;
    meros_buffer_append(&session->paths, settings->inputs, settings->input_count * sizeof(char *));
    if (settings->list && meros_table_read(&session->list, settings->list, MEROS_PATHS, err)) return err->status;
    for (int64_t i = 0; i < session->list.count; i++)
        meros_buffer_append(&session->paths, &session->list.rows[i].key, sizeof(char *));
    if (settings->chain_ids) split_chain_ids(session);
    if (session->paths.failed || session->chain_text.failed || session->chain_ids.failed)
        return meros_out_of_memory(err);

    const meros_checkpoint *segmenter = session->segmenter ? session->segmenter->weights.checkpoint : NULL;
    meros_inputs *inputs = &session->inputs;
    *inputs = (meros_inputs){.count = session->paths.size / sizeof(char *),
                             .paths = session->paths.data,
                             .chain_count = session->chain_ids.size / sizeof(char *),
                             .chains = session->chain_ids.data,
                             .plddt = strcmp(settings->plddt, "yes") == 0  ? MEROS_PLDDT_ALWAYS
                                      : strcmp(settings->plddt, "no") == 0 ? MEROS_PLDDT_NEVER
                                                                           : MEROS_PLDDT_GUESSED,
                             .needs_backbone = segmenter && segmenter->has_published_frames,
                             .needs_atoms = settings->save.domains || settings->save.pdb,
                             .shard = settings->shard,
                             .memory = session->limits.memory / 8};
    if (inputs->chain_count <= 1 || inputs->chain_count == inputs->count) return MEROS_OK;
    return meros_fail(err, MEROS_E_USAGE, "--pdb_chain has %lld ids for %lld inputs; give one id, or one per input",
                      (long long)inputs->chain_count, (long long)inputs->count);
}

/* A command that uses both networks may be given a folder with only one. */
meros_status meros_session_segmenter(meros_session *session, meros_error *err)
{
    if (session->segmenter) return MEROS_OK;
    const char *choice = session->settings->weights;
    if (!session->settings->database) return meros_model_open(&session->segmenter, MEROS_SEGMENTER, choice, err);
    return meros_model_open_or(&session->segmenter, MEROS_SEGMENTER, choice, "bundled", err);
}

meros_status meros_session_embedder(meros_session *session, meros_error *err)
{
    const char *choice = session->settings->weights;
    if (!session->settings->segment) return meros_model_open(&session->embedder, MEROS_EMBEDDER, choice, err);
    return meros_model_open_or(&session->embedder, MEROS_EMBEDDER, choice, "bundled", err);
}

meros_status meros_session_database(meros_session *session, meros_error *err)
{
    if (session->database) return MEROS_OK;
    const meros_settings *settings = session->settings;
    const meros_db_config config = {.size = sizeof config,
                                    .weights = settings->weights,
                                    .taxon = settings->taxa,
                                    .target_list = settings->target_list,
                                    .where = settings->conditions.text,
                                    .where_count = settings->conditions.count,
                                    .threads = session->limits.threads};
    if (meros_db_open(&session->db, settings->database, &config, err)) return err->status;
    session->embedder = &session->db->embedder;
    session->database = session->db->database;
    return MEROS_OK;
}

meros_status meros_session_stored(meros_session *session, const char *const *paths, int32_t count, meros_error *err)
{
    meros_database *database = NULL;
    if (meros_database_open_all(&database, paths, count, err) ||
        meros_db_adopt(&session->db, database, session->settings->weights, err))
        return err->status;
    session->embedder = &session->db->embedder;
    return MEROS_OK;
}

static meros_status load(meros_session *session, const meros_model *model, meros_error *err)
{
    if (!model) return MEROS_OK;
    if (model->network == MEROS_EMBEDDER ? meros_crew_load_embedder(session->crew, &model->weights, err)
                                         : meros_crew_load_segmenter(session->crew, &model->weights, err))
        return err->status;
    meros_say(session, "%s weights: %s", meros_network_name(model->network), model->weights.source);
    return MEROS_OK;
}

meros_status meros_session_devices(meros_session *session, meros_error *err)
{
    const meros_settings *settings = session->settings;
    const int threads = session->limits.threads;
    const meros_devices_config config = {sizeof config, settings->devices, threads, settings->max_memory,
                                         settings->max_gpu_memory};
    if (meros_devices_open(&session->devices, &config, err)) return err->status;
    session->crew = session->devices->crew;
    meros_say(session, "device: %s, %d thread%s", meros_devices_name(session->devices), threads,
              threads == 1 ? "" : "s");
    if (load(session, session->segmenter, err) || load(session, session->embedder, err)) return err->status;
    if (!session->database) return MEROS_OK;
    if (meros_db_place(session->db, session->devices, err)) return err->status;
    session->index = session->db->index;
    meros_say(session, "database: %lld domains, %s", (long long)meros_database_allowed_count(session->database),
              meros_index_placement(session->index));
    return MEROS_OK;
}

meros_status meros_session_output(meros_session *session, meros_output *output, const char *suffix,
                                  meros_output_opener *open, meros_error *err)
{
    return session->guest ? meros_guest_open(session->guest, output, suffix, err)
                          : open(output, session->settings->prefix, suffix, err);
}

int64_t meros_affordable_residues(const meros_session *session)
{
    return (int64_t)(session->limits.memory / 4 / (RESIDUE_BYTES + session->inputs.needs_atoms * ATOM_BYTES));
}

meros_searcher meros_searcher_of(const meros_session *session)
{
    const meros_search_config config = meros_search_config_from(session->settings);
    return (meros_searcher){session->crew, session->index, session->database,
                            meros_search_options_from(&config, session->database), session->embedder->weights.digest};
}

void meros_session_close(meros_session *session)
{
    if (!session->db) meros_model_close(session->embedder);
    meros_model_close(session->segmenter);
    meros_db_close(session->db);
    meros_devices_close(session->devices);
    json_decref(session->options);
    json_decref(session->deciding_options);
    meros_table_free(&session->list);
    free(session->paths.data);
    free(session->chain_text.data);
    free(session->chain_ids.data);
}
