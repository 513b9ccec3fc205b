/* host/search.c - scans many queries at once, since a scan reads the whole database however many it serves, and
 * aligns their candidates in smaller rounds. */
#include "host/search.h"

#include <stdlib.h>

#include "host/targets.h"

enum { MOST_NEIGHBOURS = 1 << 22 }; /* from one scan of rows that are at hand */

/* Added to the mean of both TM-scores. The cosine tells folds apart where a poor alignment cannot. */
static const float COSINE_WEIGHT = 0.2F;

meros_searcher meros_searcher_of(const meros_session *session)
{
    const meros_settings *settings = session->settings;
    const int64_t rows = meros_database_count(session->database);
    const int32_t wanted = settings->candidates > settings->top_k ? settings->candidates : settings->top_k;
    const double own_cosine = meros_database_get_embedder(session->database).min_cosine;
    return (meros_searcher){session->crew,
                            session->index,
                            session->database,
                            {.candidates = rows < wanted ? (int32_t)rows : wanted,
                             .min_cosine = isnan(settings->min_cosine) ? own_cosine : settings->min_cosine,
                             .min_coverage = settings->min_coverage,
                             .fast = settings->fast}};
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

meros_status meros_findings_align(meros_findings *findings, const meros_searcher *searcher, meros_batch queries,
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
    if (!status)
        status = meros_comparisons_run(&findings->comparisons, searcher->crew, queries, gathered,
                                       searcher->options.fast, err);
    for (int64_t c = 0; !status && c < count; c++) {
        const meros_alignment *alignment = &findings->comparisons.results[c];
        candidates[c].length = meros_batch_length(&gathered, meros_comparisons_pair(&findings->comparisons, c).target);
        candidates[c].score = (alignment->q_tm + alignment->t_tm) / 2 + COSINE_WEIGHT * candidates[c].cosine;
    }
    meros_targets_free(&targets);
    if (!status && count) qsort(candidates, count, sizeof *candidates, by_rank);
    return status;
}

void meros_findings_free(meros_findings *findings)
{
    meros_comparisons_free(&findings->comparisons);
    free(findings->candidates.data);
}

meros_status meros_search(const meros_searcher *searcher, meros_batch queries, const float *embeddings,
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
            if ((status = meros_findings_align(&findings, searcher, queries, err)))
                meros_findings_free(&findings);
            else
                status = receive(context, &findings, err);
        }
    }
    free(neighbours);
    free(found);
    return status;
}
