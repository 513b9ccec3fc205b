/* tests/emulator/mock_nccl.cpp - NCCL's non-blocking communicators, all driven by one thread. A group's kernels enter
 * the streams only after some polls, and block them until every rank has reached its own or is aborted. */
#include <cstring>
#include <memory>
#include <nccl.h>
#include <vector>

#include "tests/emulator/cards.h"

using namespace emulator;

namespace
{

constexpr int POLLS = 3;

/* One rank's call. Joining has no stream. */
struct Part {
    ncclComm_t communicator;
    const char *from;
    char *to;
    size_t bytes;
    bool gathers;
    cudaStream_t stream;
    bool has_arrived;
};

struct Group {
    std::vector<Part> parts; /* by rank */
    int polls_left = POLLS;
    bool has_failed = false, is_over = false, is_stuck = planned_fault() == FAULT_NCCL_STUCK;
};

thread_local std::shared_ptr<Group> open_group;

} // namespace

struct mock_communicator {
    int card, rank, count;
    std::vector<std::shared_ptr<Group>> groups; /* that may not be over, the latest last */
};

namespace
{

ncclResult_t attempt_on(int ordinal)
{
    const cudaError_t result = attempt(ordinal);
    return !result ? ncclSuccess : result == cudaErrorUnknown ? ncclSystemError : ncclUnhandledCudaError;
}

/* The last rank to arrive moves all the data. */
bool arrive(Group &group, int rank)
{
    group.parts[rank].has_arrived = planned_fault() != FAULT_NCCL_SILENT;
    for (const Part &part : group.parts)
        if (group.is_over || !part.has_arrived) return group.is_over;
    for (const Part &part : group.parts)
        for (size_t sender = 0; sender < (part.gathers ? group.parts.size() : 1); sender++)
            memmove(part.to + sender * part.bytes, group.parts[sender].from, part.bytes);
    return group.is_over = true;
}

void start_kernels(const std::shared_ptr<Group> &group)
{
    for (size_t rank = 0; rank < group->parts.size(); rank++)
        if (group->parts[rank].stream) enqueue(group->parts[rank].stream, {[=] { return arrive(*group, (int)rank); }});
}

ncclResult_t state_of(const Group &group)
{
    const bool lacks_a_rank = (int)group.parts.size() < group.parts[0].communicator->count;
    if (group.has_failed) return ncclSystemError;
    return group.polls_left || lacks_a_rank || group.is_stuck ? ncclInProgress : ncclSuccess;
}

ncclResult_t add_part(Part part)
{
    expect(open_group != nullptr, "one thread's calls for several ranks would hang outside a group");
    const auto &earlier = part.communicator->groups;
    expect(earlier.empty() || state_of(*earlier.back()) == ncclSuccess, "a call was made while the last was not done");
    const ncclResult_t result = attempt_on(part.communicator->card);
    open_group->has_failed |= result != ncclSuccess;
    if (open_group->has_failed) return result;
    const auto &parts = open_group->parts;
    expect(part.communicator->rank == (int)parts.size(), "ranks are emulated only in order");
    expect(parts.empty() || (parts[0].bytes == part.bytes && parts[0].gathers == part.gathers), "the ranks disagree");
    open_group->parts.push_back(part);
    return ncclSuccess;
}

ncclResult_t add_collective(Part part)
{
    const mock_communicator &own = *part.communicator;
    expect(stream_of(part.stream).card == own.card, "a collective was put in another card's stream");
    const size_t received = part.bytes * (part.gathers ? own.count : 1);
    expect(!expect_on_card(part.from, part.bytes, part.stream) && !expect_on_card(part.to, received, part.stream),
           "other cards cannot reach a pool's memory");
    const bool overlaps = part.from < part.to + received && part.to < part.from + part.bytes;
    expect(!overlaps || part.from == part.to + (part.gathers ? own.rank * part.bytes : 0), "that is not in place");
    return add_part(part);
}

} // namespace

const char *ncclGetErrorString(ncclResult_t result)
{
    return result == ncclSystemError ? "system error" : "CUDA error";
}

const char *ncclGetLastError(ncclComm_t)
{
    return "detail";
}

ncclResult_t ncclGetUniqueId(ncclUniqueId *id)
{
    *id = {1};
    return attempt_on(current_card());
}

ncclResult_t ncclGroupStart(void)
{
    expect(!open_group, "a group was left open");
    const ncclResult_t result = attempt_on(current_card());
    if (!result) open_group = std::make_shared<Group>();
    return result;
}

ncclResult_t ncclGroupEnd(void)
{
    const std::shared_ptr<Group> group = std::move(open_group);
    expect(group != nullptr, "no group is open");
    const ncclResult_t result = attempt_on(current_card());
    group->has_failed |= result != ncclSuccess;
    for (const Part &part : group->parts) {
        auto &groups = part.communicator->groups;
        if (!groups.empty() && groups.back()->is_over) groups.clear();
        groups.push_back(group);
    }
    return group->has_failed ? ncclSystemError : ncclInProgress;
}

ncclResult_t ncclCommInitRankConfig(ncclComm_t *communicator, int count, ncclUniqueId id, int rank,
                                    ncclConfig_t *config)
{
    expect(id.number == 1 && !config->blocking, "only non-blocking communicators are emulated");
    expect(!card(current_card()).is_slice, "NCCL does not support MIG");
    for (size_t r = 0; open_group && r < open_group->parts.size(); r++)
        expect(open_group->parts[r].communicator->card != current_card(), "two ranks are on one card");
    *communicator = new mock_communicator{current_card(), rank, count, {}};
    card(current_card()).held++;
    return add_part({*communicator, nullptr, nullptr, 0, false, nullptr, false});
}

ncclResult_t ncclBroadcast(const void *from, void *to, size_t count, ncclDataType_t, int root, ncclComm_t communicator,
                           cudaStream_t stream)
{
    expect(root == 0, "only the first rank is emulated as a root");
    return add_collective({communicator, (const char *)from, (char *)to, count, false, stream, false});
}

ncclResult_t ncclAllGather(const void *from, void *to, size_t count, ncclDataType_t, ncclComm_t communicator,
                           cudaStream_t stream)
{
    return add_collective({communicator, (const char *)from, (char *)to, count, true, stream, false});
}

ncclResult_t ncclCommGetAsyncError(ncclComm_t communicator, ncclResult_t *state)
{
    if (const ncclResult_t result = attempt_on(communicator->card)) return result;
    const std::shared_ptr<Group> &group = communicator->groups.back();
    if (group->polls_left && --group->polls_left == 0) {
        group->has_failed |= planned_fault() == FAULT_NCCL_LATE;
        if (state_of(*group) == ncclSuccess) start_kernels(group);
    }
    *state = state_of(*group);
    return ncclSuccess;
}

ncclResult_t ncclCommAbort(ncclComm_t communicator)
{
    const int ordinal = communicator->card;
    for (const auto &group : communicator->groups) group->is_over = true;
    card(ordinal).held--;
    delete communicator;
    return attempt_on(ordinal);
}
