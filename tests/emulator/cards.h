/* tests/emulator/cards.h - what the mocks of NVIDIA's libraries share: cards, their streams and their memory.
 *
 * They keep only the promises that the libraries' documentation makes. Above all, a stream does nothing until it is
 * waited for, and a copy reads even pageable memory only then. What the documentation leaves undefined aborts the
 * program. Any thread may call them. */
#ifndef MEROS_EMULATED_CARDS_H
#define MEROS_EMULATED_CARDS_H
#include <atomic>
#include <cuda_runtime_api.h>
#include <deque>
#include <functional>
#include <map>
#include <mutex>
#include <set>

#include "tests/emulator/faults.h"

namespace emulator
{

struct Card {
    bool is_open = false, is_slice = false; /* of MIG */
    size_t shared_bytes = 0;
    std::atomic<bool> is_lost{false};
    std::atomic<int> held{0}; /* blocks, pools, streams, handles and communicators */
    /* Under `books`. */
    size_t reserved_bytes = 0;
    std::map<const void *, size_t> allowed_shared_bytes; /* by kernel */
    std::set<cudaStream_t> streams;
};

struct Work {
    std::function<bool()> run; /* false while it waits for another card */
    bool is_release = false;   /* which a lost card does too */
};

extern std::mutex books;
Card &card(int ordinal);
int &current_card(); /* this thread's */

void expect(bool holds, const char *rule);
emulated_fault planned_fault();
/* Counts a call, and says how it ends. `passing` is how it would fail once. */
cudaError_t attempt(int ordinal, cudaError_t passing = cudaErrorUnknown);

/* Turns cudaStreamPerThread into this thread's stream on the current card. */
mock_stream &stream_of(cudaStream_t stream);
void enqueue(cudaStream_t stream, Work work);
/* False if it got stuck. */
bool run_stream(cudaStream_t stream);

/* Checks that work in this stream may use those bytes of its card. True if they are a pool's. */
bool expect_on_card(const void *memory, size_t bytes, cudaStream_t stream);

} // namespace emulator

struct mock_stream {
    int card;
    std::mutex running;
    std::deque<emulator::Work> work; /* under `books` */
};

#endif
