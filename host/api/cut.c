/* host/api/cut.c - the caller's chains, cut as the pipeline cuts its own. */
#include <stdlib.h>

#include "host/api/checks.h"
#include "host/api/results.h"
#include "host/run/work.h"

typedef struct {
    meros_domains shown;
    meros_work work;
    meros_buffer chain, number;
    meros_strings choppings;
} own_domains;

static meros_status check_labels(const meros_batch *chains, const int32_t *domain, meros_error *err)
{
    if (chains->count && meros_check_given(domain, "domain", err)) return err->status;
    for (int32_t c = 0; c < chains->count; c++)
        for (int64_t i = chains->offset[c]; i < chains->offset[c + 1]; i++)
            if (domain[i] < 0 || domain[i] > meros_batch_length(chains, c))
                return meros_fail(err, MEROS_E_USAGE, "domain[%lld] is %d, and must be from 0 to its chain's length",
                                  (long long)i, domain[i]);
    return MEROS_OK;
}

static bool cut_chain(meros_work *work, const meros_batch *chains, int32_t c, const int32_t *domain,
                      const meros_residue_id *residue)
{
    const int64_t first = chains->offset[c];
    const int32_t length = meros_batch_length(chains, c);
    const int64_t at =
        meros_chains_add_trace(&work->chains, "", length, chains->ca + 3 * first, chains->sequence + first);
    if (at < 0) return false;
    if (residue) memcpy(work->chains.residue + at, residue + first, length * sizeof *residue);
    return meros_work_cut(work, c, domain + first);
}

static bool describe(own_domains *own)
{
    for (int32_t d = 0; d < own->work.domains.count; d++) {
        const meros_origin *origin = meros_work_origin(&own->work, d);
        meros_buffer_append(&own->chain, &origin->chain, sizeof origin->chain);
        meros_buffer_append(&own->number, &origin->number, sizeof origin->number);
        meros_strings_add(&own->choppings, meros_span_of(meros_work_text(&own->work, origin->chopping)));
    }
    meros_chains_free(&own->work.chains);
    own->shown = (meros_domains){meros_shown_batch(&own->work.domains), own->chain.data, own->number.data, NULL};
    return meros_strings_finish(&own->choppings, &own->shown.chopping) && !own->chain.failed && !own->number.failed;
}

meros_status meros_cut_domains(meros_domains **out, const meros_batch *chains, const int32_t *domain,
                               const meros_residue_id *residue, meros_error *err)
{
    err = MEROS_ERROR_OR_SPARE(err);
    if (meros_check_given(out, "out", err)) return err->status;
    *out = NULL;
    if (meros_check_batch(chains, MEROS_SEQUENCES_TOO, "chains", err) || check_labels(chains, domain, err))
        return err->status;
    own_domains *own = calloc(1, sizeof *own);
    if (!own) return meros_out_of_memory(err);
    bool ok = true;
    for (int32_t c = 0; ok && c < chains->count; c++) ok = cut_chain(&own->work, chains, c, domain, residue);
    if (!ok || !describe(own)) {
        meros_domains_free(&own->shown);
        return meros_out_of_memory(err);
    }
    *out = &own->shown;
    return MEROS_OK;
}

void meros_domains_free(meros_domains *domains)
{
    own_domains *own = (own_domains *)domains;
    if (!own) return;
    meros_work_free(&own->work);
    free(own->chain.data);
    free(own->number.data);
    meros_strings_free(&own->choppings);
    free(own);
}
