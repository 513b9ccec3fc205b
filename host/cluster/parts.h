/* host/cluster/parts.h - what the files of the clusterer share. A row's rank is its place in the greedy order. */
#ifndef MEROS_CLUSTER_PARTS_H
#define MEROS_CLUSTER_PARTS_H
#include "host/cluster/cluster.h"
#include "host/search/search.h"

enum { CLUSTER_NONE = -1 };

typedef struct {
    const meros_clusterer *options;
    meros_clustering *result;
    int32_t *row_of; /* [rank] */
    int32_t decided; /* rows */
    meros_meter meter;
} cluster_run;

/* A row that looks for an earlier one to join. */
typedef struct {
    int32_t rank;
    float min_cosine; /* rises to that of its last candidate, once it has tried a full list in vain */
    int32_t match;    /* a rank, or CLUSTER_NONE */
    uint16_t q_tm, t_tm;
} cluster_seeker;

typedef struct {
    const int32_t *ranks; /* rising */
    int32_t count;
} cluster_set;

typedef struct {
    cluster_set earlier, peers; /* from before the seekers' block, and from within it */
} cluster_targets;

/* Seeker s has found[s] <= k neighbours from neighbours[s * k] on, nearest first. Each `row` is a rank. */
typedef struct {
    int32_t k;
    meros_neighbour *neighbours;
    int32_t *found;
} cluster_lists;

/* From nearest.c: fills the lists with targets that come before their seeker. Seekers rise by rank. */
meros_status meros_cluster_nearest(const cluster_run *run, const cluster_seeker *seekers, int32_t count,
                                   cluster_targets targets, const cluster_lists *lists, meros_error *err);
/* From seek.c: sets each seeker's match to the nearest such target that meets the thresholds. */
meros_status meros_cluster_seek(cluster_run *run, cluster_seeker *seekers, int32_t count, cluster_targets targets,
                                meros_error *err);

static inline int32_t cluster_length(const cluster_run *run, int32_t rank)
{
    return meros_database_length(run->options->database, run->row_of[rank]);
}

/* Neither the coverage of the longer of two, nor its TM-score, can pass the ratio of their lengths. */
static inline int32_t cluster_longest_match(const cluster_run *run, int32_t rank)
{
    const double least_ratio = fmax(run->options->min_tm, run->options->min_coverage);
    return (int32_t)fmin((cluster_length(run, rank) + 0.01) / least_ratio, MEROS_MAX_LENGTH);
}

#endif
