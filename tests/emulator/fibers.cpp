/* tests/emulator/fibers.cpp - the scheduler. */
#include "tests/emulator/fibers.h"

#include <algorithm>
#include <boost/context/detail/fcontext.hpp>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <memory>
#include <mutex>
#include <numeric>
#include <random>
#include <vector>

#include "tests/emulator/accesses.h"

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/common_interface_defs.h>
#else
static void __sanitizer_start_switch_fiber(void **, const void *, size_t)
{
}
static void __sanitizer_finish_switch_fiber(void *, const void **, size_t *)
{
}
#endif

grid_index threadIdx, blockIdx, blockDim, gridDim;

namespace emulator
{
namespace
{
namespace context = boost::context::detail;

constexpr unsigned LANES = 32;
constexpr size_t STACK_BYTES = 256 << 10;

enum class State { ready, at_warp, at_block, done };

struct Copy {
    void *to;
    const void *from;
    int group;
};

/* A fiber outlives its kernel and serves the next, so no stack is ever unwound. */
struct Fiber {
    std::unique_ptr<char[]> stack{new char[STACK_BYTES]};
    context::fcontext_t resume = nullptr;
    State state = State::done;
    combiner *combine = nullptr;
    void *operands = nullptr;
    std::deque<Copy> copies;
    int groups = 0;
};

struct Grid {
    const char *name = nullptr;
    const std::function<void()> *kernel = nullptr;
    char *shared = nullptr;
    std::deque<Fiber> fibers;
    Fiber *running = nullptr;
    context::fcontext_t scheduler = nullptr;
    const void *scheduler_stack = nullptr;
    size_t scheduler_stack_bytes = 0;
    std::minstd_rand random;
};
Grid the_grid;
std::mutex one_grid;

void pause(Grid &grid, State state)
{
    grid.running->state = state;
    void *fake_stack = nullptr;
    __sanitizer_start_switch_fiber(&fake_stack, grid.scheduler_stack, grid.scheduler_stack_bytes);
    grid.scheduler = context::jump_fcontext(grid.scheduler, nullptr).fctx;
    __sanitizer_finish_switch_fiber(fake_stack, &grid.scheduler_stack, &grid.scheduler_stack_bytes);
}

void fiber_main(context::transfer_t from)
{
    Grid &grid = the_grid;
    __sanitizer_finish_switch_fiber(nullptr, &grid.scheduler_stack, &grid.scheduler_stack_bytes);
    grid.scheduler = from.fctx;
    for (;;) {
        (*grid.kernel)();
        if (!grid.running->copies.empty()) fault("an asynchronous copy outlives its thread");
        pause(grid, State::done);
    }
}

void resume(Grid &grid, Fiber &fiber)
{
    if (!fiber.resume) fiber.resume = context::make_fcontext(&fiber.stack[0] + STACK_BYTES, STACK_BYTES, fiber_main);
    grid.running = &fiber;
    void *fake_stack = nullptr;
    __sanitizer_start_switch_fiber(&fake_stack, &fiber.stack[0], STACK_BYTES);
    fiber.resume = context::jump_fcontext(fiber.resume, nullptr).fctx;
    __sanitizer_finish_switch_fiber(fake_stack, nullptr, nullptr);
}

/* Runs every lane up to its next meeting. False if the warp cannot go on by itself. */
bool step_warp(Grid &grid, unsigned warp)
{
    Fiber *lanes[LANES];
    const unsigned draw = grid.random() >> 8, stride = draw | 1, start = draw / LANES;
    for (unsigned i = 0; i < LANES; i++) {
        const unsigned lane = (start + i * stride) % LANES;
        threadIdx.x = warp * LANES + lane;
        lanes[lane] = &grid.fibers[threadIdx.x];
        if (lanes[lane]->state == State::ready) resume(grid, *lanes[lane]);
    }
    if (std::none_of(lanes, lanes + LANES, [](Fiber *lane) { return lane->state == State::at_warp; })) return false;
    void *operands[LANES];
    for (unsigned lane = 0; lane < LANES; lane++) {
        if (lanes[lane]->state != State::at_warp || lanes[lane]->combine != lanes[0]->combine)
            fault("a warp function was not reached by all 32 lanes");
        operands[lane] = lanes[lane]->operands;
        lanes[lane]->state = State::ready;
    }
    lanes[0]->combine(operands);
    return true;
}

void run_block(Grid &grid)
{
    const auto begin = grid.fibers.begin(), end = begin + blockDim.x;
    std::for_each(begin, end, [](Fiber &fiber) { fiber.state = State::at_block; });
    while (std::any_of(begin, end, [](const Fiber &fiber) { return fiber.state == State::at_block; })) {
        note_block_barrier();
        for (auto fiber = begin; fiber != end; ++fiber)
            if (fiber->state == State::at_block) fiber->state = State::ready;
        std::vector<unsigned> warps(blockDim.x / LANES);
        std::iota(warps.begin(), warps.end(), 0);
        while (!warps.empty()) {
            const auto warp = warps.begin() + grid.random() % warps.size();
            unsigned turn = 1U << grid.random() % 12;
            while (turn > 0 && step_warp(grid, *warp)) turn--;
            if (turn > 0) warps.erase(warp);
        }
    }
}

} // namespace

void run_grid(const char *name, unsigned blocks, unsigned threads, size_t shared_bytes,
              const std::function<void()> &kernel)
{
    const std::lock_guard<std::mutex> alone(one_grid);
    Grid &grid = the_grid;
    grid.name = name;
    grid.kernel = &kernel;
    if (threads % LANES != 0) fault("a block must be whole warps");
    if (grid.fibers.size() < threads) grid.fibers.resize(threads);
    if (posix_memalign((void **)&grid.shared, 128, shared_bytes) != 0) fault("out of memory");
    gridDim.x = blocks;
    blockDim.x = threads;
    std::vector<unsigned> order(blocks);
    std::iota(order.begin(), order.end(), 0);
    std::shuffle(order.begin(), order.end(), grid.random);
    watch_grid(name, grid.shared, shared_bytes);
    for (const unsigned block : order) {
        blockIdx.x = block;
        poison_shared();
        run_block(grid);
    }
    end_watch();
    free(grid.shared);
}

void fault(const char *what)
{
    fprintf(stderr, "emulated %s, block %u, thread %u: %s\n", the_grid.name, blockIdx.x, threadIdx.x, what);
    abort();
}

char *shared_memory()
{
    return the_grid.shared;
}

void meet_block()
{
    pause(the_grid, State::at_block);
}

void meet_warp(combiner *combine, void *operands)
{
    Grid &grid = the_grid;
    grid.running->combine = combine;
    grid.running->operands = operands;
    pause(grid, State::at_warp);
}

void start_copy(void *shared, const void *global)
{
    if (((uintptr_t)shared | (uintptr_t)global) % 16 != 0) fault("an asynchronous copy is misaligned");
    Fiber &fiber = *the_grid.running;
    note_read(global, 16);
    note_write(shared, 16);
    poison(shared, 16);
    fiber.copies.push_back({shared, global, fiber.groups});
}

void commit_copies()
{
    the_grid.running->groups++;
}

void await_copies(int pending_groups)
{
    Fiber &fiber = *the_grid.running;
    for (; !fiber.copies.empty() && fiber.copies[0].group < fiber.groups - pending_groups; fiber.copies.pop_front()) {
        note_write(fiber.copies[0].to, 16);
        memcpy(fiber.copies[0].to, fiber.copies[0].from, 16);
    }
}

} // namespace emulator
