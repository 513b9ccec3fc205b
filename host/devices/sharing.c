/* host/devices/sharing.c - each call has a thread for each stream that it uses, and those share the crew's threads. */
#include "host/devices/sharing.h"

#include <math.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "host/devices/together.h"

enum { MOST_HANDS = 2 * MEROS_MOST_DEVICES, RUNS_PER_HAND = 2, LEAST_BATCH_BYTES = 64 << 10, MOST_HALVINGS = 8 };

/* The devices have a quarter of the host's memory. A large job's other shares stay mostly unused, so it can keep more
 * of a database's rows. */
static void fit_to_limits(meros_device *device, const meros_crew *crew)
{
    const size_t memory = crew->limits.memory, large = (size_t)16 << 30, own = memory / 4 / crew->list.count;
    if (device->is_host) {
        device->memory_limit = own + (memory > large ? (memory - large) / 2 / crew->list.count : 0);
        device->batch_bytes = MIN(device->batch_bytes, own / 3);
    } else {
        device->memory_limit = crew->limits.gpu_memory;
        device->host_bytes = own;
        const size_t available = device->ops->available(device);
        device->batch_bytes = MIN(device->batch_bytes, available / 8);
    }
}

static meros_status check_room(meros_device *device, const meros_crew *crew, meros_error *err)
{
    if (meros_device_finish(device, err)) return err->status;
    if (device->batch_bytes >= LEAST_BATCH_BYTES) return MEROS_OK;
    if (!crew->limits.gpu_memory) return meros_fail(err, MEROS_E_DEVICE, "%s has no free memory", device->name);
    return meros_fail(err, MEROS_E_USAGE, "--max-gpu-memory leaves %s no room for work: give it at least 2G",
                      device->name);
}

meros_status meros_crew_start(meros_crew *crew, int number, meros_error *err)
{
    if (crew->hands[number].device) return MEROS_OK;
    meros_device *device = NULL;
    const int threads = howmany(crew->limits.threads, crew->list.count);
    const meros_status status = meros_device_start(&device, &crew->list.device[number], threads, err);
    if (!device) return status;
    fit_to_limits(device, crew);
    if (check_room(device, crew, err)) {
        meros_device_close(device);
        return err->status;
    }
    crew->hands[number].device = device;
    return MEROS_OK;
}

static bool is_like_first(const meros_crew *crew, int number)
{
    return strcmp(crew->list.device[number].model, crew->list.device[0].model) == 0;
}

int meros_crew_like_devices(const meros_crew *crew)
{
    int count = 0;
    for (int d = 0; d < crew->list.count; d++) count += is_like_first(crew, d);
    return count;
}

static int threads_for(const meros_crew *crew, int index, int count)
{
    return MAX(crew->limits.threads / count + (index < crew->limits.threads % count), 1);
}

/* If no size will do, the batches stay as they were, and the first failure is the one to tell. */
static meros_status with_shrinking(meros_hand *hands, int count, meros_status (*run)(void *context, meros_error *err),
                                   void *context, meros_error *err)
{
    if (!run(context, err)) return MEROS_OK;
    size_t before[MEROS_MOST_DEVICES] = {0};
    for (int h = 0; h < count; h++) before[h] = hands[h].device->batch_bytes;
    meros_error later = *err;
    for (int i = 1; later.status == MEROS_E_MEMORY && i <= MOST_HALVINGS && before[0] >> i >= LEAST_BATCH_BYTES; i++) {
        for (int h = 0; h < count; h++) hands[h].device->batch_bytes = before[h] >> i;
        if (!run(context, &later)) return MEROS_OK;
    }
    for (int h = 0; h < count; h++) hands[h].device->batch_bytes = before[h];
    if (later.status != MEROS_E_MEMORY) *err = later;
    return err->status;
}

static meros_status name_the_limit(const meros_crew *crew, meros_status status, meros_error *err)
{
    const bool is_host = crew->hands[0].device->is_host;
    if (status != MEROS_E_MEMORY || (!is_host && !crew->limits.gpu_memory)) return status;
    const meros_error cause = *err;
    return meros_fail(err, status, "%.900s (%s is %zu MiB)", cause.message,
                      is_host ? "--max-memory, or the job's memory," : "--max-gpu-memory",
                      (is_host ? crew->limits.memory : crew->limits.gpu_memory) >> 20);
}

meros_status meros_crew_as_one(meros_crew *crew, int count, meros_status (*run)(void *context, meros_error *err),
                               void *context, meros_error *err)
{
    for (int d = 0; d < count; d++) crew->hands[d].device->threads = threads_for(crew, d, count);
    return name_the_limit(crew, with_shrinking(crew->hands, count, run, context, err), err);
}

/* What the threads of a call share. */
typedef struct {
    meros_crew *crew;
    int hand_count;
    atomic_bool has_failed;
    meros_error error; /* the first */
} call;

static void note_failure(call *shared, const meros_error *err)
{
    if (!atomic_exchange(&shared->has_failed, true)) shared->error = *err;
}

static meros_status outcome(const call *shared, meros_error *err)
{
    if (!shared->has_failed) return MEROS_OK;
    *err = shared->error;
    return name_the_limit(shared->crew, err->status, err);
}

typedef struct {
    call shared;
    meros_status (*run)(void *context, const meros_hand *hand, meros_error *err);
    void *context;
} each_call;

static void run_on_device(void *context, int number)
{
    each_call *each = context;
    meros_crew *crew = each->shared.crew;
    meros_error err;
    if (!meros_crew_start(crew, number, &err)) {
        crew->hands[number].device->threads = threads_for(crew, number, each->shared.hand_count);
        if (!each->run(each->context, &crew->hands[number], &err)) return;
    }
    note_failure(&each->shared, &err);
}

meros_status meros_crew_each(meros_crew *crew, int count,
                             meros_status (*run)(void *context, const meros_hand *hand, meros_error *err),
                             void *context, meros_error *err)
{
    each_call each = {{.crew = crew, .hand_count = count}, run, context};
    meros_run_together(count, run_on_device, &each);
    return outcome(&each.shared, err);
}

static meros_status list_device(void *devices, const meros_hand *hand, meros_error *err)
{
    (void)err;
    ((meros_device **)devices)[hand->number] = hand->device;
    return MEROS_OK;
}

meros_status meros_crew_start_all(meros_crew *crew, meros_device **devices, meros_error *err)
{
    return meros_crew_each(crew, crew->list.count, list_device, devices, err);
}

typedef struct {
    call shared;
    const meros_chore *chore;
    meros_hand *hands[MOST_HANDS];
    int run_count;
    atomic_int taken;
    int64_t start[RUNS_PER_HAND * MOST_HANDS + 1];
    bool is_done[RUNS_PER_HAND * MOST_HANDS];
} sharing;

typedef struct {
    const sharing *work;
    meros_hand *hand;
    int run;
} turn;

static meros_status take_turn(void *context, meros_error *err)
{
    const turn *own = context;
    const int64_t first = own->work->start[own->run], count = own->work->start[own->run + 1] - first;
    return count ? own->work->chore->run(own->work->chore->context, own->hand, first, count, err) : MEROS_OK;
}

static meros_status start_hand(meros_crew *crew, meros_hand *hand, meros_error *err)
{
    if (hand == &crew->hands[hand->number]) return meros_crew_start(crew, hand->number, err);
    meros_device *first = crew->hands[hand->number].device;
    return hand->device ? MEROS_OK : first->ops->open_stream(&hand->device, first, err);
}

/* A hand that is short of memory leaves its run to the first, for when that has its card to itself. */
static void take_runs(void *context, int index)
{
    sharing *work = context;
    turn own = {work, work->hands[index], 0};
    meros_error err;
    meros_status status = start_hand(work->shared.crew, own.hand, &err);
    if (!status) own.hand->device->threads = threads_for(work->shared.crew, index, work->shared.hand_count);
    while (!status && !work->shared.has_failed && (own.run = work->taken++) < work->run_count) {
        status = with_shrinking(own.hand, 1, take_turn, &own, &err);
        work->is_done[own.run] = !status;
    }
    if (status && status != MEROS_E_MEMORY) note_failure(&work->shared, &err);
}

/* Every device comes before any second stream, which is used only once its card has been started. */
static int list_hands(sharing *work)
{
    meros_crew *crew = work->shared.crew;
    const meros_helpers helpers = work->chore->helpers;
    int count = 0;
    for (int d = 0; d < crew->list.count; d++)
        if (helpers == MEROS_ALL_DEVICES || is_like_first(crew, d)) work->hands[count++] = &crew->hands[d];
    for (int d = 0; d < crew->list.count && helpers == MEROS_TWO_STREAMS; d++)
        if (is_like_first(crew, d) && crew->hands[d].device && crew->hands[d].device->ops->open_stream)
            work->hands[count++] = &crew->second_hands[d];
    return count;
}

static void cut_runs(sharing *work, int hands)
{
    const meros_chore *chore = work->chore;
    const meros_crew *crew = work->shared.crew;
    double total = 0, so_far = 0;
    for (int64_t i = 0; hands > 1 && i < chore->count; i++) total += chore->cost(chore->context, i);
    const double most = fmin(crew->list.count > 1 ? RUNS_PER_HAND * hands : hands, (double)chore->count);
    work->run_count = (int)fmax(fmin(total / crew->hands[0].device->least_share, most), 1);
    work->shared.hand_count = MIN(hands, work->run_count);
    int64_t item = 0;
    for (int run = 1; run < work->run_count; run++) {
        while (item < chore->count && so_far < total * run / work->run_count)
            so_far += chore->cost(chore->context, item++);
        work->start[run] = item;
    }
    work->start[work->run_count] = chore->count;
}

meros_status meros_crew_share(meros_crew *crew, const meros_chore *chore, meros_error *err)
{
    sharing work = {.shared = {.crew = crew}, .chore = chore};
    cut_runs(&work, list_hands(&work));
    if (work.shared.hand_count > 1) meros_run_together(work.shared.hand_count, take_runs, &work);
    if (outcome(&work.shared, err)) return err->status;
    for (turn own = {&work, crew->hands, 0}; own.run < work.run_count; own.run++)
        if (!work.is_done[own.run] && meros_crew_as_one(crew, 1, take_turn, &own, err)) return err->status;
    return MEROS_OK;
}
