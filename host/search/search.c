/* host/search/search.c - scans many queries at once, since a scan reads the whole database however many it serves, and
 * aligns their candidates in smaller rounds. */
#include "host/search/search.h"

#include <stdlib.h>
#include <sys/param.h>

#include "host/ranking/family.h"
#include "host/ranking/judge.h"
#include "host/search/targets.h"

enum { MOST_NEIGHBOURS = 1 << 22 }; /* from one scan of rows that are at hand */

meros_search_config meros_search_options_from(const meros_search_config *config, const meros_database *database)
{
    meros_search_config options = *config;
    const int64_t rows = meros_database_allowed_count(database);
    options.candidates = (int32_t)MIN(MAX(config->candidates, config->top_k), rows);
    if (isnan(config->min_cosine)) options.min_cosine = meros_database_get_embedder(database).min_cosine;
    return options;
}

int32_t meros_search_most_queries(const meros_searcher *searcher)
{
    size_t neighbours = meros_crew_limits(searcher->crew)->memory / 16 / sizeof(meros_neighbour);
    if (!meros_index_is_streamed(searcher->index)) neighbours = MIN(neighbours, MOST_NEIGHBOURS);
    return (int32_t)MIN(neighbours / searcher->options.candidates + 1, INT32_MAX);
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
    const meros_search_config *options = &searcher->options;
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

void meros_findings_add(meros_findings *findings, const meros_batch *queries, int32_t query, meros_neighbour neighbour,
                        int32_t nearness)
{
    const meros_candidate candidate = {.row = neighbour.row,
                                       .comparison = meros_findings_count(findings),
                                       .query = query,
                                       .nearness = nearness,
                                       .cosine = neighbour.cosine};
    meros_buffer_append(&findings->candidates, &candidate, sizeof candidate);
    findings->query_residues += meros_batch_length(queries, query);
}

bool meros_findings_are_enough(const meros_findings *findings, const meros_searcher *searcher)
{
    const int64_t partners = findings->comparisons.keep_partners ? findings->query_residues : 0;
    return meros_fills_a_job(searcher->crew, meros_findings_count(findings), partners);
}

static int by_rank(const void *left, const void *right)
{
    const meros_candidate *a = left, *b = right;
    if (a->query != b->query) return a->query - b->query;
    return a->score != b->score ? (a->score < b->score ? 1 : -1) : a->nearness - b->nearness;
}

static meros_status rate(meros_candidate *candidates, const meros_comparisons *round, const meros_searcher *searcher,
                         meros_batch queries, meros_batch targets, meros_error *err)
{
    meros_opinion *opinions = malloc(round->count * sizeof *opinions);
    if (!opinions) return meros_out_of_memory(err);
    const int threads = meros_crew_limits(searcher->crew)->threads;
    const meros_status status = meros_judge(opinions, round, queries, targets, threads, err);
    const float rows = (float)meros_database_allowed_count(searcher->database);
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

/* Takes the next of the candidates that have no comparison yet. Findings end with a whole query, so they run a little
 * over one job, which is still one round. Only very many candidates or very long queries make more. */
static meros_status run_round(meros_findings *findings, meros_comparisons *round, meros_targets *targets,
                              const meros_searcher *searcher, meros_batch queries, meros_error *err)
{
    const meros_limits *limits = meros_crew_limits(searcher->crew);
    const int64_t done = findings->comparisons.count, two_jobs = 2 * meros_crew_job_pairs(searcher->crew);
    const int64_t most_pairs = MIN(meros_findings_count(findings) - done, two_jobs);
    const int64_t most_partners = (int64_t)(limits->memory / 16 / sizeof *round->partners);
    meros_candidate *const candidates = (meros_candidate *)findings->candidates.data + done;
    for (int64_t c = 0; c < most_pairs && round->query_residues <= most_partners; c++) {
        const meros_pair pair = {candidates[c].query, meros_targets_add(targets, candidates[c].row)};
        if (pair.target < 0) return meros_out_of_memory(err);
        meros_comparisons_add(round, pair, meros_batch_length(&queries, pair.query));
    }
    meros_batch gathered;
    if (meros_targets_gather(targets, searcher->database, limits, &gathered, err) ||
        meros_comparisons_run(round, searcher->crew, queries, gathered, searcher->options.fast, err) ||
        rate(candidates, round, searcher, queries, gathered, err))
        return err->status;
    return meros_comparisons_take(&findings->comparisons, round) ? MEROS_OK : meros_out_of_memory(err);
}

/* Only one round's targets are held at once. So are its partners, which rating needs, unless they are to be kept. */
static meros_status align_and_rate(meros_findings *findings, const meros_searcher *searcher, meros_batch queries,
                                   meros_error *err)
{
    meros_status status = findings->candidates.failed ? meros_out_of_memory(err) : MEROS_OK;
    while (!status && findings->comparisons.count < meros_findings_count(findings)) {
        meros_comparisons round = {.keep_partners = true};
        meros_targets targets = {0};
        status = run_round(findings, &round, &targets, searcher, queries, err);
        meros_targets_free(&targets);
        meros_comparisons_free(&round);
    }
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

static meros_standing standing_of(const meros_search_config *config, const meros_findings *findings,
                                  const meros_candidate *candidate)
{
    const meros_alignment *alignment = &findings->comparisons.results[candidate->comparison];
    if (!meros_covers(alignment->ali_len, candidate->length, config->min_coverage)) return MEROS_UNCOVERED;
    if (candidate->evalue > config->max_evalue) return MEROS_WEAK;
    return fmaxf(alignment->q_tm, alignment->t_tm) >= config->min_tm ? MEROS_SIGNIFICANT : MEROS_WEAK;
}

/* Of one query's candidates, best first. */
static void give_places(meros_candidate *candidates, int64_t count, const meros_findings *findings,
                        const meros_search_config *options)
{
    int32_t given[MEROS_STANDINGS] = {0};
    for (meros_candidate *c = candidates; c < candidates + count; c++) {
        c->standing = standing_of(options, findings, c);
        c->place = given[c->standing] < options->top_k ? ++given[c->standing] : 0;
    }
}

/* Of findings that hold all of each query's candidates, side by side. The pairs say where a query's are, as they stay
 * put while other threads sort. */
static void rank(meros_findings *findings, const meros_searcher *searcher, const float *embeddings)
{
    const meros_pair *pairs = findings->comparisons.pairs.data;
    const int64_t count = meros_findings_count(findings);
#pragma omp parallel for schedule(dynamic, 64) num_threads(meros_crew_limits(searcher->crew)->threads)
    for (int64_t first = 0; first < count; first++) {
        const int64_t query = pairs[first].query;
        if (first && pairs[first - 1].query == query) continue;
        int64_t own = 1;
        while (first + own < count && pairs[first + own].query == query) own++;
        meros_candidate *const candidates = (meros_candidate *)findings->candidates.data + first;
        if (meros_cosine_counts(searcher->embedder))
            meros_favour_family(candidates, own, embeddings + query * MEROS_DIM, searcher->database);
        qsort(candidates, own, sizeof *candidates, by_rank);
        give_places(candidates, own, findings, &searcher->options);
    }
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
    const int32_t step = MIN(queries.count, most);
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
                    meros_findings_add(&findings, &queries, first + q, neighbours[(int64_t)q * k + n], n);
            if ((status = align_and_rate(&findings, searcher, queries, err))) {
                meros_findings_free(&findings);
                break;
            }
            rank(&findings, searcher, embeddings);
            status = receive(context, &findings, err);
        }
    }
    free(neighbours);
    free(found);
    return status;
}
