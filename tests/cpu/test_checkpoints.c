/* tests/cpu/test_checkpoints.c - the bundled networks' tensors are spoiled in turn, and the loader must refuse each.
 */
#include <math.h>

#include "io/safetensors.h"
#include "models/bundled.h"
#include "models/embedder.h"
#include "models/segmenter.h"
#include "tests/check.h"

enum { MOST_FLOATS = 1 << 18, LENGTH = 30 };
enum { MISSING, NOT_A_NUMBER, TOO_LARGE, SHORT, TRANSPOSED };

static meros_device *device;
static float spoiled[MOST_FLOATS];

typedef meros_status network_user(const meros_checkpoint *checkpoint, meros_error *err);

static meros_checkpoint *parse(const char *begin, const char *end)
{
    meros_checkpoint *checkpoint = NULL;
    meros_error err;
    require(meros_safetensors_parse(&checkpoint, begin, end - begin, "mine", &err), &err);
    return checkpoint;
}

static meros_batch helix(void)
{
    static const int64_t offset[] = {0, LENGTH};
    static float ca[LENGTH][3];
    for (int i = 0; i < LENGTH; i++)
        memcpy(ca[i], (float[]){2.3F * cosf(1.75F * i), 2.3F * sinf(1.75F * i), 1.5F * i}, sizeof *ca);
    return (meros_batch){1, offset, *ca, "AAAAAAAAAALLLLLLLLLLAAAAAAAAAA", NULL};
}

static meros_status embed(const meros_checkpoint *checkpoint, meros_error *err)
{
    meros_embedder *embedder = NULL;
    const meros_batch batch = helix();
    float embedding[MEROS_DIM];
    meros_status status = meros_embedder_open(&embedder, device, checkpoint, err);
    if (!status) status = meros_embedder_run(embedder, &batch, embedding, err);
    meros_embedder_close(embedder);
    return status;
}

static meros_status segment(const meros_checkpoint *checkpoint, meros_error *err)
{
    meros_segmenter *segmenter = NULL;
    const meros_batch batch = helix();
    const meros_segment_options options = {.domain_ave_size = 200};
    int32_t domain[LENGTH];
    float confidence[LENGTH];
    meros_status status = meros_segmenter_open(&segmenter, device, checkpoint, err);
    if (!status) status = meros_segmenter_run(segmenter, &batch, &options, domain, confidence, err);
    meros_segmenter_close(segmenter);
    return status;
}

/* False if this tensor cannot have the fault. */
static bool spoil(meros_tensor *tensor, int fault)
{
    const int64_t columns = tensor->size / tensor->rows;
    if (fault == TRANSPOSED && (columns == tensor->rows || columns == 1 || tensor->rows == 1)) return false;
    if (tensor->size > MOST_FLOATS) abort();
    tensor->data = memcpy(spoiled, tensor->data, tensor->size * sizeof *spoiled);
    if (fault == MISSING) tensor->name = "gone";
    if (fault == NOT_A_NUMBER) spoiled[tensor->size - 1] = NAN;
    if (fault == TOO_LARGE) spoiled[0] = -1e5F;
    if (fault == SHORT) tensor->size--;
    if (fault == TRANSPOSED) tensor->rows = columns;
    return true;
}

/* Every matrix goes missing and is transposed; the other faults take turns. Of like tensors, one is enough. */
static void spoil_each(meros_checkpoint *checkpoint, network_user *use)
{
    meros_error err;
    require(use(checkpoint, &err), &err);
    for (int32_t t = 0; t < checkpoint->count; t++) {
        const meros_tensor sound = checkpoint->tensors[t];
        if (strstr(sound.name, "_l0") || strstr(sound.name, "blocks.0.") || strstr(sound.name, "blocks.1.")) continue;
        const int faults[] = {t % TRANSPOSED, MISSING, TRANSPOSED};
        for (int f = 0; f < (sound.size > sound.rows ? 3 : 1); f++) {
            if (!spoil(&checkpoint->tensors[t], faults[f])) continue;
            CHECK(use(checkpoint, &err) == MEROS_E_FORMAT && strncmp(err.message, "mine: ", 6) == 0,
                  "fault %d of %s was not refused", faults[f], sound.name);
            checkpoint->tensors[t] = sound;
        }
    }
}

/* Each is in range, but not their products. */
static void inflate_all(meros_checkpoint *checkpoint, network_user *use)
{
    for (int i = 0; i < MOST_FLOATS; i++) spoiled[i] = 60000;
    for (int32_t t = 0; t < checkpoint->count; t++) checkpoint->tensors[t].data = spoiled;
    meros_error err = {0};
    CHECK(use(checkpoint, &err) == MEROS_E_FORMAT && strstr(err.message, "overflow"), "huge weights gave '%s'",
          err.message);
}

int main(int argc, char **argv)
{
    device = open_test_device(argc, argv);
    device->threads = 1;
    meros_checkpoint *foldclass = parse(meros_bundled_embedder, meros_bundled_embedder_end);
    meros_checkpoint *merizo = parse(meros_bundled_segmenter, meros_bundled_segmenter_end);
    spoil_each(foldclass, embed);
    spoil_each(merizo, segment);

    meros_checkpoint endless = *merizo;
    endless.ipa_repeats = INT32_MAX;
    meros_error err;
    CHECK(segment(&endless, &err) == MEROS_E_FORMAT && strstr(err.message, "ipa_repeats"), "endless repeats");

    inflate_all(foldclass, embed);
    inflate_all(merizo, segment);
    free(merizo);
    free(foldclass);
    meros_device_close(device);
    return check_failures != 0;
}
