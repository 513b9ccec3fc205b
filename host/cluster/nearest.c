/* host/cluster/nearest.c - scans copies of just the rows that a seeker may join, a chunk at a time. So members never
 * crowd a representative out of a list, however large their family is. */
#include <stdlib.h>
#include <sys/param.h>

#include "host/cluster/parts.h"
#include "host/scan/index.h"
#include "io/mapped.h"

enum { MOST_CHUNK_ROWS = 1 << 18, ROW_BYTES = 5 * MEROS_DIM + sizeof(meros_rounding) + sizeof(int32_t) };

typedef struct {
    float *embeddings;
    int32_t *limits; /* what the scan takes for each seeker's longest target */
    int32_t count;

    int32_t chunk; /* the rows that the next four hold */
    float *unit;
    int8_t *coarse;
    meros_rounding *rounding;
    int32_t *lengths;

    cluster_lists part;
} workspace;

static const float *stored_row(const cluster_run *run, int32_t rank)
{
    meros_note_read(sizeof(float[MEROS_DIM]));
    return meros_database_get_row(run->options->database, run->row_of[rank]).unit;
}

/* The scan has one filter, an upper limit on length. Among peers it is spent on keeping to the earlier ones, and a
 * target's place stands for its length. */
static void set_limits(workspace *space, const cluster_run *run, const cluster_seeker *seekers, cluster_set targets,
                       bool are_peers)
{
    for (int32_t s = 0, earlier = 0; s < space->count; s++) {
        while (are_peers && earlier < targets.count && targets.ranks[earlier] < seekers[s].rank) earlier++;
        space->limits[s] = are_peers ? earlier : cluster_longest_match(run, seekers[s].rank);
    }
}

static meros_status scan_chunk(workspace *space, const cluster_run *run, cluster_set targets, bool are_peers,
                               int32_t first, int32_t size, meros_error *err)
{
#pragma omp parallel for num_threads(meros_crew_limits(run->options->crew)->threads)
    for (int64_t t = 0; t < size; t++) {
        const int32_t rank = targets.ranks[first + t];
        meros_make_row(space->unit + t * MEROS_DIM, space->coarse + t * MEROS_DIM, &space->rounding[t],
                       stored_row(run, rank));
        space->lengths[t] = are_peers ? (int32_t)(first + t + 1) : cluster_length(run, rank);
    }
    const meros_database_rows rows = {.count = size,
                                      .unit = space->unit,
                                      .coarse = space->coarse,
                                      .rounding = (const float *)space->rounding,
                                      .length = space->lengths};
    const meros_scan_queries queries = {.count = space->count,
                                        .embeddings = space->embeddings,
                                        .max_length = space->limits,
                                        .min_cosine = (float)run->options->min_cosine,
                                        .k = space->part.k};
    meros_index *index;
    if (meros_index_of_rows(&index, run->options->crew, &(meros_index_rows){1, &rows, NULL, INT32_MAX}, err))
        return err->status;
    const meros_status status = meros_index_scan(index, &queries, space->part.neighbours, space->part.found, err);
    meros_index_close(index);
    return status;
}

static void merge(const cluster_lists *lists, const cluster_lists *part, int64_t seeker, const int32_t *ranks)
{
    meros_neighbour *added = part->neighbours + seeker * part->k;
    for (int32_t n = 0; n < part->found[seeker]; n++) added[n].row = ranks[added[n].row];
    meros_merge_neighbours(lists->neighbours + seeker * lists->k, lists->found + seeker, added, part->found[seeker],
                           lists->k);
}

static meros_status scan_set(workspace *space, const cluster_run *run, const cluster_seeker *seekers,
                             cluster_set targets, bool are_peers, const cluster_lists *lists, meros_error *err)
{
    set_limits(space, run, seekers, targets, are_peers);
    for (int32_t first = 0, size; first < targets.count; first += size) {
        size = MIN(targets.count - first, space->chunk);
        if (scan_chunk(space, run, targets, are_peers, first, size, err)) return err->status;
#pragma omp parallel for num_threads(meros_crew_limits(run->options->crew)->threads)
        for (int32_t s = 0; s < space->count; s++) merge(lists, &space->part, s, targets.ranks + first);
    }
    return MEROS_OK;
}

meros_status meros_cluster_nearest(const cluster_run *run, const cluster_seeker *seekers, int32_t count,
                                   cluster_targets targets, const cluster_lists *lists, meros_error *err)
{
    const int32_t fitting = (int32_t)MIN(run->options->memory / ROW_BYTES, MOST_CHUNK_ROWS);
    const int32_t chunk = MIN(MAX(targets.earlier.count, targets.peers.count), fitting);
    workspace space = {
        .embeddings = calloc(count, sizeof(float[MEROS_DIM])),
        .limits = calloc(count, sizeof(int32_t)),
        .count = count,
        .chunk = chunk,
        .unit = calloc(chunk, sizeof(float[MEROS_DIM])),
        .coarse = calloc(chunk, MEROS_DIM),
        .rounding = calloc(chunk, sizeof(meros_rounding)),
        .lengths = calloc(chunk, sizeof(int32_t)),
        .part = {lists->k, calloc(count, lists->k * sizeof(meros_neighbour)), calloc(count, sizeof(int32_t))}};
    void *const owned[] = {space.embeddings, space.limits,          space.unit,      space.coarse, space.rounding,
                           space.lengths,    space.part.neighbours, space.part.found};
    meros_status status = MEROS_OK;
    for (size_t i = 0; i < sizeof owned / sizeof *owned; i++)
        if (!owned[i]) status = meros_out_of_memory(err);

    for (int64_t s = 0; !status && s < count; s++) {
        memcpy(space.embeddings + s * MEROS_DIM, stored_row(run, seekers[s].rank), sizeof(float[MEROS_DIM]));
        lists->found[s] = 0;
    }
    if (!status) status = scan_set(&space, run, seekers, targets.earlier, false, lists, err);
    if (!status) status = scan_set(&space, run, seekers, targets.peers, true, lists, err);
    for (size_t i = 0; i < sizeof owned / sizeof *owned; i++) free(owned[i]);
    return status;
}
