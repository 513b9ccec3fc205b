/* tests/crew/test_collectives.c - NCCL's module moves more than its stages hold, and ends with a message when NCCL
 * fails late or hangs. Slices of MIG do without it. */
#include "host/devices/collectives.h"
#include "host/devices/sharing.h"
#include "kernels/arena.h"
#include "tests/check.h"
#include "tests/emulator/faults.h"

enum { RANKS = 3, BYTES = (11 << 20) + 5 };

static meros_device *devices[RANKS];
static meros_arena arenas[RANKS];
static void *buffers[RANKS];

static meros_crew *open_devices(const char *names)
{
    meros_crew *crew;
    meros_error err;
    require(meros_crew_open(&crew, names, &(meros_limits){1, (size_t)1 << 30, 0}, &err), &err);
    require(meros_crew_start_all(crew, devices, &err), &err);
    for (int r = 0; r < RANKS; r++) {
        arenas[r] = (meros_arena){.device = devices[r]};
        buffers[r] = meros_arena_device(&arenas[r], (size_t)RANKS * BYTES);
    }
    return crew;
}

static void close_devices(meros_crew *crew)
{
    for (int r = 0; r < RANKS; r++) meros_arena_release(&arenas[r]);
    meros_crew_close(crew);
}

static void move_data(const char *name, size_t bytes)
{
    static char want[RANKS * BYTES], got[RANKS * BYTES];
    for (size_t i = 0; i < RANKS * bytes; i++) want[i] = (char)(i % 251);
    for (int r = 0; r < RANKS; r++) devices[r]->ops->upload(devices[r], buffers[r], want + r * bytes, bytes);
    meros_collective *team;
    meros_error err;
    require(meros_collective_open(&team, devices, RANKS, &err), &err);
    CHECK(strcmp(team->name, name) == 0, "the data went through %s", team->name);
    team->gather(team, buffers, bytes);
    team->broadcast(team, buffers, RANKS * bytes);
    for (int r = 0; r < RANKS; r++) {
        devices[r]->ops->download(devices[r], got, buffers[r], RANKS * bytes);
        CHECK(memcmp(got, want, RANKS * bytes) == 0, "%s: card %d has other data", name, r);
    }
    require(meros_devices_finish(devices, RANKS, &err), &err);
    meros_collective_close(team);
}

static void fail_late(emulated_fault fault, const char *message)
{
    emulated_fault_planner *plan = (emulated_fault_planner *)meros_module_function("emulated", "meros_emulated_fail");
    meros_collective_opener *open =
        (meros_collective_opener *)meros_module_function("emulated", "meros_collectives_open");
    const double seconds = fault == FAULT_NCCL_LATE ? 100 : 0.5;
    meros_collective *team;
    meros_error err = {0};
    plan(fault, 0);
    if (fault != FAULT_NCCL_SILENT)
        CHECK(open(&team, devices, RANKS, seconds, &err) && !team && strstr(err.message, message),
              "fault %d in opening: %s", fault, err.message);
    plan(FAULT_NONE, 0);
    require(open(&team, devices, RANKS, seconds, &err), &err);
    plan(fault, 0);
    for (int again = 0; again < 2; again++) {
        team->gather(team, buffers, 100);
        CHECK(meros_devices_finish(devices, RANKS, &err) == MEROS_E_DEVICE && strstr(err.message, message),
              "fault %d: %s", fault, err.message);
    }
    team->close(team);
    plan(FAULT_NONE, 0);
}

int main(void)
{
    meros_crew *crew = open_devices("emulated,emulated,emulated");
    move_data("NCCL", BYTES);
    fail_late(FAULT_NCCL_LATE, "system error. detail");
    fail_late(FAULT_NCCL_STUCK, "no answer from cuda:");
    fail_late(FAULT_NCCL_SILENT, "no answer from cuda:");
    close_devices(crew);
    crew = open_devices("emulated,emulated:mig,emulated:mig");
    move_data("host memory", BYTES / 8);
    close_devices(crew);
    return check_failures != 0;
}
