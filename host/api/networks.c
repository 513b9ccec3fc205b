/* host/api/networks.c - models, and running them. */
#include <math.h>
#include <stdlib.h>

#include "host/api/checks.h"
#include "host/api/handles.h"

enum { LONG_CHAIN = 512 /* Merizo-search's, for --length_conditional_iterate */, MOST_ITERATIONS = 1000 };

meros_status meros_model_open_or(meros_model **out, meros_network network, const char *weights, const char *fallback,
                                 meros_error *err)
{
    meros_model *model = *out = calloc(1, sizeof *model);
    if (!model) return meros_out_of_memory(err);
    model->network = network;
    const meros_status status = fallback ? meros_weights_find_or(&model->weights, network, weights, fallback, err)
                                         : meros_weights_find(&model->weights, network, weights, err);
    if (!status) return MEROS_OK;
    meros_model_close(model);
    *out = NULL;
    return status;
}

meros_status meros_model_open(meros_model **out, meros_network network, const char *weights, meros_error *err)
{
    err = MEROS_ERROR_OR_SPARE(err);
    if (meros_check_given(out, "out", err)) return err->status;
    *out = NULL;
    if (meros_check_range(network, MEROS_EMBEDDER, MEROS_SEGMENTER, "network", err)) return err->status;
    return meros_model_open_or(out, network, weights ? weights : "bundled", NULL, err);
}

void meros_model_close(meros_model *model)
{
    if (model) meros_weights_free(&model->weights);
    free(model);
}

static meros_status check_model(const meros_model *model, meros_network network, meros_error *err)
{
    if (meros_check_given(model, meros_network_name(network), err)) return err->status;
    if (model->network == network) return MEROS_OK;
    return meros_fail(err, MEROS_E_USAGE, "the %s was given where the %s belongs", meros_network_name(model->network),
                      meros_network_name(network));
}

meros_segment_options meros_segment_options_from(const meros_segment_config *config)
{
    const bool iterates = config->iterate || config->length_conditional_iterate;
    return (meros_segment_options){.max_iterations = iterates ? config->max_iterations : 0,
                                   .iterate_above = config->iterate ? 0 : LONG_CHAIN,
                                   .domain_ave_size = config->domain_ave_size,
                                   .min_domain_size = config->min_domain_size,
                                   .min_fragment_size = config->min_fragment_size};
}

static meros_status check_segment_config(const meros_segment_config *config, meros_error *err)
{
    const bool failed = meros_check_range(config->max_iterations, 0, MOST_ITERATIONS, "max_iterations", err) ||
                        meros_check_range(config->domain_ave_size, 1, MEROS_MAX_LENGTH, "domain_ave_size", err) ||
                        meros_check_range(config->min_domain_size, 0, MEROS_MAX_LENGTH, "min_domain_size", err) ||
                        meros_check_range(config->min_fragment_size, 0, MEROS_MAX_LENGTH, "min_fragment_size", err);
    return failed ? err->status : MEROS_OK;
}

meros_status meros_segment(meros_devices *devices, const meros_model *segmenter, const meros_batch *chains,
                           const meros_segment_config *config, int32_t *domain, float *confidence, meros_error *err)
{
    err = MEROS_ERROR_OR_SPARE(err);
    meros_segment_config own;
    meros_segment_defaults(&own, sizeof own);
    if (meros_check_given(devices, "devices", err) || check_model(segmenter, MEROS_SEGMENTER, err) ||
        meros_take_config(&own, config, err) || check_segment_config(&own, err))
        return err->status;
    const bool needs_backbone = segmenter->weights.checkpoint->has_published_frames;
    if (meros_check_batch(chains, needs_backbone ? MEROS_BACKBONES_TOO : MEROS_SEQUENCES_TOO, "chains", err))
        return err->status;
    if (!chains->count) return MEROS_OK;
    if (meros_check_given(domain, "domain", err) || meros_check_given(confidence, "confidence", err))
        return err->status;

    /* A pass that fails leaves its labels unwritten, and they are still tidied. */
    memset(domain + chains->offset[0], 0, (chains->offset[chains->count] - chains->offset[0]) * sizeof *domain);
    const meros_segment_options options = meros_segment_options_from(&own);
    if (meros_devices_take(devices, err)) return err->status;
    meros_status status = meros_crew_load_segmenter(devices->crew, &segmenter->weights, err);
    if (!status) status = meros_crew_segment(devices->crew, chains, &options, domain, confidence, err);
    meros_devices_leave(devices);
    return status;
}

meros_status meros_devices_embed(meros_devices *devices, const meros_model *embedder, const meros_batch *batch,
                                 float *embeddings, meros_error *err)
{
    if (meros_crew_load_embedder(devices->crew, &embedder->weights, err) ||
        meros_crew_embed(devices->crew, batch, embeddings, err))
        return err->status;
    for (int64_t i = 0; i < (int64_t)batch->count * MEROS_DIM; i++)
        if (!isfinite(embeddings[i]))
            return meros_fail(err, MEROS_E_DEVICE,
                              "the embedding of a structure of %d residues is not finite; are the weights damaged?",
                              meros_batch_length(batch, (int32_t)(i / MEROS_DIM)));
    return MEROS_OK;
}

meros_status meros_embed(meros_devices *devices, const meros_model *embedder, const meros_batch *batch,
                         float *embeddings, meros_error *err)
{
    err = MEROS_ERROR_OR_SPARE(err);
    if (meros_check_given(devices, "devices", err) || check_model(embedder, MEROS_EMBEDDER, err) ||
        meros_check_batch(batch, MEROS_TRACES, "batch", err))
        return err->status;
    if (!batch->count) return MEROS_OK;
    if (meros_check_given(embeddings, "embeddings", err)) return err->status;
    if (meros_devices_take(devices, err)) return err->status;
    const meros_status status = meros_devices_embed(devices, embedder, batch, embeddings, err);
    meros_devices_leave(devices);
    return status;
}
