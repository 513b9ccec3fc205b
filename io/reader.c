/* io/reader.c - does what depends on earlier results: letting a repeat stand in, and naming chains. */
#include "io/reader.h"

#include "io/structures/names.h"
#include "io/structures/pool.h"

struct meros_reader {
    meros_plan plan;
    meros_pool *pool;
    meros_item item;
    int given; /* of its inputs */
    bool has_given_chains;
    double share;
    meros_map unread; /* 1 for the keys whose every input so far was bad */
    /* All files' names, listed when the first file with several chains is met: FILE_ID may be among them. */
    meros_plan survey;
};

meros_status meros_reader_open(meros_reader **out, const meros_inputs *inputs, int threads, meros_error *err)
{
    meros_reader *reader = *out = malloc(sizeof *reader);
    if (!reader) return meros_out_of_memory(err);
    *reader = (meros_reader){.plan = {.walk.inputs = inputs, .shard = inputs->shard}, .survey.walk.inputs = inputs};
    if (!meros_pool_open(&reader->pool, &reader->plan, threads, err)) return MEROS_OK;
    free(reader);
    *out = NULL;
    return err->status;
}

static bool name_after(meros_chains *chains, const char *name, const meros_registry *files)
{
    return chains->count > 1 ? meros_registry_name_chains(files, name, chains)
                             : (chains->label->name = strdup(name)) != NULL;
}

static meros_status name_chains(meros_reader *reader, meros_error *err)
{
    meros_chains *chains = &reader->item.chains;
    if (chains->count > 1 && meros_plan_survey(&reader->survey, err)) return err->status;
    return name_after(chains, reader->item.name.data, &reader->survey.registry) ? MEROS_OK : meros_out_of_memory(err);
}

static meros_status keep_only(meros_chains *chains, const char *id, meros_error *err)
{
    meros_chains all = *chains;
    *chains = (meros_chains){0};
    const bool ok = meros_chains_copy(chains, &all, meros_chains_find(&all, id));
    meros_chains_free(&all);
    return ok ? MEROS_OK : meros_out_of_memory(err);
}

static meros_status next_item(meros_reader *reader, meros_error *err)
{
    meros_item *item = &reader->item;
    meros_item_free(item);
    reader->given = 0;
    if (meros_pool_next(reader->pool, item, err)) return err->status;
    if (!item->count) return MEROS_OK;
    const bool was_unread = meros_map_get(&reader->unread, item->key.data, item->key.size);
    /* An archive's own error has no copy to stand in for it, and is told once. */
    reader->has_given_chains = item->is_repeat && (!was_unread || item->input->place == MEROS_IS_ARCHIVE);
    if (reader->has_given_chains) return MEROS_OK;
    if (item->is_repeat) meros_pool_parse(reader->pool, item);
    if (item->failed) return meros_out_of_memory(err);
    if (was_unread || !item->chains.count) {
        int64_t *unread = meros_map_slot(&reader->unread, item->key.data, item->key.size);
        if (!unread) return meros_out_of_memory(err);
        *unread = !item->chains.count;
    }
    if (!item->chains.count) return MEROS_OK;
    if (name_chains(reader, err)) return err->status;
    return item->input->wanted_chain ? keep_only(&item->chains, item->input->wanted_chain, err) : MEROS_OK;
}

static bool is_bystander(const meros_input *input)
{
    const meros_span cause = meros_span_of(input->cause), path = meros_input_path(input);
    if (input->must_be_read || meros_name_promises_structures(path)) return false;
    return meros_span_starts(cause, "not_structure:") || meros_span_starts(cause, "empty:") ||
           (meros_span_starts(cause, "too_large:") && meros_name_promises_other_data(path));
}

meros_status meros_reader_next(meros_reader *reader, meros_entry *entry, meros_error *err)
{
    *entry = (meros_entry){.outcome = MEROS_ENTRY_END, .share = 1};
    meros_item *item = &reader->item;
    if (reader->given == item->count && next_item(reader, err)) return err->status;
    if (!item->count) {
        entry->listing = reader->plan.listing;
        return MEROS_OK;
    }
    const meros_input *input = &item->input[reader->given];
    if (input->share > reader->share) reader->share = input->share;
    *entry = (meros_entry){.outcome = MEROS_ENTRY_COPY,
                           .file = input->file,
                           .member = input->member,
                           .cause = "",
                           .chains = &item->chains,
                           .number = item->number + reader->given++,
                           .share = reader->share};
    /* A copy's faults do not matter, but one that cannot be read may have cost its model the gene. */
    const bool is_lost =
        !item->is_repeat && input->cause && meros_span_starts(meros_span_of(input->cause), "unreadable: cannot");
    if (reader->has_given_chains && !is_lost) return MEROS_OK;
    if (input->cause) {
        entry->cause = input->cause;
        entry->outcome = is_bystander(input) ? MEROS_ENTRY_PASSED_OVER : MEROS_ENTRY_REFUSED;
    } else {
        entry->outcome = MEROS_ENTRY_READ;
        reader->has_given_chains = true;
        for (int32_t c = 0; c < item->chains.count; c++) item->chains.label[c].entry = entry->number;
    }
    return MEROS_OK;
}

static meros_status name_alone(meros_chains *chains, const char *path, meros_error *err)
{
    meros_registry registry = {0};
    meros_buffer name = {0};
    const bool ok = meros_registry_claim(&registry, meros_path_stem(meros_span_of(path)), 0, &name) &&
                    name_after(chains, name.data, &registry);
    meros_registry_free(&registry);
    free(name.data);
    return ok ? MEROS_OK : meros_out_of_memory(err);
}

meros_status meros_read_bytes(meros_chains *chains, const meros_inputs *inputs, meros_buffer *bytes, meros_error *err)
{
    const char *path = inputs->paths[0], *id = inputs->chain_count ? inputs->chains[0] : NULL;
    const int64_t size = (int64_t)bytes->size;
    meros_item item = {
        .count = 1,
        .input = {{.file = strdup(path), .wanted_chain = id, .place = MEROS_IN_STREAM, .size = size, .bytes = *bytes}}};
    *bytes = (meros_buffer){0};
    meros_workspace workspace = {.inputs = inputs};
    if (item.input->file) meros_item_parse(&item, &workspace);
    meros_workspace_free(&workspace);
    const meros_status status = item.chains.count   ? name_alone(&item.chains, path, err)
                                : item.input->cause ? meros_fail(err, MEROS_E_FORMAT, "%s", item.input->cause)
                                                    : meros_out_of_memory(err);
    *chains = item.chains;
    item.chains = (meros_chains){0};
    meros_item_free(&item);
    return status || !id ? status : keep_only(chains, id, err);
}

void meros_reader_close(meros_reader *reader)
{
    if (!reader) return;
    meros_pool_close(reader->pool);
    meros_item_free(&reader->item);
    meros_plan_free(&reader->plan);
    meros_plan_free(&reader->survey);
    free(reader->unread.entries);
    free(reader);
}
