/* host/commands/multi_domain.c - which queries make up a chain, and the rows of PREFIX_search_multi_dom.tsv. */
#include "host/commands/multi_domain.h"

#include <stdlib.h>

#include "host/multi_domain/matches.h"

enum {
    MOST_INPUTS = 1000, /* that are taken as one chain */
    HELD_JOBS = 16      /* of the search's alignments are held, at most, before whole chains are matched */
};

/* A hit beyond -k leads to its chain if it is probably a relative. The others among hundreds of candidates are mostly
 * small domains that pass on max_tm alone, and their chains would cost both time and precision. */
static const float LEAST_PROBABILITY = 0.5F;
static const char CHAIN_OF_INPUTS[] = "A"; /* as Merizo-search names it */

typedef struct {
    meros_task task;
    meros_multi_domain *multi;
    const meros_work *work; /* NULL for the chain of all inputs */
    meros_chain_matches found;
} matches_task;

static bool is_wanted(const meros_multi_domain *multi)
{
    return multi->results->session->settings->multi_domain;
}

static meros_status check_input_count(int64_t count, meros_error *err)
{
    if (count <= MOST_INPUTS) return MEROS_OK;
    return meros_fail(err, MEROS_E_USAGE,
                      "--multi_domain_search takes the inputs of 'search' as the domains of one chain, which may have "
                      "%d at most; use 'easy-search' for many chains",
                      MOST_INPUTS);
}

meros_status meros_multi_domain_choose(const meros_multi_domain *multi, const char *suffixes[MEROS_MOST_TABLES],
                                       meros_error *err)
{
    const meros_settings *settings = multi->results->session->settings;
    if (!is_wanted(multi)) return MEROS_OK;
    suffixes[MEROS_MULTI_DOMAIN] = "_search_multi_dom.tsv";
    if (multi->cuts_chains) return MEROS_OK;
    if (!settings->shard.count) return check_input_count(settings->input_count, err);
    return meros_fail(err, MEROS_E_USAGE,
                      "--multi_domain_search takes the inputs of 'search' as one chain, which --shard cannot split");
}

void meros_multi_domain_start(const meros_multi_domain *multi)
{
    if (is_wanted(multi) && multi->results->session->settings->headers)
        fputs("query_chain\tnqd\thit_chain\tnhd\tmatch_category\tmatch_info\thit_metadata\n",
              multi->results->output[MEROS_MULTI_DOMAIN].file);
}

static meros_status write_match(const matches_task *self, const meros_chain_match *match, meros_buffer *info,
                                meros_error *err)
{
    const meros_database *database = self->multi->results->session->database;
    const meros_work *work = self->work;
    const meros_chain_label *queries = (work ? work->domains.label : self->multi->inputs.label) + match->query.first;
    const meros_partner *partners = (const meros_partner *)self->found.partners.data + match->first_partner;
    meros_database_about hit = {0};
    info->size = 0;
    for (int32_t q = 0; q < match->query.count; q++) {
        if (meros_database_get_about(database, partners[q].row, &hit, err)) return err->status;
        meros_buffer_print(info, "%s%s:%s:%.5f", q ? "," : "", queries[q].name, hit.name,
                           (double)partners[q].score / MEROS_SCORE_UNIT);
    }
    if (info->failed || !info->size) return meros_out_of_memory(err);

    FILE *file = meros_results_rows(self->multi->results, MEROS_MULTI_DOMAIN, queries->entry);
    meros_write_cell(file, work ? work->chains.label[meros_work_origin(work, match->query.first)->chain].name
                                : CHAIN_OF_INPUTS);
    fprintf(file, "\t%d\t", match->query.count);
    meros_write_cell(file, hit.chain);
    fprintf(file, "\t%d\t%d\t", match->hit_domains, match->category);
    meros_write_cell(file, info->data);
    for (int32_t q = 0; q < match->query.count; q++) {
        if (meros_database_get_about(database, partners[q].row, &hit, err)) return err->status;
        fputs(q ? "," : "\t[", file);
        meros_write_metadata(file, hit.metadata);
    }
    fputs("]\n", file);
    return MEROS_OK;
}

static meros_status write_matches(void *job, meros_task *task, meros_error *err)
{
    (void)job;
    const matches_task *self = (const matches_task *)task;
    const meros_chain_match *matches = self->found.matches.data;
    meros_buffer info = {0};
    meros_status status =
        self->multi->report ? meros_report_add_matches(self->multi->report, &self->found, err) : MEROS_OK;
    for (size_t m = 0; !status && m < self->found.matches.size / sizeof *matches; m++) {
        self->multi->chains_with_matches += m == 0 || matches[m].query.first != matches[m - 1].query.first;
        status = write_match(self, &matches[m], &info, err);
    }
    meros_buffer_free(&info);
    return status;
}

static void free_matches(meros_task *task)
{
    meros_chain_matches *found = &((matches_task *)task)->found;
    meros_buffer_free(&found->matches);
    meros_buffer_free(&found->partners);
    free(task);
}

/* Takes the pairs of these chains, which come first, out of multi->pairs. */
static meros_status match(meros_multi_domain *multi, const meros_work *work, const meros_query_chain *chains,
                          int32_t count, meros_pipeline *pipeline, meros_error *err)
{
    if (!count || !multi->pairs.size) return MEROS_OK;
    const meros_session *session = multi->results->session;
    meros_aligned_pair *pairs = multi->pairs.data;
    int64_t taken = (int64_t)(multi->pairs.size / sizeof *pairs);
    while (taken && pairs[taken - 1].query >= chains[count - 1].first + chains[count - 1].count) taken--;
    const meros_chain_search search = {.searcher = meros_searcher_of(session),
                                       .min_tm = session->settings->min_tm,
                                       .queries = meros_chains_batch(work ? &work->domains : &multi->inputs),
                                       .chain_count = count,
                                       .chains = chains,
                                       .pair_count = taken,
                                       .pairs = pairs};
    matches_task *next = malloc(sizeof *next);
    if (!next) return meros_out_of_memory(err);
    *next = (matches_task){.task = {write_matches, free_matches}, .multi = multi, .work = work};
    if (meros_match_chains(&search, &next->found, err)) {
        free_matches(&next->task);
        return err->status;
    }
    multi->pairs.size -= taken * sizeof *pairs;
    memmove(pairs, pairs + taken, multi->pairs.size);
    return meros_pipeline_hand_over(pipeline, &next->task, err);
}

/* The chains whose domains are all among the first `searched`. The segmenter numbers them in chain order. */
static meros_status match_whole_chains(meros_multi_domain *multi, const meros_work *work, int32_t searched,
                                       meros_pipeline *pipeline, meros_error *err)
{
    meros_buffer chains = {0};
    for (int32_t end = multi->next_domain + 1; end <= searched; end++) {
        if (end < work->domains.count && meros_work_origin(work, end)->chain == meros_work_origin(work, end - 1)->chain)
            continue;
        const meros_query_chain chain = {multi->next_domain, end - multi->next_domain};
        meros_buffer_append(&chains, &chain, sizeof chain);
        multi->next_domain = end;
    }
    const int32_t count = (int32_t)(chains.size / sizeof(meros_query_chain));
    const meros_status status =
        chains.failed ? meros_out_of_memory(err) : match(multi, work, chains.data, count, pipeline, err);
    meros_buffer_free(&chains);
    return status;
}

meros_status meros_multi_domain_begin_work(meros_multi_domain *multi, const meros_work *work, meros_error *err)
{
    multi->next_domain = 0;
    if (!is_wanted(multi) || multi->cuts_chains) return MEROS_OK;
    if (check_input_count(multi->results->session->chains_read, err)) return err->status;
    for (int32_t c = 0; c < work->chains.count; c++)
        if (!meros_chains_copy(&multi->inputs, &work->chains, c)) return meros_out_of_memory(err);
    return MEROS_OK;
}

meros_status meros_multi_domain_add(meros_multi_domain *multi, const meros_work *work, const meros_findings *findings,
                                    meros_pipeline *pipeline, meros_error *err)
{
    const int64_t count = meros_findings_count(findings);
    if (!is_wanted(multi) || !count) return MEROS_OK;
    const meros_session *session = multi->results->session;
    const meros_candidate *candidates = findings->candidates.data;
    const int32_t earlier_inputs = multi->cuts_chains ? 0 : multi->inputs.count - work->chains.count;
    for (const meros_candidate *candidate = candidates; candidate < candidates + count; candidate++) {
        if (multi->cuts_chains && meros_work_origin(work, candidate->query)->chain_domains < 2) continue;
        const meros_aligned_pair pair = {
            .row = candidate->row,
            .query = earlier_inputs + candidate->query,
            .score = meros_pair_score(&findings->comparisons.results[candidate->comparison], session->settings->min_tm),
            .is_lead = candidate->standing == MEROS_SIGNIFICANT &&
                       (candidate->place || candidate->superfamily >= LEAST_PROBABILITY)};
        meros_buffer_append(&multi->pairs, &pair, sizeof pair);
    }
    if (multi->pairs.failed) return meros_out_of_memory(err);
    const int64_t held = (int64_t)(multi->pairs.size / sizeof(meros_aligned_pair));
    if (!multi->cuts_chains || held < HELD_JOBS * meros_crew_job_pairs(session->crew)) return MEROS_OK;
    return match_whole_chains(multi, work, candidates[count - 1].query + 1, pipeline, err);
}

meros_status meros_multi_domain_end_work(meros_multi_domain *multi, const meros_work *work, meros_pipeline *pipeline,
                                         meros_error *err)
{
    if (!is_wanted(multi) || !multi->cuts_chains) return MEROS_OK;
    return match_whole_chains(multi, work, work->domains.count, pipeline, err);
}

meros_status meros_multi_domain_finish(meros_multi_domain *multi, meros_pipeline *pipeline, meros_error *err)
{
    if (!is_wanted(multi) || multi->cuts_chains) return MEROS_OK;
    return match(multi, NULL, &(meros_query_chain){0, multi->inputs.count}, 1, pipeline, err);
}

void meros_multi_domain_report(const meros_multi_domain *multi)
{
    if (!is_wanted(multi)) return;
    meros_session *session = multi->results->session;
    const char *path = multi->results->output[MEROS_MULTI_DOMAIN].path;
    if (multi->cuts_chains)
        meros_say(session, "chains with a match in %s: %lld", path, (long long)multi->chains_with_matches);
    else if (multi->inputs.count < 2)
        meros_say(session, "%s has no rows: give two domains or more, or let 'easy-search' cut the chain", path);
    else
        meros_say(session, "the %d inputs, as one chain, have %s in %s", multi->inputs.count,
                  multi->chains_with_matches ? "a match" : "no match", path);
}

void meros_multi_domain_free(meros_multi_domain *multi)
{
    meros_chains_free(&multi->inputs);
    meros_buffer_free(&multi->pairs);
}
