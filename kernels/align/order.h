/* kernels/align/order.h - a job's structures, and its pairs from the largest to the smallest, so that the pairs
 * that take longest start first and each team's first pair is also its largest. Pairs of like size are in order of
 * strip width: each width has its own code, and a GPU's instruction cache cannot hold them all. */
#ifndef MEROS_ALIGN_ORDER_H
#define MEROS_ALIGN_ORDER_H
#include "kernels/align/workspace.h"
#include "kernels/arena.h"

enum { CLASSES_PER_DOUBLING = 8, RANKS = 48 * CLASSES_PER_DOUBLING * MAX_WIDTH, SMALL_WORKSPACE = 256 << 10 };

typedef struct {
    int64_t pair;
    size_t bytes; /* enough workspace for this pair and every later one */
} ordered_pair;

static inline structure structure_of(const meros_batch *batch, int32_t index)
{
    const int64_t first = batch->offset[index];
    const structure s = {batch->ca + 3 * first, batch->sequence + first, meros_batch_length(batch, index)};
    return s;
}

/* A GPU keeps the rest of its budget for structures and results. */
static inline size_t workspace_budget(const meros_device *device)
{
    return device->batch_bytes / 4 * 3;
}

static inline size_t class_bytes(int size_class)
{
    const size_t fraction = CLASSES_PER_DOUBLING + size_class % CLASSES_PER_DOUBLING + 1;
    return fraction << size_class / CLASSES_PER_DOUBLING;
}

/* A size class times MAX_WIDTH, plus a strip width. Where memory is no concern, one class spans a doubling. */
static inline int rank_of(const meros_align_job *job, int64_t pair)
{
    const int columns = structure_of(&job->targets, job->pairs[pair].target).length;
    const size_t bytes = workspace_bytes(structure_of(&job->queries, job->pairs[pair].query).length, columns);
    const int shift = 60 - __builtin_clzll(bytes); /* keeps four bits */
    const int fraction =
        bytes < SMALL_WORKSPACE ? CLASSES_PER_DOUBLING - 1 : (int)(bytes >> shift) - CLASSES_PER_DOUBLING;
    return (shift * CLASSES_PER_DOUBLING + fraction) * MAX_WIDTH + strip_width(columns) - 1;
}

/* Of pairs first .. first + count - 1. NULL, with the device failed, if memory cannot hold one of them. */
static inline ordered_pair *order_pairs(meros_arena *arena, const meros_align_job *job, int64_t first, int64_t count)
{
    ordered_pair *order = (ordered_pair *)meros_arena_host(arena, sizeof *order * count);
    int16_t *ranks = (int16_t *)meros_arena_host(arena, sizeof *ranks * count);
    if (!order || !ranks) return NULL;
    int64_t end[RANKS] = {0};
    for (int64_t p = 0; p < count; p++) end[ranks[p] = (int16_t)rank_of(job, first + p)]++;
    for (int c = RANKS - 2; c >= 0; c--) end[c] += end[c + 1];
    for (int64_t p = count - 1; p >= 0; p--) {
        ordered_pair *place = order + --end[ranks[p]];
        place->pair = first + p;
        place->bytes = class_bytes(ranks[p] / MAX_WIDTH);
    }
    meros_device *device = arena->device;
    if (order[0].bytes <= workspace_budget(device)) return order;
    const size_t limit = device->ops->available(device); /* a pair that passes the budget runs alone */
    if (order[0].bytes <= limit) return order;
    const meros_pair largest = job->pairs[order[0].pair];
    meros_fail(&device->error, MEROS_E_MEMORY,
               "%s: aligning %d residues with %d needs %zu MiB, and the limit is %zu MiB; cut the chains into domains",
               device->name, structure_of(&job->queries, largest.query).length,
               structure_of(&job->targets, largest.target).length, order[0].bytes >> 20, limit >> 20);
    return NULL;
}

/* Where memory limits the teams, a round takes only the pairs that need over half of `bytes`. That leaves the
 * smaller ones to a round with more teams. */
static inline int64_t count_large_pairs(const ordered_pair *order, int64_t count, size_t bytes)
{
    int64_t large = 0;
    while (large < count && order[large].bytes > bytes / 2) large++;
    return large;
}

#endif
