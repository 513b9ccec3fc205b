/* host/search/comparisons.h - as many pairs as one call of the aligner should get, and then their results. */
#ifndef MEROS_COMPARISONS_H
#define MEROS_COMPARISONS_H
#include "host/devices/crew.h"
#include "io/buffer.h"

/* Starts zeroed but for `keep_partners`. */
typedef struct {
    bool keep_partners;
    int64_t count, query_residues;
    meros_buffer pairs, partner_offsets;
    meros_alignment *results;
    int32_t *partners;
} meros_comparisons;

void meros_comparisons_add(meros_comparisons *comparisons, meros_pair pair, int32_t query_length);
/* Whether so many pairs, with so many partners to keep, are as much as one call of the aligner should get. */
bool meros_fills_a_job(const meros_crew *crew, int64_t pairs, int64_t partners);
meros_status meros_comparisons_run(meros_comparisons *comparisons, meros_crew *crew, meros_batch queries,
                                   meros_batch targets, bool fast, meros_error *err);
/* Adds `more`, which has been run with its partners kept, after the results of `all`. The caller still frees `more`.
 * False if memory ran out. */
bool meros_comparisons_take(meros_comparisons *all, meros_comparisons *more);
void meros_comparisons_free(meros_comparisons *comparisons);

static inline bool meros_comparisons_are_enough(const meros_comparisons *comparisons, const meros_crew *crew)
{
    return meros_fills_a_job(crew, comparisons->count, comparisons->query_residues);
}

static inline meros_pair meros_comparisons_pair(const meros_comparisons *comparisons, int64_t index)
{
    return ((const meros_pair *)comparisons->pairs.data)[index];
}

/* NULL unless partners are kept. */
static inline const int32_t *meros_comparisons_partner(const meros_comparisons *comparisons, int64_t index)
{
    const int64_t *offset = comparisons->partner_offsets.data;
    return comparisons->partners ? comparisons->partners + offset[index] : NULL;
}

#endif
