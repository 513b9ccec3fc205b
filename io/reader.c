/* io/reader.c - does what depends on input order: entering archives, dropping copies, naming. One pool parses
 * files; when a file turns out to be an archive, a second one parses its members. */
#include "io/reader.h"

#include <stdlib.h>

#include "io/structures/names.h"
#include "io/structures/pool.h"

struct meros_reader {
    const meros_inputs *inputs;
    int threads;
    pthread_mutex_t turn;
    meros_pool *files, *members;
    meros_item archive, current;
    int64_t entries;
    meros_map names;
    meros_map unread; /* 1 for the keys whose every item so far was bad */
};

meros_status meros_reader_open(meros_reader **out, const meros_inputs *inputs, int threads, meros_error *err)
{
    meros_reader *reader = *out = malloc(sizeof *reader);
    if (!reader) return meros_out_of_memory(err);
    *reader = (meros_reader){.inputs = inputs, .threads = threads, .turn = PTHREAD_MUTEX_INITIALIZER};
    if (!meros_pool_open(&reader->files, meros_walk_files(inputs), threads, &reader->turn, err)) return MEROS_OK;
    free(reader);
    *out = NULL;
    return err->status;
}

static void leave_archive(meros_reader *reader)
{
    meros_pool_close(reader->members);
    reader->members = NULL;
    meros_item_free(&reader->archive);
}

static meros_status enter_archive(meros_reader *reader, meros_error *err)
{
    reader->archive = reader->current;
    reader->current = (meros_item){0};
    meros_source *members = meros_walk_members(&reader->archive, reader->inputs->every_copy);
    if (members) members->inputs = reader->inputs;
    return meros_pool_open(&reader->members, members, reader->threads, &reader->turn, err);
}

/* Lets a copy stand in for an original that could not be read. */
static void promote_if_needed(meros_reader *reader, meros_item *item)
{
    if (!item->is_copy || !meros_map_get(&reader->unread, item->key.data, item->key.size)) return;
    item->is_copy = false;
    if (!item->is_postponed) return;
    meros_workspace workspace = {.inputs = reader->inputs, .turn = &reader->turn};
    meros_item_parse(item, &workspace);
    meros_workspace_free(&workspace);
}

/* Leaves the next file or member in reader->current, whose file is NULL at the end. */
static meros_status advance(meros_reader *reader, meros_error *err)
{
    meros_item *item = &reader->current;
    for (;;) {
        meros_item_free(item);
        if (meros_pool_next(reader->members ? reader->members : reader->files, item, err)) return err->status;
        if (!item->file && reader->members) {
            leave_archive(reader);
            continue;
        }
        promote_if_needed(reader, item);
        if (!item->is_archive) return MEROS_OK;
        if (enter_archive(reader, err)) return err->status;
    }
}

static int32_t find_chain(const meros_chains *chains, const char *id)
{
    for (int32_t c = 0; c < chains->count; c++)
        if (strcmp(chains->label[c].id, id) == 0) return c;
    return -1;
}

/* Names the chains, and keeps only the wanted one. False if memory ran out. */
static bool name_and_select(meros_reader *reader, meros_item *item)
{
    const char *wanted = item->wanted_chain;
    const int32_t chain = wanted ? find_chain(&item->chains, wanted) : 0;
    if (chain < 0) {
        meros_fail(&item->error, MEROS_E_FORMAT, "no_protein: has no protein chain '%s'; its first is '%s'", wanted,
                   item->chains.label[0].id);
        return true;
    }
    if (!meros_name_chains(&reader->names, meros_span_of(item->key.data), &item->chains, wanted)) return false;
    if (!wanted) return true;
    meros_chains all = item->chains;
    item->chains = (meros_chains){0};
    const bool ok = meros_chains_copy(&item->chains, &all, chain);
    meros_chains_free(&all);
    return ok;
}

static bool is_bystander(const meros_item *item)
{
    const meros_span cause = meros_span_of(item->error.message);
    return !item->is_named &&
           !meros_name_promises_structures(meros_span_of(item->member ? item->member : item->file)) &&
           (meros_span_starts(cause, "not_structure:") || meros_span_starts(cause, "empty:"));
}

meros_status meros_reader_next(meros_reader *reader, meros_entry *entry, meros_error *err)
{
    *entry = (meros_entry){.outcome = MEROS_ENTRY_END};
    if (advance(reader, err)) return err->status;
    meros_item *item = &reader->current;
    if (!item->file) return MEROS_OK;
    *entry = (meros_entry){
        MEROS_ENTRY_COPY, item->file, item->member, item->error.message, &item->chains, reader->entries++, 0, 0};
    if (item->is_copy) return MEROS_OK;

    if (!item->error.status && !name_and_select(reader, item)) return meros_out_of_memory(err);
    for (int32_t c = 0; c < item->chains.count; c++) item->chains.label[c].entry = entry->number;
    const bool is_bad = item->error.status != MEROS_OK;
    if (is_bad || meros_map_get(&reader->unread, item->key.data, item->key.size)) {
        int64_t *unread = meros_map_slot(&reader->unread, item->key.data, item->key.size);
        if (!unread) return meros_out_of_memory(err);
        *unread = is_bad;
    }
    entry->outcome = !is_bad ? MEROS_ENTRY_READ : is_bystander(item) ? MEROS_ENTRY_PASSED_OVER : MEROS_ENTRY_REFUSED;
    return MEROS_OK;
}

void meros_reader_close(meros_reader *reader)
{
    if (!reader) return;
    leave_archive(reader);
    meros_pool_close(reader->files);
    meros_item_free(&reader->current);
    free(reader->names.entries);
    free(reader->unread.entries);
    free(reader);
}
