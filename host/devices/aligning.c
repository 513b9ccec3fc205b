/* host/devices/aligning.c - gathers the pairs that a device left as too wide into a job of their own. */
#include "host/devices/aligning.h"

#include <sys/param.h>

#include "host/devices/device.h"
#include "kernels/arena.h"

static void realign(meros_arena *arena, const meros_align_job *job, int64_t count)
{
    meros_pair *pairs = meros_arena_host(arena, sizeof *pairs * count);
    meros_alignment *results = meros_arena_host(arena, sizeof *results * count);
    int64_t *partner_offset = meros_arena_host(arena, sizeof *partner_offset * count);
    if (!pairs || !results || !partner_offset) return;
    meros_align_job wide = *job;
    wide.count = 0;
    wide.pairs = pairs;
    wide.results = results;
    wide.partner_offset = job->partner ? partner_offset : NULL;
    for (int64_t p = 0; p < job->count; p++) {
        if (job->results[p].ali_len != MEROS_TOO_WIDE) continue;
        if (job->partner) partner_offset[wide.count] = job->partner_offset[p];
        pairs[wide.count++] = job->pairs[p];
    }
    arena->device->ops->align_wide(arena->device, &wide);
    for (int64_t p = 0; p < job->count; p++)
        if (job->results[p].ali_len == MEROS_TOO_WIDE) job->results[p] = *results++;
}

static meros_status realign_on(meros_device *cpu, const meros_align_job *job, int64_t count, meros_error *err)
{
    meros_arena arena = {.device = cpu};
    realign(&arena, job, count);
    meros_arena_release(&arena);
    return meros_device_finish(cpu, err);
}

meros_status meros_device_align(meros_device *device, const meros_align_job *job, meros_error *err)
{
    device->ops->align(device, job);
    if (meros_device_finish(device, err)) return err->status;
    int64_t wide = 0;
    for (int64_t p = 0; p < job->count; p++) wide += job->results[p].ali_len == MEROS_TOO_WIDE;
    if (!wide) return MEROS_OK;
    if (device->is_host) return realign_on(device, job, wide, err);

    meros_device *cpu = NULL;
    if (meros_cpu_open(&cpu, "", device->threads, err)) return err->status;
    cpu->memory_limit = device->host_bytes;
    if (device->host_bytes) cpu->batch_bytes = MIN(cpu->batch_bytes, device->host_bytes);
    const meros_status status = realign_on(cpu, job, wide, err);
    meros_device_close(cpu);
    return status;
}
