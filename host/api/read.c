/* host/api/read.c - gathers all that the reader gives. */
#include <stdlib.h>

#include "host/api/checks.h"
#include "host/api/results.h"
#include "io/reader.h"

static meros_status take_entry(meros_own_structures *own, const meros_entry *entry, bool skip_refused, meros_error *err)
{
    for (int32_t c = 0; entry->outcome == MEROS_ENTRY_READ && c < entry->chains->count; c++)
        if (!meros_chains_copy(&own->chains, entry->chains, c)) return meros_out_of_memory(err);
    if (entry->outcome != MEROS_ENTRY_REFUSED) return MEROS_OK;
    meros_error refusal;
    meros_fail(&refusal, meros_span_starts(meros_span_of(entry->cause), "unreadable") ? MEROS_E_IO : MEROS_E_FORMAT,
               "%.400s%s%.200s: %s", entry->file, entry->member ? ": " : "", entry->member ? entry->member : "",
               entry->cause);
    meros_strings_add(&own->refusals, meros_span_of(refusal.message));
    if (!own->shown.refusal_count++) *err = refusal;
    return skip_refused ? MEROS_OK : err->status;
}

static meros_status read_all(meros_own_structures *own, const meros_inputs *inputs, const meros_read_config *config,
                             meros_error *err)
{
    meros_reader *reader = NULL;
    meros_entry entry = {.outcome = MEROS_ENTRY_PASSED_OVER};
    meros_status status = meros_reader_open(&reader, inputs, meros_threads_or_all(config->threads), err);
    while (!status && entry.outcome != MEROS_ENTRY_END)
        if (!(status = meros_reader_next(reader, &entry, err)))
            status = take_entry(own, &entry, config->skip_refused, err);
    meros_reader_close(reader);
    if (status || own->chains.count) return status;
    /* The first refusal is still in err. */
    return own->shown.refusal_count ? err->status : meros_fail(err, MEROS_E_FORMAT, "no protein chain was read");
}

meros_status meros_read(meros_structures **out, const char *const *paths, int64_t path_count,
                        const meros_read_config *config, meros_error *err)
{
    err = MEROS_ERROR_OR_SPARE(err);
    if (meros_check_given(out, "out", err)) return err->status;
    *out = NULL;
    meros_read_config chosen;
    meros_read_defaults(&chosen, sizeof chosen);
    if (meros_check_texts(paths, path_count, "paths", err) || meros_take_config(&chosen, config, err) ||
        meros_check_threads(chosen.threads, err))
        return err->status;
    meros_own_structures *own = calloc(1, sizeof *own);
    if (!own) return meros_out_of_memory(err);
    const meros_inputs inputs = {.count = path_count,
                                 .paths = paths,
                                 .chain_count = chosen.chain != NULL,
                                 .chains = &chosen.chain,
                                 .needs_backbone = chosen.backbone};
    const meros_status status = read_all(own, &inputs, &chosen, err);
    own->shown.residue = own->chains.residue;
    own->shown.plddt = own->chains.plddt;
    return meros_structures_hand_out(out, own, status, err);
}
