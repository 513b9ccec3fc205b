/* host/multi_domain/matches.h - from a search's hits to the chains that match every domain of a query chain. */
#ifndef MEROS_MATCHES_H
#define MEROS_MATCHES_H
#include "host/multi_domain/assignment.h"
#include "host/search/search.h"

enum { MEROS_SCORE_UNIT = 100000 }; /* a score is max_tm in whole numbers, so that sums of them are exact */

/* A pair that the search has aligned. */
typedef struct {
    int64_t row;
    int32_t query;
    int32_t score; /* from meros_pair_score */
    bool is_lead;  /* the row's chain is to be tried */
} meros_aligned_pair;

/* Consecutive queries, which are one chain's domains in order. */
typedef struct {
    int32_t first, count;
} meros_query_chain;

typedef struct {
    int64_t row;
    int32_t score;
} meros_partner;

typedef struct {
    meros_query_chain query;
    int32_t hit_domains, category;
    int64_t total;         /* of its scores */
    int64_t first_partner; /* it has one for each query domain */
} meros_chain_match;

/* Starts zeroed. The owner frees both. */
typedef struct {
    meros_buffer matches, partners;
} meros_chain_matches;

/* All borrowed. Chains and pairs are both in the order of their queries, and each pair is of one of the chains. */
typedef struct {
    meros_searcher searcher;
    double min_tm;
    meros_batch queries;
    int32_t chain_count;
    const meros_query_chain *chains;
    int64_t pair_count;
    meros_aligned_pair *pairs; /* left in another order */
} meros_chain_search;

/* Aligns the rest of each lead's chain, and gives the best match of each category for each pair of chains: by query
 * chain, then highest category first, then highest total. A chain of one domain has none. */
meros_status meros_match_chains(const meros_chain_search *search, meros_chain_matches *found, meros_error *err);

static inline int32_t meros_pair_score(const meros_alignment *alignment, double min_tm)
{
    const double max_tm = fmaxf(alignment->q_tm, alignment->t_tm);
    return max_tm >= min_tm ? (int32_t)lround(max_tm * MEROS_SCORE_UNIT) : MEROS_NO_MATCH;
}

#endif
