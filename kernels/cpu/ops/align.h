/* kernels/cpu/ops/align.h - TM-align on the CPU: a pair per thread, from a queue of pairs sorted by size. */
#ifndef MEROS_CPU_ALIGN_H
#define MEROS_CPU_ALIGN_H
#include <sys/param.h>

#include "kernels/align/order.h"
#include "kernels/align/tmalign.h"
#include "kernels/cpu/level.h"
#include "kernels/cpu/parallel.h"

typedef struct {
    const meros_align_job *job;
    const ordered_pair *order;
} pair_queue;

__attribute__((nonnull)) static void align_task(const void *context, int64_t index, void *scratch)
{
    const pair_queue *queue = context;
    const meros_align_job *job = queue->job;
    const int64_t p = queue->order[index].pair;
    workspace w;
    align_pair(job->results + p, job->partner ? job->partner + job->partner_offset[p] : NULL, &w, scratch,
               structure_of(&job->queries, job->pairs[p].query), structure_of(&job->targets, job->pairs[p].target),
               job->fast);
}

static void align_job(meros_device *device, const meros_align_job *job)
{
    if (job->count == 0) return;
    meros_arena arena = {.device = device};
    const ordered_pair *order = order_pairs(&arena, job, 0, job->count);
    for (int64_t done = 0, count = 0; order && done < job->count; done += count) {
        const pair_queue queue = {job, order + done};
        const size_t bytes = queue.order->bytes, room = MAX(workspace_budget(device) / bytes, 1);
        const size_t team = meros_cpu_team(device, job->count - done);
        count = room < team ? count_large_pairs(queue.order, job->count - done, bytes) : job->count - done;
        meros_cpu_parallel_among(device, (int)MIN(room, team), align_task, &queue, count, bytes);
    }
    meros_arena_release(&arena);
}

#endif
