/* kernels/cuda/libraries/nccl.c - the collectives among cards. The communicators are non-blocking, and every wait is
 * a poll with a time limit, after which they are aborted, as they are after any error.
 *
 * NCCL may let one card write into another's buffer, which a memory pool forbids. So data passes through a stage on
 * each card that is plain device memory. */
#include <cuda_runtime_api.h>
#include <nccl.h>
#include <stdlib.h>
#include <time.h>

#include "kernels/collective.h"
#include "kernels/cuda/gpu.h"

enum { STAGE_BYTES = 32 << 20, NCCL_BYTES = 512 << 20, ALIGNMENT = 256, POLL_NANOSECONDS = 20000 };

typedef struct {
    meros_collective collective;
    double seconds, deadline;
    meros_error error; /* the first, which is final */
    struct rank {
        const meros_gpu *gpu;
        ncclComm_t communicator;
        char *stage;
    } ranks[];
} nccl_team;

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static bool cuda_did(nccl_team *team, int rank, cudaError_t result)
{
    if (result != cudaSuccess && !team->error.status)
        meros_fail(&team->error, MEROS_E_DEVICE, "cuda:%d failed while the cards exchanged data: %s",
                   team->ranks[rank].gpu->ordinal, cudaGetErrorString(result));
    return !team->error.status;
}

static bool nccl_did(nccl_team *team, ncclResult_t result)
{
    if (result != ncclSuccess && result != ncclInProgress && !team->error.status)
        meros_fail(&team->error, MEROS_E_DEVICE, "NCCL failed: %s. %s", ncclGetErrorString(result),
                   ncclGetLastError(NULL));
    return !team->error.status;
}

static bool enter(nccl_team *team, int rank)
{
    return cuda_did(team, rank, cudaSetDevice(team->ranks[rank].gpu->ordinal));
}

/* The first rank whose calls, and if asked whose stream, are not done; -1 if there is none. */
static int busy_rank(nccl_team *team, bool streams_too)
{
    int busy = -1;
    for (int r = team->collective.count - 1; r >= 0 && !team->error.status; r--) {
        ncclResult_t state = ncclSuccess;
        if (!nccl_did(team, ncclCommGetAsyncError(team->ranks[r].communicator, &state)) || !nccl_did(team, state))
            break;
        const cudaError_t stream = streams_too ? cudaStreamQuery(team->ranks[r].gpu->stream) : cudaSuccess;
        if (state == ncclInProgress || stream == cudaErrorNotReady) busy = r;
        if (stream != cudaErrorNotReady) cuda_did(team, r, stream);
    }
    return busy;
}

static bool await(nccl_team *team, bool streams_too)
{
    for (int busy; !team->error.status && (busy = busy_rank(team, streams_too)) >= 0 && !team->error.status;) {
        if (now() > team->deadline)
            meros_fail(&team->error, MEROS_E_DEVICE,
                       "NCCL got no answer from cuda:%d within %g s; NCCL_DEBUG=INFO may show why",
                       team->ranks[busy].gpu->ordinal, team->seconds);
        nanosleep(&(struct timespec){0, POLL_NANOSECONDS}, NULL);
    }
    return !team->error.status;
}

/* This also ends NCCL's kernels, which would else block the streams for ever. */
static void abort_all(nccl_team *team)
{
    for (int r = 0; r < team->collective.count; r++) {
        if (team->ranks[r].communicator) ncclCommAbort(team->ranks[r].communicator);
        team->ranks[r].communicator = NULL;
    }
}

static void copy(nccl_team *team, int rank, void *to, const void *from, size_t bytes)
{
    if (enter(team, rank))
        cuda_did(team, rank, cudaMemcpyAsync(to, from, bytes, cudaMemcpyDeviceToDevice, team->ranks[rank].gpu->stream));
}

/* Among the stages, in place. It returns once NCCL's kernels are in the streams. A communicator knows its card. */
static void exchange(nccl_team *team, bool gathers, size_t bytes)
{
    if (team->error.status || !nccl_did(team, ncclGroupStart())) return;
    for (int r = 0; r < team->collective.count; r++) {
        char *stage = team->ranks[r].stage;
        ncclComm_t communicator = team->ranks[r].communicator;
        cudaStream_t stream = team->ranks[r].gpu->stream;
        nccl_did(team, gathers ? ncclAllGather(stage + r * bytes, stage, bytes, ncclChar, communicator, stream)
                               : ncclBroadcast(stage, stage, bytes, ncclChar, 0, communicator, stream));
    }
    if (nccl_did(team, ncclGroupEnd())) await(team, false);
}

static void broadcast_piece(nccl_team *team, void *const *buffers, size_t at, size_t bytes)
{
    copy(team, 0, team->ranks[0].stage, (char *)buffers[0] + at, bytes);
    exchange(team, false, bytes);
    for (int r = 1; r < team->collective.count; r++)
        copy(team, r, (char *)buffers[r] + at, team->ranks[r].stage, bytes);
}

static void gather_piece(nccl_team *team, void *const *buffers, size_t at, size_t bytes, size_t whole)
{
    for (int r = 0; r < team->collective.count; r++)
        copy(team, r, team->ranks[r].stage + r * bytes, (char *)buffers[r] + at, bytes);
    exchange(team, true, bytes);
    for (int r = 0; r < team->collective.count; r++)
        copy(team, 0, (char *)buffers[0] + r * whole + at, team->ranks[0].stage + r * bytes, bytes);
}

static void run(meros_collective *collective, bool gathers, void *const *buffers, size_t bytes)
{
    nccl_team *team = (nccl_team *)collective;
    if (meros_devices_failed(collective->devices, collective->count)) return;
    const size_t step = gathers ? STAGE_BYTES / collective->count / ALIGNMENT * ALIGNMENT : STAGE_BYTES;
    team->deadline = now() + team->seconds;
    for (size_t at = 0; at < bytes && !team->error.status; at += step) {
        const size_t piece = MIN(bytes - at, step);
        if (gathers)
            gather_piece(team, buffers, at, piece, bytes);
        else
            broadcast_piece(team, buffers, at, piece);
    }
    if (await(team, true)) return;
    abort_all(team);
    collective->devices[0]->error = team->error;
}

static void broadcast(meros_collective *collective, void *const *buffers, size_t bytes)
{
    run(collective, false, buffers, bytes);
}

static void gather(meros_collective *collective, void *const *buffers, size_t bytes)
{
    run(collective, true, buffers, bytes);
}

/* Nothing is under way, so aborting loses nothing, and unlike ncclCommDestroy it waits for no other card. */
static void close_team(meros_collective *collective)
{
    nccl_team *team = (nccl_team *)collective;
    abort_all(team);
    for (int r = 0; r < collective->count; r++) {
        cudaSetDevice(team->ranks[r].gpu->ordinal);
        cudaFree(team->ranks[r].stage);
    }
    free(team);
}

static void connect_ranks(nccl_team *team)
{
    const int count = team->collective.count;
    for (int r = 0; r < count && enter(team, r); r++)
        cuda_did(team, r, cudaMalloc((void **)&team->ranks[r].stage, STAGE_BYTES));
    ncclUniqueId id;
    if (team->error.status || !nccl_did(team, ncclGetUniqueId(&id)) || !nccl_did(team, ncclGroupStart())) return;
    ncclConfig_t config = NCCL_CONFIG_INITIALIZER;
    config.blocking = 0;
    for (int r = 0; r < count && enter(team, r); r++)
        nccl_did(team, ncclCommInitRankConfig(&team->ranks[r].communicator, count, id, r, &config));
    if (nccl_did(team, ncclGroupEnd())) await(team, false);
}

__attribute__((visibility("default"))) meros_status meros_collectives_open(meros_collective **out,
                                                                           meros_device *const *devices, int count,
                                                                           double seconds, meros_error *err)
{
    *out = NULL;
    nccl_team *team = calloc(1, sizeof *team + count * sizeof(struct rank));
    if (!team) return meros_out_of_memory(err);
    team->collective =
        (meros_collective){"NCCL", STAGE_BYTES + NCCL_BYTES, count, devices, broadcast, gather, close_team};
    team->seconds = seconds;
    team->deadline = now() + seconds;
    for (int r = 0; r < count; r++) team->ranks[r].gpu = meros_gpu_of(devices[r]);
    connect_ranks(team);
    if (!team->error.status) {
        *out = &team->collective;
        return MEROS_OK;
    }
    *err = team->error;
    close_team(&team->collective);
    return err->status;
}
