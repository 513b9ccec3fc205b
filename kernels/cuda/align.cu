/* kernels/cuda/align.cu - TM-align on many pairs at once.
 * Math:  kernels/align/tmalign.h, the same source as on the CPU.
 * Tile:  a block of one warp per pair, start to finish. Blocks stay resident and take pairs from a queue, largest
 *        first. A block's workspace is global memory that lives in L1 and L2, so one kernel serves every length.
 * Bound: instruction fetch and issue, chiefly the 14 to 16 instructions of a cell of the dynamic programme. With few
 * pairs, the latency of the largest. */
#include "kernels/align/order.h"
#include "kernels/align/tmalign.h"

/* More would fit, but each is at its own place in 270 KB of code, and they evict each other's instructions. */
enum { TEAMS_PER_MULTIPROCESSOR = 8 };

/* Positions count residues in the batch's arrays. */
typedef struct {
    int64_t query, target, partner;
    int32_t query_length, target_length, result;
} pair_task;

typedef struct {
    const float *ca;
    const char *sequence;
    meros_alignment *results;
    int32_t *partner;
    bool fast;
} batch_arrays;

/* Block b has the memory from offset[b], and starts with task b. */
static __global__ void __launch_bounds__(WARP, TEAMS_PER_MULTIPROCESSOR)
    align_pairs(batch_arrays batch, const pair_task *tasks, int count, int *taken, char *memory, const size_t *offset)
{
    __shared__ workspace w;
    for (int at = (int)blockIdx.x; at < count;) {
        const pair_task task = tasks[at];
        const structure query = {batch.ca + 3 * task.query, batch.sequence + task.query, task.query_length};
        const structure target = {batch.ca + 3 * task.target, batch.sequence + task.target, task.target_length};
        align_pair(batch.results + task.result, batch.partner ? batch.partner + task.partner : NULL, &w,
                   memory + offset[blockIdx.x], query, target, batch.fast);
        at = (int)gridDim.x + shuffle(team_member() == 0 ? atomicAdd(taken, 1) : 0, 0);
    }
}

/* Returns how many of the tasks it took. */
static int64_t launch_round(meros_device *device, batch_arrays batch, const pair_task *tasks, const ordered_pair *order,
                            int64_t count)
{
    const int wanted = meros_gpu_of(device)->multiprocessors * TEAMS_PER_MULTIPROCESSOR;
    meros_arena arena = {device, NULL};
    size_t *offset = (size_t *)meros_arena_host(&arena, sizeof *offset * (wanted + 1));
    if (!offset) return count;
    int teams = 1; /* the largest pair runs alone if it passes the budget */
    offset[1] = order[0].bytes;
    for (; teams < wanted && teams < count && offset[teams] + order[teams].bytes <= workspace_budget(device); teams++)
        offset[teams + 1] = offset[teams] + order[teams].bytes;
    if (teams < wanted && teams < count) count = count_large_pairs(order, count, order[teams - 1].bytes);
    const int none = 0;
    int *taken = (int *)meros_arena_upload(&arena, &none, sizeof none);
    const size_t *offsets = (const size_t *)meros_arena_upload(&arena, offset, sizeof *offset * teams);
    char *memory = (char *)meros_arena_device(&arena, offset[teams]);
    launch(device, "align_pairs", align_pairs, teams, WARP, 0, batch, tasks, (int)count, taken, memory, offsets);
    meros_arena_release(&arena);
    return count;
}

/* Consecutive pairs of a job, and the structures that they use. */
typedef struct {
    int64_t first, count, residues, partners;
    int64_t *end[2]; /* of each query and target among the residues, or 0 if no pair uses it */
} pair_batch;

/* Takes pairs while they fit in what the workspaces leave. */
static void fill_batch(pair_batch *b, const meros_device *device, const meros_align_job *job)
{
    const size_t budget = device->batch_bytes - workspace_budget(device);
    size_t bytes = 0;
    for (int64_t p = b->first; p < job->count && bytes < budget && b->count < INT32_MAX / 2; p++, b->count++) {
        const int32_t index[2] = {job->pairs[p].query, job->pairs[p].target};
        const int length[2] = {structure_of(&job->queries, index[0]).length,
                               structure_of(&job->targets, index[1]).length};
        for (int side = 0; side < 2; side++)
            if (!b->end[side][index[side]]) b->end[side][index[side]] = b->residues += length[side];
        if (job->partner) b->partners += length[0];
        bytes = (b->count + 1) * (sizeof(pair_task) + sizeof(meros_alignment)) + b->residues * (3 * sizeof(float) + 1) +
                b->partners * sizeof(int32_t);
    }
}

static void upload_structures(batch_arrays *arrays, meros_arena *arena, const meros_align_job *job, const pair_batch *b)
{
    float *ca = (float *)meros_arena_host(arena, 3 * sizeof *ca * b->residues);
    char *sequence = (char *)meros_arena_host(arena, b->residues);
    if (!ca || !sequence) return;
    int64_t filled = 0;
    for (int64_t p = b->first; p < b->first + b->count; p++) {
        for (int side = 0; side < 2; side++) {
            const int32_t index = side ? job->pairs[p].target : job->pairs[p].query;
            if (b->end[side][index] <= filled) continue;
            const structure s = structure_of(side ? &job->targets : &job->queries, index);
            memcpy(ca + 3 * filled, s.ca, 3 * sizeof *ca * s.length);
            memcpy(sequence + filled, s.sequence, s.length);
            filled += s.length;
        }
    }
    arrays->ca = (const float *)meros_arena_upload(arena, ca, 3 * sizeof *ca * b->residues);
    arrays->sequence = (const char *)meros_arena_upload(arena, sequence, b->residues);
}

static const pair_task *upload_tasks(meros_arena *arena, const meros_align_job *job, const pair_batch *b,
                                     const ordered_pair *order)
{
    pair_task *tasks = (pair_task *)meros_arena_host(arena, sizeof *tasks * b->count);
    int64_t *partner = (int64_t *)meros_arena_host(arena, sizeof *partner * (b->count + 1));
    if (!tasks || !partner) return NULL;
    for (int64_t i = 0; i < b->count; i++)
        partner[i + 1] = partner[i] + structure_of(&job->queries, job->pairs[b->first + i].query).length;
    for (int64_t i = 0; i < b->count; i++) {
        const meros_pair pair = job->pairs[order[i].pair];
        pair_task *task = tasks + i;
        task->result = (int32_t)(order[i].pair - b->first);
        task->query_length = structure_of(&job->queries, pair.query).length;
        task->target_length = structure_of(&job->targets, pair.target).length;
        task->query = b->end[0][pair.query] - task->query_length;
        task->target = b->end[1][pair.target] - task->target_length;
        task->partner = partner[task->result];
    }
    return (const pair_task *)meros_arena_upload(arena, tasks, sizeof *tasks * b->count);
}

/* One copy for each run of pairs whose partners are adjacent on the host, as they are on the device. */
static void download_partners(meros_device *device, const meros_align_job *job, const pair_batch *b,
                              const int32_t *partner)
{
    for (int64_t p = b->first, end = b->first + b->count; p < end;) {
        const int64_t start = job->partner_offset[p];
        int64_t run = 0;
        for (; p < end && job->partner_offset[p] == start + run; p++)
            run += structure_of(&job->queries, job->pairs[p].query).length;
        device->ops->download(device, job->partner + start, partner, sizeof *partner * run);
        partner += run;
    }
}

static void align_batch(meros_arena *arena, const meros_align_job *job, const pair_batch *b)
{
    meros_device *device = arena->device;
    const ordered_pair *order = order_pairs(arena, job, b->first, b->count);
    if (!order) return;
    batch_arrays arrays = {};
    arrays.fast = job->fast;
    upload_structures(&arrays, arena, job, b);
    const pair_task *tasks = upload_tasks(arena, job, b, order);
    arrays.results = (meros_alignment *)meros_arena_device(arena, sizeof *arrays.results * b->count);
    if (job->partner) arrays.partner = (int32_t *)meros_arena_device(arena, sizeof *arrays.partner * b->partners);
    for (int64_t done = 0; done < b->count && !meros_device_failed(device);)
        done += launch_round(device, arrays, tasks + done, order + done, b->count - done);
    if (meros_device_failed(device)) return;
    device->ops->download(device, job->results + b->first, arrays.results, sizeof *arrays.results * b->count);
    if (job->partner) download_partners(device, job, b, arrays.partner);
}

extern "C" void meros_gpu_align(meros_device *device, const meros_align_job *job)
{
    device->ops->begin_range("align");
    for (int64_t first = 0; first < job->count && !meros_device_failed(device);) {
        meros_arena arena = {device, NULL};
        pair_batch b = {first, 0, 0, 0, {}};
        b.end[0] = (int64_t *)meros_arena_host(&arena, sizeof(int64_t) * job->queries.count);
        b.end[1] = (int64_t *)meros_arena_host(&arena, sizeof(int64_t) * job->targets.count);
        if (b.end[0] && b.end[1]) {
            fill_batch(&b, device, job);
            align_batch(&arena, job, &b);
        }
        first += b.count;
        meros_arena_release(&arena);
    }
    device->ops->end_range();
}
