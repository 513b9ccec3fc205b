/* host/weights.c - the bundled weights, or a mapped file. */
#include "host/weights.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <xxhash.h>

#include "io/file.h"
#include "io/safetensors.h"
#include "models/bundled.h"

static const struct {
    const char *file, *start, *end;
} networks[] = {
    [MEROS_EMBEDDER] = {"embedder.safetensors", meros_bundled_embedder, meros_bundled_embedder_end},
    [MEROS_SEGMENTER] = {"segmenter.safetensors", meros_bundled_segmenter, meros_bundled_segmenter_end},
};

meros_status meros_weights_from(meros_weights *weights, meros_span bytes, const char *source, meros_error *err)
{
    weights->bytes = bytes;
    weights->digest = XXH3_64bits(bytes.at, bytes.length);
    if (!(weights->source = strdup(source))) return meros_out_of_memory(err);
    return meros_safetensors_parse(&weights->checkpoint, bytes.at, bytes.length, weights->source, err);
}

meros_status meros_weights_find(meros_weights *weights, meros_network network, const char *choice, meros_error *err)
{
    if (strcmp(choice, "bundled") == 0) {
        const meros_span bytes = {networks[network].start, networks[network].end - networks[network].start};
        return meros_weights_from(weights, bytes, choice, err);
    }
    if (strcmp(choice, "published") == 0)
        return meros_fail(err, MEROS_E_USAGE,
                          "this version cannot load the published weights; give --weights 'bundled' or a folder");
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", choice, networks[network].file);
    if (meros_map_file(&weights->mapped, path, err)) return err->status;
    return meros_weights_from(weights, weights->mapped, path, err);
}

void meros_weights_free(meros_weights *weights)
{
    meros_unmap(weights->mapped);
    free(weights->checkpoint);
    free(weights->source);
    *weights = (meros_weights){0};
}
