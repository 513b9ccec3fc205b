/* tests/emulator/cards.cpp - the device "emulated": the CUDA back end, opened on a card that is made for the purpose.
 * "emulated" has an H100's shared memory, "emulated:small" that of sm_86 and sm_89, and "emulated:mig" is a slice. */
#include "tests/emulator/cards.h"

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string>

#include "kernels/collective.h"
#include "kernels/cuda/libraries/card.h"

#define EXPORTED extern "C" __attribute__((visibility("default")))

/* What runtime.c and nccl.c export, renamed by the build. */
extern "C" meros_backend_opener open_cuda_card;
extern "C" meros_collective_opener open_nccl;

namespace emulator
{
namespace
{

constexpr int MOST_CARDS = 256;
Card cards[MOST_CARDS];
std::atomic<emulated_fault> fault{FAULT_NONE};
std::atomic<long> calls{0}, failing_call{0};

struct PlanFromEnvironment {
    char *plan = getenv("MOCK_CUDA");
    bool is_counting = plan && strcmp(plan, "count") == 0;
    PlanFromEnvironment() noexcept
    {
        if (!plan) return;
        fault = (emulated_fault)strtol(plan, &plan, 10);
        failing_call = strtol(plan, nullptr, 10);
    }
    ~PlanFromEnvironment()
    {
        if (!plan) return;
        for (const Card &one : cards) expect(!one.is_open, "a card was left open");
        if (is_counting) fprintf(stderr, "emulated: %ld calls\n", calls.load());
    }
} plan_from_environment;

int make_card(const std::string &variant)
{
    const std::lock_guard<std::mutex> lock(books);
    int ordinal = 0;
    while (card(ordinal).is_open) ordinal++;
    Card &made = card(ordinal);
    made.is_open = true;
    made.is_lost = false;
    made.is_slice = variant == "mig";
    made.shared_bytes = (variant == "small" ? 99 : 227) << 10;
    made.allowed_shared_bytes.clear();
    return ordinal;
}

void remove_card(int ordinal)
{
    const std::lock_guard<std::mutex> lock(books);
    expect(card(ordinal).held == 0, "a card was closed with memory, a stream or a handle still held");
    card(ordinal).is_open = false;
}

void (*close_cuda_card)(meros_device *device);

void close_device(meros_device *device)
{
    const int ordinal = meros_gpu_of(device)->ordinal;
    const bool is_first_stream = ((meros_card *)device)->owner == (meros_card *)device;
    close_cuda_card(device);
    if (is_first_stream) remove_card(ordinal);
}

meros_ops with_own_close(meros_ops ops)
{
    close_cuda_card = ops.close;
    ops.close = close_device;
    return ops;
}

} // namespace

std::mutex books;

Card &card(int ordinal)
{
    expect(ordinal >= 0 && ordinal < MOST_CARDS, "there is no such card");
    return cards[ordinal];
}

int &current_card()
{
    static thread_local int ordinal;
    return ordinal;
}

void expect(bool holds, const char *rule)
{
    if (holds) return;
    fprintf(stderr, "emulated: %s\n", rule);
    abort();
}

emulated_fault planned_fault()
{
    return fault;
}

cudaError_t attempt(int ordinal, cudaError_t passing)
{
    const bool is_due = calls++ == failing_call;
    if (is_due && fault == FAULT_STICKY) card(ordinal).is_lost = true;
    if (card(ordinal).is_lost) return cudaErrorECCUncorrectable;
    return is_due && fault == FAULT_PASSING ? passing : cudaSuccess;
}

EXPORTED long meros_emulated_fail(emulated_fault planned, long calls_before)
{
    for (Card &one : cards) one.is_lost = false;
    fault = planned;
    failing_call = calls_before;
    return calls.exchange(0);
}

EXPORTED meros_status meros_backend_open(meros_device **out, const char *variant, int threads, meros_error *err)
{
    const int ordinal = make_card(variant);
    if (open_cuda_card(out, std::to_string(ordinal).c_str(), threads, err) != MEROS_OK) {
        remove_card(ordinal);
        return err->status;
    }
    meros_device *device = *out;
    static const meros_ops ops = with_own_close(*device->ops);
    device->ops = &ops;
    device->least_share = 1; /* so that the little that can be emulated is shared out */
    if (device->collectives) device->collectives = "emulated";
    return MEROS_OK;
}

EXPORTED meros_status meros_collectives_open(meros_collective **out, meros_device *const *devices, int count,
                                             double seconds, meros_error *err)
{
    const meros_status status = open_nccl(out, devices, count, seconds, err);
    if (*out) (*out)->device_bytes = 1024; /* so that tests can shard a few rows */
    return status;
}

} // namespace emulator
