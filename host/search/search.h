/* host/search/search.h - finds and aligns each query's nearest rows of a database, and ranks them. */
#ifndef MEROS_SEARCH_H
#define MEROS_SEARCH_H
#include <math.h>

#include "host/scan/index.h"
#include "host/search/comparisons.h"

/* All borrowed. */
typedef struct {
    meros_crew *crew;
    meros_index *index;
    const meros_database *database;
    meros_search_config options; /* from meros_search_options_from */
    uint64_t embedder;           /* the digest of its weights */
} meros_searcher;

/* An aligned candidate may cover too little, fail only on its TM-score or E-value, or be a hit. */
typedef enum { MEROS_UNCOVERED, MEROS_WEAK, MEROS_SIGNIFICANT, MEROS_STANDINGS } meros_standing;

typedef struct {
    int64_t row, comparison; /* in the database; in its findings' comparisons */
    int32_t query, length;   /* the query's index in its batch; the row's residues */
    int32_t nearness;        /* the place among the query's candidates by cosine, from 0 */
    float cosine;
    /* Known once it is aligned. */
    float score;             /* what ranks it */
    float superfamily, fold; /* the probability that it shares each with the query */
    float evalue;            /* how many rows of other folds are expected to look as related */
    float lddt;
    /* Known only in a whole search. */
    meros_standing standing;
    int32_t place; /* among its query's of that standing, from 1; 0 beyond top_k */
} meros_candidate;

/* Some candidates, with their alignments. Starts zeroed but for comparisons.keep_partners. */
typedef struct {
    meros_comparisons comparisons;
    meros_buffer candidates;
    int64_t query_residues; /* summed over the candidates */
} meros_findings;

/* Fills in what the config leaves to the database, and bounds the candidates by its size. */
meros_search_config meros_search_options_from(const meros_search_config *config, const meros_database *database);

/* The steps of a search, for a caller that chooses what to align. First the nearest rows of at most
 * meros_search_most_queries, as meros_scan gives them for k = options.candidates. */
int32_t meros_search_most_queries(const meros_searcher *searcher);
meros_status meros_search_neighbours(const meros_searcher *searcher, meros_batch queries, const float *embeddings,
                                     meros_neighbour *neighbours, int32_t *found, meros_error *err);
void meros_findings_add(meros_findings *findings, const meros_batch *queries, int32_t query, meros_neighbour neighbour,
                        int32_t nearness);
/* Whether they are enough for one job of the aligner. */
bool meros_findings_are_enough(const meros_findings *findings, const meros_searcher *searcher);
/* Once, after the last addition: aligns and scores the candidates, and sorts them by query, each one's best first. */
meros_status meros_findings_align(meros_findings *findings, const meros_searcher *searcher, meros_batch queries,
                                  meros_error *err);
void meros_findings_free(meros_findings *findings);

/* Takes over the findings, also on failure. */
typedef meros_status meros_findings_receiver(void *context, meros_findings *findings, meros_error *err);

/* A whole search, in which a score also depends on the query's other candidates (host/ranking/family.h).
 * Gives `receive` all the findings of some queries at a time, in order. */
meros_status meros_searcher_run(const meros_searcher *searcher, meros_batch queries, const float *embeddings,
                                meros_findings_receiver *receive, void *context, meros_error *err);

static inline int64_t meros_findings_count(const meros_findings *findings)
{
    return (int64_t)(findings->candidates.size / sizeof(meros_candidate));
}

/* Whether it is one of its query's best top_k hits. */
static inline bool meros_is_top_hit(const meros_candidate *candidate)
{
    return candidate->standing == MEROS_SIGNIFICANT && candidate->place;
}

/* Whether `residues` is at least min_coverage of a target's length. */
static inline bool meros_covers(int32_t residues, int32_t target_length, double min_coverage)
{
    return residues >= min_coverage * target_length - 1e-6;
}

#endif
