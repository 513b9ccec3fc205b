/* host/search.h - finds and aligns each query's nearest rows of a database, and ranks them. */
#ifndef MEROS_SEARCH_H
#define MEROS_SEARCH_H
#include "host/comparisons.h"
#include "host/scan.h"
#include "io/database.h"

typedef struct {
    int32_t candidates;
    double min_cosine, min_coverage;
    bool fast, keep_partners;
} meros_search_options;

typedef struct {
    int64_t row, comparison; /* in the database; in its findings' comparisons */
    int32_t query, length;   /* the query's index in its batch; the row's residues */
    int32_t nearness;        /* the place among the query's candidates by cosine, from 0 */
    float cosine, score;
} meros_candidate;

/* All candidates of some consecutive queries. */
typedef struct {
    meros_comparisons comparisons;
    meros_buffer candidates; /* comparisons.count of them */
} meros_findings;

/* The device and the database must outlive it. */
typedef struct {
    meros_device *device;
    const meros_database *database;
    meros_search_options options;
    meros_scanner *scanner;
} meros_searcher;

/* Takes over the findings, also on failure. */
typedef meros_status meros_findings_receiver(void *context, meros_findings *findings, meros_error *err);

/* The caller sets the other fields first, and closes the scanner in the end. */
meros_status meros_searcher_start(meros_searcher *searcher, meros_error *err);
/* Gives `receive` the findings of all queries, in order, a bounded number at a time. */
meros_status meros_search(const meros_searcher *searcher, meros_batch queries, const float *embeddings,
                          meros_findings_receiver *receive, void *context, meros_error *err);

/* Sorts the candidates by query, and each query's best first. Needs no device. */
void meros_findings_rank(meros_findings *findings);
void meros_findings_free(meros_findings *findings);

/* Whether `residues` is at least min_coverage of a target's length. */
static inline bool meros_covers(int32_t residues, int32_t target_length, double min_coverage)
{
    return residues >= min_coverage * target_length - 1e-6;
}

#endif
