/* host/search/comparisons.c - the one caller of the aligner. */
#include "host/search/comparisons.h"

#include <stdlib.h>
#include <string.h>

enum { PARTNERS_PER_PAIR = 256 };

void meros_comparisons_add(meros_comparisons *comparisons, meros_pair pair, int32_t query_length)
{
    meros_buffer_append(&comparisons->pairs, &pair, sizeof pair);
    comparisons->count++;
    if (!comparisons->keep_partners) return;
    meros_buffer_append(&comparisons->partner_offsets, &comparisons->query_residues, sizeof(int64_t));
    comparisons->query_residues += query_length;
}

bool meros_fills_a_job(const meros_crew *crew, int64_t pairs, int64_t partners)
{
    const int64_t job_pairs = meros_crew_job_pairs(crew);
    return pairs >= job_pairs || partners >= PARTNERS_PER_PAIR * job_pairs;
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

static bool append_partners(meros_comparisons *all, const meros_comparisons *more)
{
    const int64_t *offset = more->partner_offsets.data;
    for (int64_t p = 1; p <= more->count; p++)
        meros_buffer_append(&all->partner_offsets, &(int64_t){all->query_residues + offset[p]}, sizeof(int64_t));
    int32_t *partners = realloc(all->partners, (all->query_residues + more->query_residues) * sizeof *partners);
    if (!partners) return false;
    memcpy(partners + all->query_residues, more->partners, more->query_residues * sizeof *partners);
    all->partners = partners;
    all->query_residues += more->query_residues;
    return !all->partner_offsets.failed;
}

bool meros_comparisons_take(meros_comparisons *all, meros_comparisons *more)
{
    if (all->keep_partners && !all->count) {
        *all = *more;
        *more = (meros_comparisons){0};
        return true;
    }
    meros_alignment *results = realloc(all->results, (all->count + more->count) * sizeof *results);
    if (!results) return false;
    memcpy(results + all->count, more->results, more->count * sizeof *results);
    all->results = results;
    all->count += more->count;
    meros_buffer_append(&all->pairs, more->pairs.data, more->pairs.size);
    return !all->pairs.failed && (!all->keep_partners || append_partners(all, more));
}

void meros_comparisons_free(meros_comparisons *comparisons)
{
    free(comparisons->pairs.data);
    free(comparisons->partner_offsets.data);
    free(comparisons->results);
    free(comparisons->partners);
}
