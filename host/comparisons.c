/* host/comparisons.c - the one caller of the aligner. */
#include "host/comparisons.h"

#include <stdlib.h>

enum { PARTNERS_PER_PAIR = 256 };

void meros_comparisons_add(meros_comparisons *comparisons, meros_pair pair, int32_t query_length)
{
    meros_buffer_append(&comparisons->pairs, &pair, sizeof pair);
    comparisons->count++;
    if (!comparisons->keep_partners) return;
    meros_buffer_append(&comparisons->partner_offsets, &comparisons->query_residues, sizeof(int64_t));
    comparisons->query_residues += query_length;
}

bool meros_comparisons_are_enough(const meros_comparisons *comparisons, const meros_crew *crew)
{
    const int64_t pairs = meros_crew_job_pairs(crew);
    return comparisons->count >= pairs || comparisons->query_residues >= PARTNERS_PER_PAIR * pairs;
}

meros_status meros_comparisons_run(meros_comparisons *comparisons, meros_crew *crew, meros_batch queries,
                                   meros_batch targets, bool fast, meros_error *err)
{
    if (!comparisons->count) return MEROS_OK;
    comparisons->results = malloc(comparisons->count * sizeof *comparisons->results);
    if (comparisons->keep_partners) {
        meros_buffer_append(&comparisons->partner_offsets, &comparisons->query_residues, sizeof(int64_t));
        comparisons->partners = malloc(comparisons->query_residues * sizeof *comparisons->partners);
    }
    if (comparisons->pairs.failed || comparisons->partner_offsets.failed || !comparisons->results ||
        (comparisons->keep_partners && !comparisons->partners))
        return meros_out_of_memory(err);
    const meros_align_job job = {.queries = queries,
                                 .targets = targets,
                                 .count = comparisons->count,
                                 .pairs = comparisons->pairs.data,
                                 .fast = fast,
                                 .results = comparisons->results,
                                 .partner_offset = comparisons->partner_offsets.data,
                                 .partner = comparisons->partners};
    return meros_crew_align(crew, &job, err);
}

void meros_comparisons_free(meros_comparisons *comparisons)
{
    free(comparisons->pairs.data);
    free(comparisons->partner_offsets.data);
    free(comparisons->results);
    free(comparisons->partners);
}
