/* tests/emulator/mock_nccl.c - runs kernels/cuda/libraries/nccl.c over stand-ins for NCCL and CUDA, which move the data
 * only after some polls, as a non-blocking communicator does, and then fail or hang in each way that those can. */
#include <cuda_runtime_api.h>
#include <nccl.h>

#include "kernels/collective.h"
#include "kernels/cuda/gpu.h"
#include "tests/check.h"

enum { RANKS = 3, POLLS = 7, BYTES = (11 << 20) + 5 /* more than a stage gathers at once */ };

meros_collective_opener meros_nccl_open;

static enum { NONE, CALL_FAILS, LATE_ERROR, CALL_HANGS, STREAM_HANGS, CARD_FAILS, FAULTS } fault;
static int current, polls_left, alive, aborted;
static struct ncclComm {
    const char *from;
    char *to;
    size_t bytes;
    bool gathers;
} ranks[RANKS];

/* NOLINTBEGIN(readability-non-const-parameter) */
cudaError_t cudaSetDevice(int device)
{
    current = device;
    return cudaSuccess;
}

cudaError_t cudaMalloc(void **memory, size_t bytes)
{
    return (*memory = malloc(bytes)) ? cudaSuccess : cudaErrorMemoryAllocation;
}

cudaError_t cudaFree(void *memory)
{
    free(memory);
    return cudaSuccess;
}

cudaError_t cudaMemcpyAsync(void *to, const void *from, size_t bytes, enum cudaMemcpyKind kind, cudaStream_t stream)
{
    CHECK(kind == cudaMemcpyDeviceToDevice && (void *)stream == &ranks[current], "a copy is in another card's stream");
    memcpy(to, from, bytes);
    return cudaSuccess;
}

cudaError_t cudaStreamQuery(cudaStream_t stream)
{
    if ((void *)stream != &ranks[1]) return cudaSuccess;
    return fault == STREAM_HANGS ? cudaErrorNotReady : fault == CARD_FAILS ? cudaErrorECCUncorrectable : cudaSuccess;
}

const char *cudaGetErrorString(cudaError_t error)
{
    return error == cudaErrorECCUncorrectable ? "ECC" : "other";
}

const char *ncclGetErrorString(ncclResult_t result)
{
    return result == ncclSystemError ? "system error" : "other";
}

const char *ncclGetLastError(ncclComm_t communicator)
{
    return communicator ? "" : "detail";
}

ncclResult_t ncclGetUniqueId(ncclUniqueId *id)
{
    memset(id, 0, sizeof *id);
    return ncclSuccess;
}

ncclResult_t ncclGroupStart(void)
{
    CHECK(!polls_left, "a call was made while the last was in progress");
    return ncclSuccess;
}

ncclResult_t ncclGroupEnd(void)
{
    polls_left = POLLS;
    return fault == CALL_FAILS ? ncclSystemError : ncclInProgress;
}

ncclResult_t ncclCommInitRankConfig(ncclComm_t *communicator, int count, ncclUniqueId id, int rank,
                                    ncclConfig_t *config)
{
    CHECK(count == RANKS && rank == current && config->blocking == 0 && !id.internal[0], "rank %d is set up wrongly",
          rank);
    *(*communicator = &ranks[rank]) = (struct ncclComm){0};
    alive++;
    return ncclSuccess;
}

ncclResult_t ncclBroadcast(const void *from, void *to, size_t count, ncclDataType_t type, int root,
                           ncclComm_t communicator, cudaStream_t stream)
{
    CHECK(type == ncclChar && root == 0 && (void *)stream == communicator, "a collective is called wrongly");
    *communicator = (struct ncclComm){from, to, count, false};
    return ncclSuccess;
}

ncclResult_t ncclAllGather(const void *from, void *to, size_t count, ncclDataType_t type, ncclComm_t communicator,
                           cudaStream_t stream)
{
    ncclBroadcast(from, to, count, type, 0, communicator, stream);
    communicator->gathers = true;
    return ncclSuccess;
}

ncclResult_t ncclCommGetAsyncError(ncclComm_t communicator, ncclResult_t *state)
{
    if (polls_left && --polls_left == 0)
        for (const struct ncclComm *r = ranks; r < ranks + RANKS && r->bytes; r++)
            for (int s = 0; s < (r->gathers ? RANKS : 1); s++) memmove(r->to + s * r->bytes, ranks[s].from, r->bytes);
    *state = polls_left || (fault == CALL_HANGS && communicator == &ranks[1]) ? ncclInProgress : ncclSuccess;
    if (fault == LATE_ERROR && !polls_left && communicator == &ranks[1]) *state = ncclSystemError;
    return ncclSuccess;
}

ncclResult_t ncclCommAbort(ncclComm_t communicator)
{
    communicator->bytes = polls_left = 0;
    aborted++;
    return ncclSuccess;
}
/* NOLINTEND(readability-non-const-parameter) */

static void move_data(meros_device *const *devices, char *const *buffers)
{
    meros_error err;
    meros_collective *team;
    for (int r = 0; r < RANKS; r++)
        for (size_t i = 0; i < BYTES; i++) buffers[r][i] = (char)(i % 251 + r);
    require(meros_nccl_open(&team, devices, RANKS, 100, &err), &err);
    team->gather(team, (void *const *)buffers, BYTES);
    for (size_t r = 1; r < RANKS; r++) CHECK(!memcmp(buffers[0] + r * BYTES, buffers[r], BYTES), "part %zu differs", r);
    team->broadcast(team, (void *const *)buffers, (size_t)RANKS * BYTES);
    for (int r = 1; r < RANKS; r++) CHECK(!memcmp(buffers[0], buffers[r], (size_t)RANKS * BYTES), "copy %d differs", r);
    CHECK(buffers[0][BYTES - 1] == (char)((BYTES - 1) % 251), "the first card's own part changed");
    require(meros_devices_finish(devices, RANKS, &err), &err);
    team->close(team);
}

static void fail_in_each_way(meros_device *const *devices, char *const *buffers)
{
    const char *const messages[FAULTS] = {
        "", "system error. detail", "system error", "no answer from cuda:1", "no answer from cuda:1", "cuda:1 failed"};
    for (int kind = CALL_FAILS; kind < FAULTS; kind++) {
        meros_error err = {0};
        meros_collective *team;
        fault = kind;
        const double seconds = kind == CALL_HANGS || kind == STREAM_HANGS ? 0.3 : 100;
        if (kind <= CALL_HANGS)
            CHECK(meros_nccl_open(&team, devices, RANKS, seconds, &err) && !team && strstr(err.message, messages[kind]),
                  "fault %d in opening: %s", kind, err.message);
        fault = NONE;
        require(meros_nccl_open(&team, devices, RANKS, seconds, &err), &err);
        fault = kind;
        for (int again = 0; again < 2; again++) {
            team->gather(team, (void *const *)buffers, 100);
            CHECK(meros_devices_finish(devices, RANKS, &err) == MEROS_E_DEVICE && strstr(err.message, messages[kind]),
                  "fault %d: %s", kind, err.message);
            CHECK(aborted == alive, "fault %d: %d of %d communicators were aborted", kind, aborted, alive);
        }
        team->close(team);
    }
}

static void wait_for_nothing(meros_device *device)
{
    (void)device;
}

int main(void)
{
    static const meros_ops ops = {.wait = wait_for_nothing};
    static char memory[RANKS][RANKS * BYTES];
    meros_gpu cards[RANKS];
    meros_device *devices[RANKS];
    char *buffers[RANKS];
    for (int r = 0; r < RANKS; r++) {
        cards[r] = (meros_gpu){.device = {.ops = &ops}, .ordinal = r, .stream = &ranks[r]};
        devices[r] = &cards[r].device;
        buffers[r] = memory[r];
    }
    move_data(devices, buffers);
    fail_in_each_way(devices, buffers);
    CHECK(aborted == alive, "%d of %d communicators were aborted", aborted, alive);
    return check_failures != 0;
}
