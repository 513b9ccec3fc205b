/* host/cluster/cluster.h - greedy clustering of a database's rows, longest first. */
#ifndef MEROS_CLUSTER_H
#define MEROS_CLUSTER_H
#include "host/devices/crew.h"
#include "host/run/progress.h"
#include "io/database.h"

enum { MEROS_TM_UNIT = 10000 };

/* All borrowed. A member and its representative have both TM-scores of at least min_tm, and an alignment that covers
 * min_coverage of each. */
typedef struct {
    meros_crew *crew;
    const meros_database *database;
    int32_t candidates;
    double min_cosine, min_tm, min_coverage;
    bool fast;
    size_t memory; /* for lists of candidates, and as much again for copies of rows; it changes no result */
    void (*show_progress)(const meros_progress *progress);
} meros_clusterer;

typedef struct {
    int32_t representative; /* a representative's own row */
    uint16_t q_tm, t_tm;    /* in MEROS_TM_UNIT; the representative is the query */
} meros_membership;

/* Starts zeroed. The owner frees `rows`, also on failure. */
typedef struct {
    meros_membership *rows;
    int32_t count, clusters;
    int64_t alignments;
} meros_clustering;

meros_status meros_cluster(const meros_clusterer *clusterer, meros_clustering *result, meros_error *err);

#endif
