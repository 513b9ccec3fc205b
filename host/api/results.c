/* host/api/results.c - columns grow in buffers, and the caller's pointers are set once they are whole. */
#include "host/api/results.h"

#include <stdlib.h>

void meros_strings_add(meros_strings *strings, meros_span text)
{
    if (text.length) meros_buffer_append(&strings->text, text.at, strnlen(text.at, text.length));
    meros_buffer_append(&strings->text, "", 1);
}

bool meros_strings_finish(meros_strings *strings, const char *const **column)
{
    for (size_t at = 0; !strings->text.failed && at < strings->text.size;) {
        const char *string = (const char *)strings->text.data + at;
        meros_buffer_append(&strings->pointers, &string, sizeof string);
        at += strlen(string) + 1;
    }
    *column = strings->pointers.data;
    return !strings->text.failed && !strings->pointers.failed;
}

void meros_strings_free(meros_strings *strings)
{
    meros_buffer_free(&strings->text);
    meros_buffer_free(&strings->pointers);
}

meros_batch meros_shown_batch(const meros_chains *chains)
{
    static const int64_t start = 0;
    return chains->count ? meros_chains_batch(chains) : (meros_batch){.offset = &start};
}

meros_status meros_structures_hand_out(meros_structures **out, meros_own_structures *own, meros_status status,
                                       meros_error *err)
{
    meros_structures *shown = &own->shown;
    shown->batch = meros_shown_batch(&own->chains);
    for (int32_t c = 0; c < own->chains.count; c++)
        meros_strings_add(&own->names, meros_span_of(own->chains.label[c].name));
    const bool is_whole = meros_strings_finish(&own->names, &shown->name) &&
                          meros_strings_finish(&own->metadata, &shown->metadata) &&
                          meros_strings_finish(&own->refusals, &shown->refusal);
    if (!status && !is_whole) status = meros_out_of_memory(err);
    if (status) meros_structures_free(shown);
    *out = status ? NULL : shown;
    return status;
}

void meros_structures_free(meros_structures *structures)
{
    meros_own_structures *own = (meros_own_structures *)structures;
    if (!own) return;
    meros_chains_free(&own->chains);
    meros_strings_free(&own->names);
    meros_strings_free(&own->metadata);
    meros_strings_free(&own->refusals);
    free(own);
}

static void end_partners(meros_own_hits *hits)
{
    const int64_t end = (int64_t)(hits->partner.size / sizeof(int32_t));
    meros_buffer_append(&hits->partner_offset, &end, sizeof end);
}

void meros_hits_add(meros_own_hits *hits, const meros_comparisons *comparisons, int64_t index, int64_t target,
                    const meros_batch *queries, bool keep_partners)
{
    const int32_t query = meros_comparisons_pair(comparisons, index).query;
    meros_buffer_append(&hits->query, &query, sizeof query);
    meros_buffer_append(&hits->target, &target, sizeof target);
    meros_buffer_append(&hits->alignment, &comparisons->results[index], sizeof(meros_alignment));
    if (keep_partners) {
        if (!hits->shown.count) end_partners(hits);
        meros_buffer_append(&hits->partner, meros_comparisons_partner(comparisons, index),
                            meros_batch_length(queries, query) * sizeof(int32_t));
        end_partners(hits);
    }
    hits->shown.count++;
}

void meros_hits_rate(meros_own_hits *hits, float lddt, float superfamily, float fold)
{
    meros_buffer_append(&hits->lddt, &lddt, sizeof lddt);
    meros_buffer_append(&hits->p_superfamily, &superfamily, sizeof superfamily);
    meros_buffer_append(&hits->p_fold, &fold, sizeof fold);
}

#define EACH_COLUMN(DO)                                                                                                \
    DO(query)                                                                                                          \
    DO(target) DO(alignment) DO(partner_offset) DO(partner) DO(lddt) DO(p_superfamily) DO(p_fold) DO(evalue) DO(cosine)

meros_status meros_hits_hand_out(meros_hits **out, meros_own_hits *own, meros_status status, meros_error *err)
{
    meros_hits *shown = &own->shown;
    bool is_whole =
        meros_strings_finish(&own->target_name, &shown->target_name) && meros_strings_finish(&own->cath, &shown->cath);
#define SHOW(column) shown->column = own->column.data, is_whole &= !own->column.failed;
    EACH_COLUMN(SHOW)
    if (!status && !is_whole) status = meros_out_of_memory(err);
    if (status) meros_hits_free(shown);
    *out = status ? NULL : shown;
    return status;
}

void meros_hits_free(meros_hits *hits)
{
    meros_own_hits *own = (meros_own_hits *)hits;
    if (!own) return;
#define FREE(column) free(own->column.data);
    EACH_COLUMN(FREE)
    meros_strings_free(&own->target_name);
    meros_strings_free(&own->cath);
    free(own);
}
