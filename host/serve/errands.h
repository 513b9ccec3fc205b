/* host/serve/errands.h - one request's call of a stage, and how parts of several such calls become one. That changes
 * no result, since no stage's results depend on the batch. */
#ifndef MEROS_ERRANDS_H
#define MEROS_ERRANDS_H
#include "host/serve/shelves.h"

typedef enum { MEROS_TO_SEGMENT, MEROS_TO_EMBED, MEROS_TO_SCAN, MEROS_TO_ALIGN } meros_errand_kind;

/* The arguments are borrowed from the caller, and only those of its kind are set. */
typedef struct meros_errand meros_errand;
struct meros_errand {
    meros_errand_kind kind;
    const meros_shelf *shelf;
    int64_t count;        /* items: chains, queries or pairs */
    int64_t first, end;   /* those to do now */
    meros_errand *joined; /* the next that shares its batch */

    const meros_batch *batch;
    const meros_segment_options *options;
    int32_t *domain;
    float *output; /* confidences or embeddings */

    const meros_scan_queries *queries;
    meros_neighbour *neighbours;
    int32_t *found;

    const meros_align_job *job;
};

/* In the units of meros_pair_cost. */
double meros_errand_cost(const meros_errand *errand, int64_t item);
bool meros_errands_can_join(const meros_errand *one, const meros_errand *other);
/* Does the present items of an errand, and of those joined to it, in one call of the crew. */
meros_status meros_errands_run(const meros_errand *errands, meros_crew *crew, meros_error *err);

#endif
