/* host/run/journal.c - a small JSON file that is replaced whole. */
#include "host/run/journal.h"

#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

#include "host/run/identity.h"
#include "io/json.h"

static const char SUFFIX[] = ".journal";
/* Syncing takes long on a busy parallel file system, so entries are spaced to take this share of the time at most. */
static const double TIME_SHARE = 0.05;

static int64_t number_at(const json_t *entry, const char *key, int index)
{
    return json_integer_value(json_array_get(json_object_get(entry, key), index));
}

static int64_t size_of(const meros_output *output)
{
    return output->file ? ftello(output->file) : 0;
}

static bool read_position(const json_t *entry, meros_position *position)
{
    json_int_t entries = 0, chains = 0;
    const char *digest = "";
    const bool is_whole = json_unpack((json_t *)entry, "{s:I, s:I, s:s, s:F}", "entries", &entries, "chains", &chains,
                                      "digest", &digest, "share", &position->share) == 0;
    position->entries = entries;
    position->chains = chains;
    position->digest = strtoull(digest, NULL, 16);
    return is_whole && entries > 0;
}

static bool files_are_there(const meros_journal *journal, const json_t *entry)
{
    bool are_there = json_array_size(json_object_get(entry, "sizes")) == (size_t)journal->output_count &&
                     json_array_size(json_object_get(entry, "counts")) == (size_t)journal->count_count;
    for (int i = 0; i < journal->output_count; i++)
        are_there &= (uint64_t)number_at(entry, "sizes", i) <= (uint64_t)size_of(&journal->outputs[i]);
    return are_there;
}

json_t *meros_journal_find(const meros_journal *journal, meros_session *session, meros_position *position)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s%s", journal->prefix, SUFFIX);
    json_t *entry = json_load_file(path, 0, NULL);
    if (!entry) return NULL;
    const meros_shard shard = session->settings->shard;
    const char *difference = meros_identity_difference(journal->identity, json_object_get(entry, "identity"));
    if (number_at(entry, "shard", 0) != shard.number || number_at(entry, "shard", 1) != shard.count)
        difference = "--shard";
    if (difference)
        meros_say(session, "starting again: %s has changed since the run that was stopped", difference);
    else if (!read_position(entry, position) || !files_are_there(journal, entry))
        meros_say(session, "starting again: the files of the run that was stopped are no longer whole");
    else
        return entry;
    json_decref(entry);
    return NULL;
}

meros_status meros_journal_restore(meros_journal *journal, const json_t *entry, meros_error *err)
{
    if (entry) {
        read_position(entry, &journal->position);
        journal->refused = json_integer_value(json_object_get(entry, "refused"));
        journal->restarts = json_integer_value(json_object_get(entry, "restarts")) + 1;
        journal->earlier_seconds = json_number_value(json_object_get(entry, "seconds"));
    } else {
        meros_journal_discard(journal); /* first, so that it never vouches for what is written next */
    }
    for (int i = 0; i < journal->count_count; i++) journal->counts[i] = number_at(entry, "counts", i);
    for (int i = 0; i < journal->output_count; i++)
        if (journal->outputs[i].file && meros_output_cut(&journal->outputs[i], number_at(entry, "sizes", i), err))
            return err->status;
    return MEROS_OK;
}

static json_t *make_entry(const meros_journal *journal, const meros_session *session)
{
    json_t *sizes = json_array(), *counts = json_array();
    bool ok = true;
    for (int i = 0; i < journal->output_count; i++)
        ok &= json_array_append_new(sizes, json_integer(size_of(&journal->outputs[i]))) == 0;
    for (int i = 0; i < journal->count_count; i++)
        ok &= json_array_append_new(counts, json_integer(journal->counts[i])) == 0;
    const meros_position *at = &journal->position;
    const meros_shard shard = session->settings->shard;
    json_t *entry =
        json_pack("{s:O, s:[ii], s:I, s:I, s:o, s:f, s:I, s:I, s:f, s:o, s:o}", "identity", journal->identity, "shard",
                  shard.number, shard.count, "entries", (json_int_t)at->entries, "chains", (json_int_t)at->chains,
                  "digest", meros_json_digest(at->digest), "share", at->share, "refused", (json_int_t)journal->refused,
                  "restarts", (json_int_t)journal->restarts, "seconds",
                  journal->earlier_seconds + omp_get_wtime() - session->start_time, "sizes", sizes, "counts", counts);
    if (!ok) json_decref(entry);
    return ok ? entry : NULL;
}

meros_status meros_journal_note(meros_journal *journal, const meros_session *session, bool is_last, meros_error *err)
{
    const double start = omp_get_wtime();
    if (start < journal->next_time && !is_last) return MEROS_OK;
    if (meros_outputs_sync(journal->outputs, journal->output_count, err)) return err->status;
    json_t *entry = make_entry(journal, session);
    meros_output file = {0};
    const bool failed = meros_output_open(&file, journal->prefix, SUFFIX, err) ||
                        meros_json_write(file.file, entry, err) || meros_outputs_commit(&file, 1, err);
    meros_outputs_close(&file, 1);
    json_decref(entry);
    if (failed) return err->status;
    for (int i = 0; i < journal->output_count; i++) journal->outputs[i].is_kept = true;
    journal->next_time = start + (omp_get_wtime() - start) / TIME_SHARE;
    return MEROS_OK;
}

void meros_journal_discard(meros_journal *journal)
{
    if (!journal->prefix) return; /* a guest's */
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s%s", journal->prefix, SUFFIX);
    unlink(path);
    for (int i = 0; i < journal->output_count; i++) journal->outputs[i].is_kept = false;
}
