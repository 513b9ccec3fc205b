/* host/api/devices.c - a crew that several threads and databases can share. */
#include <omp.h>
#include <stdlib.h>

#include "host/api/checks.h"
#include "host/api/handles.h"

static int generation;

/* A child would wait for ever on OpenMP's threads, which fork does not copy. Each process starts them anew. */
static void end_threads(void)
{
    omp_pause_resource_all(omp_pause_soft);
}

static void count_fork(void)
{
    generation++;
}

__attribute__((constructor)) static void prepare_for_forks(void)
{
    pthread_atfork(end_threads, NULL, count_fork);
}

meros_devices *meros_devices_of(meros_crew *crew)
{
    meros_devices *devices = crew ? malloc(sizeof *devices) : NULL;
    if (devices)
        *devices =
            (meros_devices){.crew = crew, .lock = PTHREAD_MUTEX_INITIALIZER, .holders = 1, .generation = generation};
    else
        meros_crew_close(crew);
    return devices;
}

meros_status meros_devices_open(meros_devices **out, const meros_devices_config *config, meros_error *err)
{
    err = MEROS_ERROR_OR_SPARE(err);
    if (meros_check_given(out, "out", err)) return err->status;
    *out = NULL;
    meros_devices_config own;
    meros_devices_defaults(&own, sizeof own);
    if (meros_take_config(&own, config, err) || meros_check_given(own.names, "names", err) ||
        meros_check_threads(own.threads, err) ||
        meros_check_range((double)own.max_memory, 0, 0x1p60, "max_memory", err) ||
        meros_check_range((double)own.max_gpu_memory, 0, 0x1p60, "max_gpu_memory", err))
        return err->status;
    meros_limits limits = {own.threads, own.max_memory, own.max_gpu_memory};
    meros_crew *crew = NULL;
    if (meros_limits_complete(&limits, err) || meros_crew_open(&crew, own.names, &limits, err)) return err->status;
    return (*out = meros_devices_of(crew)) ? MEROS_OK : meros_out_of_memory(err);
}

const char *meros_devices_name(const meros_devices *devices)
{
    return devices ? meros_crew_name(devices->crew) : "";
}

/* A child has none of its parent's cards, and may have inherited the lock from the middle of a call. */
meros_status meros_devices_take(meros_devices *devices, meros_error *err)
{
    if (devices->generation != generation)
        return meros_fail(err, MEROS_E_USAGE, "the devices were opened before a fork; open them in each process");
    pthread_mutex_lock(&devices->lock);
    return MEROS_OK;
}

void meros_devices_leave(meros_devices *devices)
{
    pthread_mutex_unlock(&devices->lock);
}

void meros_devices_close(meros_devices *devices)
{
    if (!devices || devices->generation != generation || --devices->holders) return;
    meros_crew_close(devices->crew);
    free(devices);
}
