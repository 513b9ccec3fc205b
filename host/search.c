/* host/search.c - scans many queries at once, since a scan reads the whole database however many it serves, and
 * aligns their candidates in smaller rounds. */
#include "host/search.h"

#include <stdlib.h>

#include "host/ranking/family.h"
#include "host/ranking/judge.h"
#include "host/targets.h"

enum { MOST_NEIGHBOURS = 1 << 22 }; /* from one scan of rows that are at hand */

meros_search_options meros_search_options_from(const meros_search_config *config, const meros_database *database)
{
    const int64_t rows = meros_database_count(database);
    const int32_t wanted = config->candidates > config->top_k ? config->candidates : config->top_k;
    const double own_cosine = meros_database_get_embedder(database).min_cosine;
    return (meros_search_options){.candidates = rows < wanted ? (int32_t)rows : wanted,
                                  .min_cosine = isnan(config->min_cosine) ? own_cosine : config->min_cosine,
                                  .min_coverage = config->min_coverage,
                                  .fast = config->fast,
                                  .keep_partners = config->keep_partners};
}

int32_t meros_search_most_queries(const meros_searcher *searcher)
{
    size_t neighbours = meros_crew_limits(searcher->crew)->memory / 16 / sizeof(meros_neighbour);
    if (!meros_index_is_streamed(searcher->index) && neighbours > MOST_NEIGHBOURS) neighbours = MOST_NEIGHBOURS;
    const size_t queries = neighbours / searcher->options.candidates + 1;
    return queries < INT32_MAX ? (int32_t)queries : INT32_MAX;
}

static int32_t longest_target(int32_t query_length, double min_coverage)
{
    if (meros_covers(query_length, MEROS_MAX_LENGTH, min_coverage)) return MEROS_MAX_LENGTH;
    const int32_t nearly = (int32_t)(query_length / min_coverage);
    return nearly + meros_covers(query_length, nearly + 1, min_coverage);
}

meros_status meros_search_neighbours(const meros_searcher *searcher, meros_batch queries, const float *embeddings,
                                     meros_neighbour *neighbours, int32_t *found, meros_error *err)
{
    const meros_search_options *options = &searcher->options;
    int32_t *max_length = malloc((queries.count + 1) * sizeof *max_length);
    if (!max_length) return meros_out_of_memory(err);
    for (int32_t q = 0; q < queries.count; q++)
        max_length[q] = longest_target(meros_batch_length(&queries, q), options->min_coverage);
    const meros_scan_queries asked = {queries.count, embeddings, max_length, (float)options->min_cosine,
                                      options->candidates};
    const meros_status status = meros_index_scan(searcher->index, &asked, neighbours, found, err);
    free(max_length);
    return status;
}

void meros_findings_add(meros_findings *findings, int32_t query, meros_neighbour neighbour, int32_t nearness)
{
    const meros_candidate candidate = {.row = neighbour.row,
                                       .comparison = meros_findings_count(findings),
                                       .query = query,
                                       .nearness = nearness,
                                       .cosine = neighbour.cosine};
    meros_buffer_append(&findings->candidates, &candidate, sizeof candidate);
}

bool meros_findings_are_enough(const meros_findings *findings, const meros_searcher *searcher)
{
    return meros_findings_count(findings) >= meros_crew_job_pairs(searcher->crew);
}

static int by_rank(const void *left, const void *right)
{
    const meros_candidate *a = left, *b = right;
    if (a->query != b->query) return a->query - b->query;
    return a->score != b->score ? (a->score < b->score ? 1 : -1) : a->nearness - b->nearness;
}

/* Aligns and rates the candidates from `first` on, whose pairs are the round's. */
static meros_status judge_round(meros_findings *findings, int64_t first, meros_comparisons *round,
                                const meros_searcher *searcher, meros_batch queries, meros_batch targets,
                                meros_error *err)
{
    if (meros_comparisons_run(round, searcher->crew, queries, targets, searcher->options.fast, err)) return err->status;
    meros_opinion *opinions = malloc(round->count * sizeof *opinions);
    if (!opinions) return meros_out_of_memory(err);
    const int threads = meros_crew_limits(searcher->crew)->threads;
    const meros_status status = meros_judge(opinions, round, queries, targets, threads, err);
    const float rows = (float)meros_database_allowed_count(searcher->database);
    meros_candidate *const candidates = (meros_candidate *)findings->candidates.data + first;
#pragma omp parallel for num_threads(threads)
    for (int64_t c = 0; c < (status ? 0 : round->count); c++) {
        meros_candidate *candidate = &candidates[c];
        const meros_rating rating = meros_rating_of(&opinions[c], searcher->embedder, candidate->cosine);
        candidate->length = meros_batch_length(&targets, meros_comparisons_pair(round, c).target);
        candidate->score = rating.score;
        candidate->superfamily = rating.superfamily;
        candidate->fold = rating.fold;
        candidate->evalue = rows * rating.chance;
        candidate->lddt = opinions[c].lddt;
    }
    free(opinions);
    return status;
}

/* Rating needs every alignment's partners. Unless they are to be kept, only a round's are held at once. */
static meros_status judge_all(meros_findings *findings, const meros_searcher *searcher, meros_batch queries,
                              meros_batch targets, meros_error *err)
{
    meros_comparisons *all = &findings->comparisons;
    if (!all->count) return MEROS_OK;
    if (all->keep_partners) return judge_round(findings, 0, all, searcher, queries, targets, err);
    if (all->pairs.failed || !(all->results = malloc(all->count * sizeof *all->results)))
        return meros_out_of_memory(err);
    const int64_t most_partners = (int64_t)(meros_crew_limits(searcher->crew)->memory / 16 / sizeof *all->partners);
    meros_status status = MEROS_OK;
    for (int64_t first = 0; !status && first < all->count;) {
        meros_comparisons round = {.keep_partners = true};
        while (first + round.count < all->count && round.query_residues <= most_partners) {
            const meros_pair pair = meros_comparisons_pair(all, first + round.count);
            meros_comparisons_add(&round, pair, meros_batch_length(&queries, pair.query));
        }
        status = judge_round(findings, first, &round, searcher, queries, targets, err);
        if (!status) memcpy(all->results + first, round.results, round.count * sizeof *round.results);
        first += round.count;
        meros_comparisons_free(&round);
    }
    return status;
}

static meros_status align_and_rate(meros_findings *findings, const meros_searcher *searcher, meros_batch queries,
                                   meros_error *err)
{
    meros_candidate *const candidates = findings->candidates.data;
    const int64_t count = meros_findings_count(findings);
    meros_targets targets = {0};
    bool ok = !findings->candidates.failed;
    for (int64_t c = 0; ok && c < count; c++) {
        const meros_pair pair = {candidates[c].query, meros_targets_add(&targets, candidates[c].row)};
        meros_comparisons_add(&findings->comparisons, pair, meros_batch_length(&queries, pair.query));
        ok = pair.target >= 0;
    }
    meros_batch gathered = {0};
    meros_status status =
        ok ? meros_targets_gather(&targets, searcher->database, meros_crew_limits(searcher->crew), &gathered, err)
           : meros_out_of_memory(err);
    if (!status) status = judge_all(findings, searcher, queries, gathered, err);
    meros_targets_free(&targets);
    return status;
}

meros_status meros_findings_align(meros_findings *findings, const meros_searcher *searcher, meros_batch queries,
                                  meros_error *err)
{
    if (align_and_rate(findings, searcher, queries, err)) return err->status;
    const int64_t count = meros_findings_count(findings);
    if (count) qsort(findings->candidates.data, count, sizeof(meros_candidate), by_rank);
    return MEROS_OK;
}

/* Of findings that hold all of each query's candidates, side by side. */
static void rank_by_family(meros_findings *findings, const meros_searcher *searcher, const float *embeddings)
{
    meros_candidate *const candidates = findings->candidates.data;
    const int64_t count = meros_findings_count(findings);
#pragma omp parallel num_threads(meros_crew_limits(searcher->crew)->threads)
#pragma omp single
    for (int64_t first = 0, end = 0; first < count; first = end) {
        const int64_t query = candidates[first].query;
        while (end < count && candidates[end].query == query) end++;
#pragma omp task firstprivate(first, end, query)
        {
            if (meros_cosine_counts(searcher->embedder))
                meros_favour_family(candidates + first, end - first, embeddings + query * MEROS_DIM,
                                    searcher->database);
            qsort(candidates + first, end - first, sizeof *candidates, by_rank);
        }
    }
}

meros_standing meros_standing_of(const meros_search_config *config, const meros_findings *findings,
                                 const meros_candidate *candidate)
{
    const meros_alignment *alignment = &findings->comparisons.results[candidate->comparison];
    if (!meros_covers(alignment->ali_len, candidate->length, config->min_coverage)) return MEROS_UNCOVERED;
    if (candidate->evalue > config->max_evalue) return MEROS_WEAK;
    return fmaxf(alignment->q_tm, alignment->t_tm) >= config->min_tm ? MEROS_SIGNIFICANT : MEROS_WEAK;
}

void meros_findings_free(meros_findings *findings)
{
    meros_comparisons_free(&findings->comparisons);
    free(findings->candidates.data);
}

meros_status meros_searcher_run(const meros_searcher *searcher, meros_batch queries, const float *embeddings,
                                meros_findings_receiver *receive, void *context, meros_error *err)
{
    if (!queries.count) return MEROS_OK;
    const int32_t k = searcher->options.candidates, most = meros_search_most_queries(searcher);
    const int32_t step = queries.count < most ? queries.count : most;
    meros_neighbour *neighbours = malloc((size_t)step * k * sizeof *neighbours);
    int32_t *found = malloc(step * sizeof *found);
    meros_status status = neighbours && found ? MEROS_OK : meros_out_of_memory(err);
    for (int32_t first = 0; !status && first < queries.count; first += step) {
        const meros_batch part = meros_batch_part(queries, first, step);
        status =
            meros_search_neighbours(searcher, part, embeddings + (int64_t)first * MEROS_DIM, neighbours, found, err);
        for (int32_t q = 0; !status && q < part.count;) {
            meros_findings findings = {.comparisons.keep_partners = searcher->options.keep_partners};
            for (; q < part.count && !meros_findings_are_enough(&findings, searcher); q++)
                for (int32_t n = 0; n < found[q]; n++)
                    meros_findings_add(&findings, first + q, neighbours[(int64_t)q * k + n], n);
            if ((status = align_and_rate(&findings, searcher, queries, err))) {
                meros_findings_free(&findings);
                break;
            }
            rank_by_family(&findings, searcher, embeddings);
            status = receive(context, &findings, err);
        }
    }
    free(neighbours);
    free(found);
    return status;
}
