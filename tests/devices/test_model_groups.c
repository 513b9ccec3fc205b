/* tests/devices/test_model_groups.c - cutting a batch to fit a small device changes no result, and a checkpoint
 * of the wrong network is refused by name. */
#include <math.h>

#include "base/random.h"
#include "io/safetensors.h"
#include "models/bundled.h"
#include "models/embedder.h"
#include "models/segmenter.h"
#include "tests/check.h"

enum { CHAINS = 4, RESIDUES = 75 };

/* Not in order of length, and not from 0. */
static const int64_t offset[CHAINS + 1] = {3, 15, 40, 51, RESIDUES};

typedef struct {
    float embeddings[CHAINS][MEROS_DIM], confidence[RESIDUES];
    int32_t domain[RESIDUES];
} results;

static meros_checkpoint *parse(const char *begin, const char *end)
{
    meros_checkpoint *checkpoint = NULL;
    meros_error err;
    require(meros_safetensors_parse(&checkpoint, begin, end - begin, "bundled", &err), &err);
    return checkpoint;
}

static void run(results *out, meros_embedder *embedder, meros_segmenter *segmenter)
{
    float ca[3 * RESIDUES];
    char sequence[RESIDUES];
    uint64_t seed = 1;
    /* Dense clumps of alanine pass for domains, even this short. */
    for (int i = 0; i < 3 * RESIDUES; i++) ca[i] = 2 * meros_random_signed(&seed);
    memset(sequence, 'A', sizeof sequence);
    const meros_batch batch = {CHAINS, offset, ca, sequence, NULL};
    const meros_segment_options options = {.domain_ave_size = 200, .min_domain_size = 5, .min_fragment_size = 2};
    meros_error err;
    require(meros_embedder_run(embedder, &batch, *out->embeddings, &err), &err);
    require(meros_segmenter_run(segmenter, &batch, &options, out->domain, out->confidence, &err), &err);
}

static void compare(const results *together, const results *apart)
{
    float confidence = 0;
    for (int64_t i = offset[0]; i < RESIDUES; i++) {
        confidence += together->confidence[i];
        CHECK(together->domain[i] == apart->domain[i], "residue %d changes its domain", (int)i);
        CHECK(together->confidence[i] == apart->confidence[i], "residue %d changes confidence", (int)i);
    }
    CHECK(confidence > 0, "no domain was rated");
    for (int s = 0; s < CHAINS; s++) {
        float size = 0, change = 0;
        for (int c = 0; c < MEROS_DIM; c++) {
            size += fabsf(together->embeddings[s][c]);
            change += fabsf(together->embeddings[s][c] - apart->embeddings[s][c]);
        }
        CHECK(change == 0 && size > 0, "embedding %d changes by %g of %g", s, change, size);
    }
}

int main(int argc, char **argv)
{
    meros_device *device = open_test_device(argc, argv);
    meros_checkpoint *foldclass = parse(meros_bundled_embedder, meros_bundled_embedder_end);
    meros_checkpoint *merizo = parse(meros_bundled_segmenter, meros_bundled_segmenter_end);
    meros_embedder *embedder = NULL;
    meros_segmenter *segmenter = NULL;
    meros_error err;
    CHECK(meros_embedder_open(&embedder, device, merizo, &err) == MEROS_E_FORMAT && strstr(err.message, "edge_mlp"),
          "the embedder took a segmenter's weights");
    CHECK(meros_segmenter_open(&segmenter, device, foldclass, &err) == MEROS_E_FORMAT &&
              strstr(err.message, "linear_s_in"),
          "the segmenter took an embedder's weights");
    require(meros_embedder_open(&embedder, device, foldclass, &err), &err);
    require(meros_segmenter_open(&segmenter, device, merizo, &err), &err);

    static results together, apart;
    run(&together, embedder, segmenter);
    device->batch_bytes = 1;
    run(&apart, embedder, segmenter);
    compare(&together, &apart);

    meros_segmenter_close(segmenter);
    meros_embedder_close(embedder);
    free(merizo);
    free(foldclass);
    meros_device_close(device);
    return check_failures != 0;
}
