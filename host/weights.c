/* host/weights.c - the bundled weights, or a mapped file. */
#include "host/weights.h"

#include <stdlib.h>

#include "io/file.h"
#include "models/bundled.h"

static const struct {
    const char *file, *start, *end;
} networks[] = {
    [MEROS_EMBEDDER] = {"embedder.safetensors", meros_bundled_embedder, meros_bundled_embedder_end},
    [MEROS_SEGMENTER] = {"segmenter.safetensors", meros_bundled_segmenter, meros_bundled_segmenter_end},
};

meros_status meros_weights_find(meros_weights *weights, meros_network network, const char *choice, meros_error *err)
{
    if (strcmp(choice, "bundled") == 0) {
        weights->bytes = (meros_span){networks[network].start, networks[network].end - networks[network].start};
        return MEROS_OK;
    }
    if (strcmp(choice, "published") == 0)
        return meros_fail(err, MEROS_E_USAGE,
                          "this version cannot load the published weights; give --weights 'bundled' or a folder");
    meros_buffer path = {0};
    meros_buffer_print(&path, "%s/%s", choice, networks[network].file);
    weights->path = path.data;
    return path.failed ? meros_out_of_memory(err) : meros_map_file(&weights->bytes, weights->path, err);
}

void meros_weights_free(meros_weights *weights)
{
    if (weights->path) meros_unmap(weights->bytes);
    free(weights->path);
    *weights = (meros_weights){0};
}
