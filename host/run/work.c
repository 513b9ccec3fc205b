/* host/run/work.c - the stages that several commands share. */
#include "host/run/work.h"

#include <omp.h>
#include <stdlib.h>
#include <sys/param.h>

#include "io/chopping.h"

meros_status meros_work_segment(meros_work *work, meros_session *session, meros_error *err)
{
    const int64_t residues = work->chains.offset[work->chains.count];
    work->domain = calloc(residues, sizeof *work->domain);
    work->confidence = calloc(residues, sizeof *work->confidence);
    if (!work->domain || !work->confidence) return meros_out_of_memory(err);
    const meros_batch batch = meros_chains_batch(&work->chains);
    const meros_segment_config config = meros_segment_config_from(session->settings);
    const double start = omp_get_wtime();
    const meros_status status =
        meros_segment(session->devices, session->segmenter, &batch, &config, work->domain, work->confidence, err);
    work->segment_seconds = omp_get_wtime() - start;
    return status;
}

int32_t meros_count_domains(const int32_t *domain, int32_t length)
{
    int32_t count = 0;
    for (int32_t i = 0; i < length; i++) count = MAX(count, domain[i]);
    return count;
}

static void add_origin(meros_work *work, meros_origin origin, const int32_t *domain)
{
    const int32_t length = meros_chain_length(&work->chains, origin.chain);
    const meros_residue_id *ids = work->chains.residue + work->chains.offset[origin.chain];
    origin.chopping = work->text.size;
    meros_chopping_print(&work->text, ids, domain, length, origin.number);
    meros_buffer_append(&work->text, "", 1);
    origin.positions = work->text.size;
    if (domain) meros_chopping_print(&work->text, NULL, domain, length, origin.number);
    meros_buffer_append(&work->text, "", 1);
    meros_buffer_append(&work->origins, &origin, sizeof origin);
}

static bool add_domain(meros_work *work, meros_origin origin, const int32_t *domain)
{
    const meros_chains *chains = &work->chains;
    const int64_t first = chains->offset[origin.chain];
    const int32_t length = meros_chain_length(chains, origin.chain);
    int32_t size = 0;
    for (int32_t i = 0; i < length; i++) size += domain[i] == origin.number;
    if (size < MEROS_MIN_DOMAIN) return true;

    meros_chain_label label = chains->label[origin.chain];
    if (asprintf(&label.name, "%s_merizo_%02d", label.name, origin.number) < 0) return false;
    int64_t at = meros_chains_add(&work->domains, &label, size);
    free(label.name);
    if (at < 0) return false;
    for (int32_t start = 0, end = 0; start < length; start = end) {
        while (end < length && domain[end] == domain[start]) end++;
        if (domain[start] != origin.number) continue;
        meros_chains_copy_residues(&work->domains, at, chains, first + start, end - start);
        at += end - start;
        for (int32_t i = start; work->confidence && i < end; i++) origin.confidence += work->confidence[first + i];
    }
    origin.confidence /= size;
    add_origin(work, origin, domain);
    return true;
}

bool meros_work_cut(meros_work *work, int32_t chain, const int32_t *domain)
{
    meros_origin origin = {.chain = chain};
    if (domain) {
        origin.chain_domains = meros_count_domains(domain, meros_chain_length(&work->chains, chain));
        for (origin.number = 1; origin.number <= origin.chain_domains; origin.number++)
            if (!add_domain(work, origin, domain)) return false;
    } else {
        if (!meros_chains_copy(&work->domains, &work->chains, chain)) return false;
        add_origin(work, origin, NULL);
    }
    return !work->origins.failed && !work->text.failed;
}

meros_status meros_work_segment_and_cut(meros_work *work, meros_session *session, meros_error *err)
{
    if (meros_work_segment(work, session, err)) return err->status;
    for (int32_t c = 0; c < work->chains.count; c++)
        if (!meros_work_cut(work, c, work->domain + work->chains.offset[c])) return meros_out_of_memory(err);
    return MEROS_OK;
}

static bool cut_as_listed(meros_work *work, meros_session *session, const meros_table *choppings, int32_t c)
{
    const meros_chains *chains = &work->chains;
    const int64_t listed = meros_table_find(choppings, chains->label[c].name);
    work->unlisted += listed < 0;
    if (listed < 0) return meros_work_cut(work, c, NULL);
    const meros_table_row *row = &choppings->rows[listed];
    int32_t *domain = work->domain + chains->offset[c];
    meros_error misfit, cause;
    if (!meros_chopping_apply(domain, meros_span_of(row->value), chains->residue + chains->offset[c],
                              meros_chain_length(chains, c), &misfit))
        return meros_work_cut(work, c, domain);
    domain[0] = MEROS_REFUSED_CHAIN;
    meros_fail(&cause, MEROS_E_FORMAT, "bad_chopping: %s: line %ld: %s", choppings->path, row->line, misfit.message);
    const meros_entry entry = {
        .outcome = MEROS_ENTRY_REFUSED, .file = row->key, .cause = cause.message, .number = chains->label[c].entry};
    meros_session_note(session, &entry);
    return meros_refusals_add(&work->refusals, &entry);
}

meros_status meros_work_cut_as_listed(meros_work *work, meros_session *session, const meros_table *choppings,
                                      meros_error *err)
{
    work->domain = calloc(meros_chains_residues(&work->chains) + 1, sizeof *work->domain);
    bool ok = work->domain;
    for (int32_t c = 0; ok && c < work->chains.count; c++) ok = cut_as_listed(work, session, choppings, c);
    return ok ? MEROS_OK : meros_out_of_memory(err);
}

meros_status meros_work_embed(meros_work *work, meros_session *session, const meros_chains *which, meros_error *err)
{
    if (!which->count) return MEROS_OK;
    work->embeddings = calloc(which->count, sizeof(float[MEROS_DIM]));
    if (!work->embeddings) return meros_out_of_memory(err);
    const meros_batch batch = meros_chains_batch(which);
    return meros_embed(session->devices, session->embedder, &batch, work->embeddings, err);
}

void meros_work_free(meros_work *work)
{
    meros_chains_free(&work->chains);
    meros_refusals_free(&work->refusals);
    free(work->domain);
    free(work->confidence);
    meros_chains_free(&work->domains);
    free(work->origins.data);
    free(work->text.data);
    free(work->embeddings);
}
