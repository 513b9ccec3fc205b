/* host/crew.c - a crew of one device. */
#include "host/crew.h"

#include <stdlib.h>

#include "host/device.h"

struct meros_crew {
    meros_limits limits;
    meros_device *device;
    meros_segmenter *segmenter;
    meros_embedder *embedder;
};

meros_status meros_crew_open(meros_crew **out, const char *names, const meros_limits *limits, meros_error *err)
{
    meros_crew *crew = *out = calloc(1, sizeof *crew);
    if (!crew) return meros_out_of_memory(err);
    crew->limits = *limits;
    if (!meros_device_open(&crew->device, names, limits->threads, err)) return MEROS_OK;
    free(crew);
    *out = NULL;
    return err->status;
}

void meros_crew_close(meros_crew *crew)
{
    if (!crew) return;
    meros_embedder_close(crew->embedder);
    meros_segmenter_close(crew->segmenter);
    meros_device_close(crew->device);
    free(crew);
}

const char *meros_crew_name(const meros_crew *crew)
{
    return crew->device->name;
}

const meros_limits *meros_crew_limits(const meros_crew *crew)
{
    return &crew->limits;
}

int64_t meros_crew_batch_residues(const meros_crew *crew)
{
    return crew->device->is_host ? 8192 * crew->limits.threads : 1 << 19;
}

int64_t meros_crew_job_pairs(const meros_crew *crew)
{
    return crew->device->is_host ? 2048 * crew->limits.threads : 1 << 17;
}

meros_status meros_crew_load_segmenter(meros_crew *crew, const meros_checkpoint *checkpoint, meros_error *err)
{
    return meros_segmenter_open(&crew->segmenter, crew->device, checkpoint, err);
}

meros_status meros_crew_load_embedder(meros_crew *crew, const meros_checkpoint *checkpoint, meros_error *err)
{
    return meros_embedder_open(&crew->embedder, crew->device, checkpoint, err);
}

meros_status meros_crew_segment(meros_crew *crew, const meros_batch *batch, const meros_segment_options *options,
                                int32_t *domain, float *confidence, meros_error *err)
{
    return meros_segment(crew->segmenter, batch, options, domain, confidence, err);
}

meros_status meros_crew_embed(meros_crew *crew, const meros_batch *batch, float *embeddings, meros_error *err)
{
    return meros_embed(crew->embedder, batch, embeddings, err);
}

meros_status meros_crew_align(meros_crew *crew, const meros_align_job *job, meros_error *err)
{
    crew->device->ops->align(crew->device, job);
    return meros_device_finish(crew->device, err);
}

meros_device *meros_crew_first(const meros_crew *crew)
{
    return crew->device;
}
