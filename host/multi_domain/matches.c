/* host/multi_domain/matches.c - each pair of chains has a table of scores. The search has filled some cells, and the
 * others, of as many tables as make a job, are aligned together. */
#include "host/multi_domain/matches.h"

#include <stdlib.h>

#include "host/search/targets.h"

enum { UNALIGNED = -2 };

typedef struct {
    int64_t first, end;
} row_range;

typedef struct {
    meros_query_chain query;
    int64_t first_row;
    int32_t hit_domains;
    int64_t first_cell; /* of [query domain][row] */
} chain_pair;

/* The tables that wait for one job. Its pairs are their UNALIGNED cells, in order. */
typedef struct {
    meros_buffer chain_pairs, cells;
    meros_targets targets;
    meros_comparisons comparisons;
} job_round;

typedef struct {
    int64_t row;
    long start; /* in its chain; 0 if that is not known */
} hit_domain;

static int compare(int64_t a, int64_t b)
{
    return (a > b) - (a < b);
}

static int by_start(const void *left, const void *right)
{
    const hit_domain *a = left, *b = right;
    return a->start != b->start ? compare(a->start, b->start) : compare(a->row, b->row);
}

/* A table of choppings may list domains in any order. Where the database did not do the cutting, the rows' order
 * stands, since files of domains are often numbered anew. */
static meros_status order_domains(hit_domain *domains, const meros_database *database, const chain_pair *pair,
                                  meros_error *err)
{
    for (int32_t d = 0; d < pair->hit_domains; d++) {
        meros_database_about about;
        if (meros_database_get_about(database, pair->first_row + d, &about, err)) return err->status;
        domains[d] = (hit_domain){pair->first_row + d, strtol(about.positions, NULL, 10)};
    }
    qsort(domains, pair->hit_domains, sizeof *domains, by_start);
    return MEROS_OK;
}

static bool each_query_matches(meros_score_table table)
{
    for (int32_t q = 0; q < table.queries; q++) {
        int32_t t = 0;
        while (t < table.targets && meros_score_at(table, q, t) < 0) t++;
        if (t == table.targets) return false;
    }
    return true;
}

static void add_match(meros_chain_matches *found, meros_chain_match match, meros_score_table table,
                      const hit_domain *domains, const int32_t *targets)
{
    match.first_partner = (int64_t)(found->partners.size / sizeof(meros_partner));
    for (int32_t q = 0; q < table.queries; q++) {
        const meros_partner partner = {domains[targets[q]].row, meros_score_at(table, q, targets[q])};
        meros_buffer_append(&found->partners, &partner, sizeof partner);
        match.total += partner.score;
    }
    meros_buffer_append(&found->matches, &match, sizeof match);
}

static meros_status assign(const meros_database *database, const chain_pair *pair, const int32_t *cells,
                           meros_chain_matches *found, meros_error *err)
{
    const int32_t queries = pair->query.count, targets = pair->hit_domains;
    if (!each_query_matches((meros_score_table){queries, targets, cells})) return MEROS_OK;
    hit_domain *domains = calloc(targets, sizeof *domains);
    int32_t *ordered = calloc(queries, targets * sizeof *ordered);
    int32_t *partner = calloc(queries, MEROS_CATEGORIES * sizeof *partner);
    meros_status status =
        domains && ordered && partner ? order_domains(domains, database, pair, err) : meros_out_of_memory(err);
    for (int64_t q = 0; !status && q < queries; q++)
        for (int32_t t = 0; t < targets; t++)
            ordered[q * targets + t] = cells[q * targets + domains[t].row - pair->first_row];
    const meros_score_table table = {queries, targets, ordered};
    if (!status && !meros_assign(table, partner)) status = meros_out_of_memory(err);
    for (int32_t category = 0; !status && category < MEROS_CATEGORIES; category++) {
        const meros_chain_match match = {.query = pair->query, .hit_domains = targets, .category = category};
        if (partner[category * queries] >= 0) add_match(found, match, table, domains, partner + category * queries);
    }
    free(domains);
    free(ordered);
    free(partner);
    return status;
}

static void free_round(job_round *self)
{
    meros_buffer_free(&self->chain_pairs);
    meros_buffer_free(&self->cells);
    meros_targets_free(&self->targets);
    meros_comparisons_free(&self->comparisons);
    *self = (job_round){0};
}

static meros_status finish_round(job_round *self, const meros_chain_search *search, meros_chain_matches *found,
                                 meros_error *err)
{
    const meros_searcher *searcher = &search->searcher;
    meros_batch targets;
    if (meros_targets_gather(&self->targets, searcher->database, meros_crew_limits(searcher->crew), &targets, err) ||
        meros_comparisons_run(&self->comparisons, searcher->crew, search->queries, targets, searcher->options.fast,
                              err))
        return err->status;
    int32_t *cells = self->cells.data;
    for (int64_t cell = 0, aligned = 0; aligned < self->comparisons.count; cell++)
        if (cells[cell] == UNALIGNED)
            cells[cell] = meros_pair_score(&self->comparisons.results[aligned++], search->min_tm);
    const chain_pair *pairs = self->chain_pairs.data;
    for (size_t p = 0; p < self->chain_pairs.size / sizeof *pairs; p++)
        if (assign(searcher->database, &pairs[p], cells + pairs[p].first_cell, found, err)) return err->status;
    free_round(self);
    return MEROS_OK;
}

static bool is_allowed(const meros_database *database, int64_t row)
{
    const uint64_t *allowed = meros_database_allowed(database);
    return !allowed || allowed[row / 64] >> row % 64 & 1;
}

/* `known` has all that the search aligned of these two chains. False if memory ran out. */
static bool add_chain_pair(job_round *self, const meros_chain_search *search, meros_query_chain query, row_range rows,
                           const meros_aligned_pair *known, int64_t known_count)
{
    const meros_database *database = search->searcher.database;
    const int64_t width = rows.end - rows.first, size = query.count * width;
    int64_t usable = 0;
    for (int64_t row = rows.first; row < rows.end; row++) usable += is_allowed(database, row);
    if (usable < query.count) return true;

    const chain_pair pair = {query, rows.first, (int32_t)width, (int64_t)(self->cells.size / sizeof(int32_t))};
    meros_buffer_append(&self->chain_pairs, &pair, sizeof pair);
    int32_t *cells = meros_buffer_extend(&self->cells, size * sizeof *cells);
    if (!cells || self->chain_pairs.failed) return false;
    for (int64_t c = 0; c < size; c++)
        cells[c] = is_allowed(database, rows.first + c % width) ? UNALIGNED : MEROS_NO_MATCH;
    for (int64_t k = 0; k < known_count; k++)
        cells[(known[k].query - query.first) * width + known[k].row - rows.first] = known[k].score;
    for (int64_t c = 0; c < size; c++) {
        if (cells[c] != UNALIGNED) continue;
        const meros_pair wanted = {query.first + (int32_t)(c / width),
                                   meros_targets_add(&self->targets, rows.first + c % width)};
        if (wanted.target < 0) return false;
        meros_comparisons_add(&self->comparisons, wanted, meros_batch_length(&search->queries, wanted.query));
    }
    return true;
}

static int by_row(const void *left, const void *right)
{
    return compare(((const meros_aligned_pair *)left)->row, ((const meros_aligned_pair *)right)->row);
}

/* Sorts each chain's pairs by row, which brings those of one hit chain together. They start at start[chain]. */
static void sort_pairs(const meros_chain_search *search, int64_t *start)
{
    for (int32_t c = 0; c < search->chain_count; c++) {
        const int32_t end_query = search->chains[c].first + search->chains[c].count;
        int64_t end = start[c];
        while (end < search->pair_count && search->pairs[end].query < end_query) end++;
        start[c + 1] = end;
    }
#pragma omp parallel for schedule(dynamic) num_threads(meros_crew_limits(search->searcher.crew)->threads)
    for (int32_t c = 0; c < search->chain_count; c++)
        qsort(search->pairs + start[c], start[c + 1] - start[c], sizeof *search->pairs, by_row);
}

/* On many threads, as each may wait for the disk. A failure leaves a range empty, for the caller to meet again. */
static void find_hit_chains(const meros_chain_search *search, row_range *hit_chains)
{
#pragma omp parallel for schedule(dynamic, 64) num_threads(meros_crew_limits(search->searcher.crew)->threads)
    for (int64_t p = 0; p < search->pair_count; p++) {
        meros_error worded_later;
        row_range rows;
        if (search->pairs[p].is_lead && !meros_database_get_chain(search->searcher.database, search->pairs[p].row,
                                                                  &rows.first, &rows.end, &worded_later))
            hit_chains[p] = rows;
    }
}

static meros_status match_chain(job_round *self, const meros_chain_search *search, meros_query_chain query,
                                const meros_aligned_pair *pairs, const row_range *hit_chains, int64_t count,
                                meros_chain_matches *found, meros_error *err)
{
    const meros_searcher *searcher = &search->searcher;
    for (int64_t hit = 0, end = 0; hit < count; hit++) {
        if (hit < end || !pairs[hit].is_lead) continue;
        row_range rows = hit_chains[hit];
        if (!rows.end && meros_database_get_chain(searcher->database, pairs[hit].row, &rows.first, &rows.end, err))
            return err->status;
        int64_t first = hit;
        while (first > 0 && pairs[first - 1].row >= rows.first) first--;
        for (end = hit; end < count && pairs[end].row < rows.end;) end++;
        if (!add_chain_pair(self, search, query, rows, pairs + first, end - first)) return meros_out_of_memory(err);
        if (meros_comparisons_are_enough(&self->comparisons, searcher->crew) && finish_round(self, search, found, err))
            return err->status;
    }
    return MEROS_OK;
}

static int by_rank(const void *left, const void *right)
{
    const meros_chain_match *a = left, *b = right;
    if (a->query.first != b->query.first) return compare(a->query.first, b->query.first);
    if (a->category != b->category) return compare(b->category, a->category);
    return a->total != b->total ? compare(b->total, a->total) : compare(a->first_partner, b->first_partner);
}

meros_status meros_match_chains(const meros_chain_search *search, meros_chain_matches *found, meros_error *err)
{
    if (!search->pair_count) return MEROS_OK;
    int64_t *start = calloc(search->chain_count + 1, sizeof *start);
    row_range *hit_chains = calloc(search->pair_count, sizeof *hit_chains);
    meros_status status = start && hit_chains ? MEROS_OK : meros_out_of_memory(err);
    if (!status) {
        sort_pairs(search, start);
        find_hit_chains(search, hit_chains);
    }
    job_round waiting = {0};
    for (int32_t c = 0; !status && c < search->chain_count; c++)
        if (search->chains[c].count > 1)
            status = match_chain(&waiting, search, search->chains[c], search->pairs + start[c], hit_chains + start[c],
                                 start[c + 1] - start[c], found, err);
    if (!status) status = finish_round(&waiting, search, found, err);
    if (!status && (found->matches.failed || found->partners.failed)) status = meros_out_of_memory(err);
    if (!status && found->matches.size)
        qsort(found->matches.data, found->matches.size / sizeof(meros_chain_match), sizeof(meros_chain_match), by_rank);
    free_round(&waiting);
    free(start);
    free(hit_chains);
    return status;
}
