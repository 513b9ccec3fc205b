/* host/serve/errands.c - each stage gathers its errands' inputs, runs once, and deals the results out. */
#include "host/serve/errands.h"

#include <stdlib.h>

double meros_errand_cost(const meros_errand *errand, int64_t item)
{
    if (errand->kind == MEROS_TO_ALIGN) return meros_pair_cost(errand->job, item);
    if (errand->kind == MEROS_TO_SCAN) return 0; /* it reads all rows, for one query or for many */
    const int32_t length = meros_batch_length(errand->batch, (int32_t)item);
    return errand->kind == MEROS_TO_EMBED ? meros_embed_cost(length) : meros_segment_cost(length);
}

bool meros_errands_can_join(const meros_errand *one, const meros_errand *other)
{
    if (one->kind != other->kind) return false;
    if (one->kind == MEROS_TO_SEGMENT) return memcmp(one->options, other->options, sizeof *one->options) == 0;
    if (one->kind == MEROS_TO_EMBED)
        return one->shelf->db->embedder.weights.digest == other->shelf->db->embedder.weights.digest;
    if (one->kind == MEROS_TO_ALIGN) return one->job->fast == other->job->fast;
    return one->shelf == other->shelf && one->queries->k == other->queries->k &&
           one->queries->min_cosine == other->queries->min_cosine;
}

/* Copies of some structures. Starts zeroed. */
typedef struct {
    int32_t count;
    meros_buffer offsets, ca, sequence, backbone;
} pile;

/* All that one run needs. Starts zeroed. */
typedef struct {
    pile structures, targets;
    meros_buffer input[2], output[2];
} gathered;

static void pile_up(pile *to, const meros_batch *from, int64_t first, int64_t end, bool with_backbone)
{
    const int64_t start = from->offset[first], residues = from->offset[end] - start, base = (int64_t)to->sequence.size;
    for (int64_t s = to->count ? first + 1 : first; s <= end; s++)
        meros_buffer_append(&to->offsets, &(int64_t){base + from->offset[s] - start}, sizeof(int64_t));
    to->count += (int32_t)(end - first);
    meros_buffer_append(&to->ca, from->ca + 3 * start, residues * sizeof(float[3]));
    meros_buffer_append(&to->sequence, from->sequence + start, residues);
    if (with_backbone && from->backbone)
        meros_buffer_append(&to->backbone, from->backbone + 6 * start, residues * sizeof(float[6]));
}

static meros_batch batch_of(const pile *from)
{
    return (meros_batch){from->count, from->offsets.data, from->ca.data, from->sequence.data, from->backbone.data};
}

static bool pile_failed(const pile *p)
{
    return p->offsets.failed || p->ca.failed || p->sequence.failed || p->backbone.failed;
}

static bool has_failed(const gathered *all)
{
    return pile_failed(&all->structures) || pile_failed(&all->targets) || all->input[0].failed ||
           all->input[1].failed || all->output[0].failed || all->output[1].failed;
}

/* Copies the next results to where they belong, and returns those after them. */
static void *deal(void *to, void *from, size_t bytes)
{
    memcpy(to, from, bytes);
    return (char *)from + bytes;
}

static meros_status segment(const meros_errand *errands, meros_crew *crew, gathered *all, meros_error *err)
{
    for (const meros_errand *e = errands; e; e = e->joined) pile_up(&all->structures, e->batch, e->first, e->end, true);
    int32_t *domain = meros_buffer_reserve(&all->output[0], all->structures.sequence.size * sizeof *domain);
    float *confidence = meros_buffer_reserve(&all->output[1], all->structures.sequence.size * sizeof *confidence);
    if (has_failed(all)) return meros_out_of_memory(err);
    const meros_batch batch = batch_of(&all->structures);
    if (meros_crew_segment(crew, &batch, errands->options, domain, confidence, err)) return err->status;
    for (const meros_errand *e = errands; e; e = e->joined) {
        const int64_t start = e->batch->offset[e->first], residues = e->batch->offset[e->end] - start;
        domain = deal(e->domain + start, domain, residues * sizeof *domain);
        confidence = deal(e->output + start, confidence, residues * sizeof *confidence);
    }
    return MEROS_OK;
}

static meros_status embed(const meros_errand *errands, meros_crew *crew, gathered *all, meros_error *err)
{
    for (const meros_errand *e = errands; e; e = e->joined)
        pile_up(&all->structures, e->batch, e->first, e->end, false);
    float *embeddings = meros_buffer_reserve(&all->output[0], all->structures.count * sizeof(float[MEROS_DIM]));
    if (has_failed(all)) return meros_out_of_memory(err);
    const meros_batch batch = batch_of(&all->structures);
    if (meros_crew_load_embedder(crew, &errands->shelf->db->embedder.weights, err) ||
        meros_crew_embed(crew, &batch, embeddings, err))
        return err->status;
    for (const meros_errand *e = errands; e; e = e->joined)
        embeddings = deal(e->output + e->first * MEROS_DIM, embeddings, (e->end - e->first) * sizeof(float[MEROS_DIM]));
    return MEROS_OK;
}

static meros_status scan(const meros_errand *errands, gathered *all, meros_error *err)
{
    meros_scan_queries queries = {.min_cosine = errands->queries->min_cosine, .k = errands->queries->k};
    for (const meros_errand *e = errands; e; e = e->joined) {
        for (int64_t q = e->first; q < e->end; q++, queries.count++) {
            const int32_t longest = e->queries->max_length ? e->queries->max_length[q] : INT32_MAX;
            meros_buffer_append(&all->input[0], e->queries->embeddings + q * MEROS_DIM, sizeof(float[MEROS_DIM]));
            meros_buffer_append(&all->input[1], &longest, sizeof longest);
        }
    }
    queries.embeddings = all->input[0].data;
    queries.max_length = all->input[1].data;
    const size_t query_bytes = queries.k * sizeof(meros_neighbour);
    meros_neighbour *neighbours = meros_buffer_reserve(&all->output[0], queries.count * query_bytes);
    int32_t *found = meros_buffer_reserve(&all->output[1], queries.count * sizeof *found);
    if (has_failed(all)) return meros_out_of_memory(err);
    if (meros_index_scan(errands->shelf->db->index, &queries, neighbours, found, err)) return err->status;
    for (const meros_errand *e = errands; e; e = e->joined) {
        neighbours = deal(e->neighbours + e->first * queries.k, neighbours, (e->end - e->first) * query_bytes);
        found = deal(e->found + e->first, found, (e->end - e->first) * sizeof *found);
    }
    return MEROS_OK;
}

/* Returns the partners that the pairs have. A query's pairs lie together, so it is copied once. */
static int64_t gather_pairs(const meros_errand *errands, gathered *all)
{
    int64_t partners = 0;
    for (const meros_errand *e = errands; e; e = e->joined) {
        for (int64_t p = e->first; p < e->end; p++) {
            const meros_pair own = e->job->pairs[p];
            if (p == e->first || own.query != e->job->pairs[p - 1].query)
                pile_up(&all->structures, &e->job->queries, own.query, own.query + 1, false);
            pile_up(&all->targets, &e->job->targets, own.target, own.target + 1, false);
            const meros_pair pair = {all->structures.count - 1, all->targets.count - 1};
            meros_buffer_append(&all->input[0], &pair, sizeof pair);
            meros_buffer_append(&all->input[1], &partners, sizeof partners);
            partners += meros_batch_length(&e->job->queries, own.query);
        }
    }
    meros_buffer_append(&all->input[1], &partners, sizeof partners);
    return partners;
}

static meros_status align(const meros_errand *errands, meros_crew *crew, gathered *all, meros_error *err)
{
    const int64_t partners = gather_pairs(errands, all), count = all->targets.count;
    const meros_align_job job = {.queries = batch_of(&all->structures),
                                 .targets = batch_of(&all->targets),
                                 .count = count,
                                 .pairs = all->input[0].data,
                                 .fast = errands->job->fast,
                                 .results = meros_buffer_reserve(&all->output[0], count * sizeof *job.results),
                                 .partner_offset = all->input[1].data,
                                 .partner = meros_buffer_reserve(&all->output[1], partners * sizeof *job.partner)};
    if (has_failed(all)) return meros_out_of_memory(err);
    if (meros_crew_align(crew, &job, err)) return err->status;
    int64_t at = 0;
    for (const meros_errand *e = errands; e; e = e->joined) {
        for (int64_t p = e->first; p < e->end; p++, at++) {
            e->job->results[p] = job.results[at];
            if (!e->job->partner) continue;
            const int64_t *offset = job.partner_offset + at;
            memcpy(e->job->partner + e->job->partner_offset[p], job.partner + offset[0],
                   (offset[1] - offset[0]) * sizeof *job.partner);
        }
    }
    return MEROS_OK;
}

static void free_pile(pile *p)
{
    free(p->offsets.data);
    free(p->ca.data);
    free(p->sequence.data);
    free(p->backbone.data);
}

meros_status meros_errands_run(const meros_errand *errands, meros_crew *crew, meros_error *err)
{
    gathered all = {0};
    const meros_status status = errands->kind == MEROS_TO_SEGMENT ? segment(errands, crew, &all, err)
                                : errands->kind == MEROS_TO_EMBED ? embed(errands, crew, &all, err)
                                : errands->kind == MEROS_TO_SCAN  ? scan(errands, &all, err)
                                                                  : align(errands, crew, &all, err);
    free_pile(&all.structures);
    free_pile(&all.targets);
    for (int i = 0; i < 2; i++) {
        free(all.input[i].data);
        free(all.output[i].data);
    }
    return status;
}
